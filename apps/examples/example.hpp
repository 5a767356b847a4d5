#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>

#include <lockstep/lockstep.hpp>

/// An example's `main`. The one argument, if given, is the number of workers, and `program` says
/// whether its answer was right.
inline int run_example(int argc, char** argv, bool (*program)(lockstep::runtime&)) {
  try {
    lockstep::runtime rt({.workers = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 0});
    return program(rt) ? 0 : 1;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
