// Two processes that mpirun starts, with a CPU for each. For each line "pattern count round" they
// run a round and print "call iteration wrong". In between, one sleeps on its input and the other
// on a semaphore: in an MPI call it would spin through the other contenders' rounds.
#pragma once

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

struct shared_state {
  sem_t posted{};
  job work;
  unsigned round = 0;
  std::optional<course> track;  // empty when it is time to end
};

inline shared_state& share(std::size_t rank, MPI_Win& window) {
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

inline void take_request(shared_state& shared) {
  shared.track.reset();
  int shape = 0;
  if (std::scanf("%d %zu %u", &shape, &shared.work.count, &shared.round) == 3) {
    shared.work.shape = static_cast<pattern>(shape);
    shared.track.emplace(course::iterations_for(shared.work.count * sizeof(float)));
  }
  sem_post(&shared.posted);
}

template <class Round>
void serve(std::size_t rank, shared_state& shared, const Round& run_round) {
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

/// With MPI initialised. The program's first two arguments are the CPUs.
template <class Round>
void serve_as_pair(int argc, char** argv, const Round& run_round) {
  int id = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &id);
  const auto rank = static_cast<std::size_t>(id);

  cpu_set_t one{};
  if (argc >= 3) CPU_SET(std::stoul(argv[1 + rank]), &one);
  if (sched_setaffinity(0, sizeof one, &one) != 0) {
    std::fprintf(stderr, "%s takes two usable CPUs' numbers\n", argv[0]);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }

  MPI_Win window{};
  shared_state& shared = share(rank, window);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (rank == 0) std::puts("ready");
  serve(rank, shared, run_round);
  MPI_Win_free(&window);
}

}  // namespace lockstep::bench
