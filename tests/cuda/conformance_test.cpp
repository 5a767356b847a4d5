// The conformance suite on the mock's GPUs. The real NVRTC compiles its kernels, and each
// launch is checked against the compiled kernel's parameters, but no kernel runs.

#include <algorithm>
#include <set>

#include <lockstep/device_check.hpp>

#include "fixture.hpp"

namespace lockstep::test {
namespace {

bool was_launched(const std::string& kernel) {
  return std::ranges::count(mock::state().launches, kernel, &mock::launch::kernel) > 0;
}

}  // namespace

TEST_CASE_METHOD(mock_machine, "conformance fails only for want of a kernel's results") {
  machine.gpus[1].has_peers = false;
  const std::set<std::string> need_no_results{"description",
                                              "uploads and downloads",
                                              "pinned memory",
                                              "copies within the device",
                                              "copies between devices",
                                              "events",
                                              "out of memory",
                                              "bad programs"};
  std::set<std::string> passed;
  for (const auto& [name, outcome, reason] : check_device(device("cuda:0"), device("cuda:1"))) {
    if (outcome == device_check::verdict::passed) passed.insert(name);
    if (outcome == device_check::verdict::failed) CHECK_THAT(reason, !says("failed to"));
  }
  CAPTURE(passed);
  CHECK(std::ranges::includes(passed, need_no_results));
#ifdef LOCKSTEP_MOCK_CUBLAS
  CHECK(passed.contains("matrix products"));
#endif
  CHECK(was_launched("mirror"));
  CHECK(was_launched("echo"));
}

}  // namespace lockstep::test
