// Open MPI's two ranks, started by mpirun with a CPU for each. For each line "pattern count round"
// they run a round and print "call iteration wrong". In between, one sleeps on its input and the
// other on a semaphore: in an MPI call it would spin through the other contenders' rounds.

#include <cstdio>
#include <memory>
#include <new>
#include <optional>
#include <string>

#include <mpi.h>
#include <sched.h>
#include <semaphore.h>

#include "course.hpp"
#include "payload.hpp"

namespace lockstep::bench {
namespace {

struct shared_state {
  sem_t posted{};
  job work;
  unsigned round = 0;
  std::optional<course> track;  // empty when it is time to end
};

shared_state& share(std::size_t rank, MPI_Win& window) {
  const MPI_Aint wanted = rank == 0 ? sizeof(shared_state) + alignof(shared_state) : 0;
  void* memory = nullptr;
  MPI_Win_allocate_shared(wanted, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&memory),
                          &window);
  MPI_Aint size = 0;
  int unit = 0;
  MPI_Win_shared_query(window, 0, &size, &unit, static_cast<void*>(&memory));
  auto space = static_cast<std::size_t>(size);
  std::align(alignof(shared_state), sizeof(shared_state), memory, space);
  if (rank == 0) sem_init(&(new (memory) shared_state)->posted, 1, 0);
  MPI_Barrier(MPI_COMM_WORLD);
  return *std::launder(static_cast<shared_state*>(memory));
}

void take_request(shared_state& shared) {
  shared.track.reset();
  int shape = 0;
  if (std::scanf("%d %zu %u", &shape, &shared.work.count, &shared.round) == 3) {
    shared.work.shape = static_cast<pattern>(shape);
    shared.track.emplace(course::iterations_for(shared.work.count * sizeof(float)));
  }
  sem_post(&shared.posted);
}

void run_round(std::size_t rank, pattern shape, course& track, payload<float>& data) {
  float* in = data.in().data();
  float* out = data.out().data();
  const int count = static_cast<int>(data.in().size());
  if (shape == pattern::all_reduce) {
    track.run(rank, data,
              [&] { MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); });
  } else if (shape == pattern::broadcast) {
    track.run(rank, data, [&] { MPI_Bcast(in, count, MPI_FLOAT, 0, MPI_COMM_WORLD); });
  } else {
    track.run(rank, data,
              [&] { MPI_Gather(in, count, MPI_FLOAT, out, count, MPI_FLOAT, 0, MPI_COMM_WORLD); });
  }
}

void serve(std::size_t rank, shared_state& shared) {
  std::unique_ptr<payload<float>> data;
  job held;
  while (true) {
    if (rank == 0) take_request(shared);
    while (rank == 1 && sem_wait(&shared.posted) != 0) {
    }
    if (!shared.track) return;
    if (held != shared.work) {
      held = shared.work;
      data.reset();
      data = std::make_unique<payload<float>>(held, rank);
    }
    data->place_for(shared.round);
    run_round(rank, held.shape, *shared.track, *data);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
      const outcome result = shared.track->result();
      std::printf("%g %g %s\n", result.call, result.iteration,
                  std::to_string(result.wrong).c_str());
    }
  }
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int id = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &id);
  const auto rank = static_cast<std::size_t>(id);

  cpu_set_t one{};
  if (argc == 3) CPU_SET(std::stoul(argv[1 + rank]), &one);
  if (sched_setaffinity(0, sizeof one, &one) != 0) {
    std::fputs("open_mpi_ranks takes two usable CPUs' numbers\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }

  MPI_Win window{};
  auto& shared = lockstep::bench::share(rank, window);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (rank == 0) std::puts("ready");
  lockstep::bench::serve(rank, shared);
  MPI_Win_free(&window);
  MPI_Finalize();
}
