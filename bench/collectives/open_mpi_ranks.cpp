// Open MPI's two ranks.

#include "mpi_pair.hpp"

namespace lockstep::bench {
namespace {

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

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  lockstep::bench::serve_as_pair(argc, argv, lockstep::bench::run_round);
  MPI_Finalize();
}
