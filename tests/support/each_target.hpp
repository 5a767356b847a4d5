// Include it after the header that chooses the targets of the kernels under test.
#pragma once

#ifndef HWY_DISABLED_TARGETS
#error "include numbers/simd.hpp or learn/kernels/targets.hpp first"
#endif

#include <cstdint>

#include "support/catch.hpp"

namespace lockstep::test {

/// Runs `check` once with each instruction set that the library has kernels for and the CPU runs.
template <class Check>
void on_each_target(Check check) {
  struct restore {
    ~restore() { hwy::SetSupportedTargetsForTest(0); }
  } const at_exit;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO("on " << hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
}

}  // namespace lockstep::test
