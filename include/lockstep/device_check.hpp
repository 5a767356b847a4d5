#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <lockstep/device.hpp>

namespace lockstep {

/// The result of one case of the conformance suite, which is for the authors of plug-ins.
struct device_check {
  enum class verdict : std::uint8_t { passed, failed, skipped };

  std::string name;
  verdict outcome = verdict::passed;
  std::string reason;  ///< Unless it passed.
};

/// Runs the conformance suite, which every plug-in must pass. Copies between devices are tried with
/// `partner`, which may be the same one. It takes seconds and under 100 MiB. A device's failure is
/// a verdict, and is not thrown.
std::vector<device_check> check_device(const device& subject, const device& partner);

}  // namespace lockstep
