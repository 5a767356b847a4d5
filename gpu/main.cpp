#include <cstdio>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "trials.hpp"

int main(int argc, char** argv) try {
  using namespace lockstep::gpu;
  const std::vector<std::string> words(argv + 1, argv + argc);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // so that a run that is stopped shows how far it came

  if (words.size() == 2 && words[0] == "check") {
    check_conformance(lockstep::device(words[1]));
  } else if (words.size() == 3 && words[0] == "memory") {
    const lockstep::device gpu(words[1]);
    const std::size_t bytes = std::stoul(words[2]) << 20;
    race_reductions(gpu, bytes);
    race_staged_copies(gpu, bytes);
  } else if (words.size() == 3 && words[0] == "spmv") {
    race_spmv(lockstep::device(words[1]), std::cin, std::stod(words[2]));
  } else {
    std::cerr << "usage: gpu_trial check DEVICE\n"
                 "       gpu_trial memory DEVICE MIB\n"
                 "       write_graph RECIPE | gpu_trial spmv DEVICE PAGERANK_ITERATION_SECONDS\n";
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "gpu_trial: " << error.what() << '\n';
  return 1;
}
