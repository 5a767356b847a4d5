#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace lockstep::test {

/// The folder of third-party graphs and topologies. Only tests labelled outside-data may ask.
inline std::filesystem::path outside_data() {
  const char* const folder = std::getenv("LOCKSTEP_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr) throw std::runtime_error("LOCKSTEP_TEST_DATA is not set");
  return folder;
}

}  // namespace lockstep::test
