#include "memory.hpp"

#include <cmath>
#include <cstdint>

namespace lockstep::input {

std::string gibibytes(double bytes) {
  const auto tenths = static_cast<std::uint64_t>(std::round(bytes / (1 << 30) * 10));
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " GiB";
}

}  // namespace lockstep::input
