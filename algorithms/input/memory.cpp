#include "memory.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>

#include <unistd.h>

namespace lockstep::input {

double usable_bytes() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

std::string gibibytes(double bytes) {
  const auto tenths = static_cast<std::uint64_t>(std::round(bytes / (1 << 30) * 10));
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " GiB";
}

}  // namespace lockstep::input
