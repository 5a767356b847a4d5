#include <fstream>
#include <sstream>

#include "harness.hpp"
#include "support/catch.hpp"

TEST_CASE("fuzz targets pass on their seeds and past findings, whole or cut short") {
  lockstep::fuzz::context shared;
  for (const auto& [name, run] : lockstep::fuzz::all_targets()) {
    const auto folder = std::filesystem::path(LOCKSTEP_FUZZ_SEEDS) / name;
    REQUIRE(!is_empty(folder));
    for (const auto& seed : std::filesystem::directory_iterator(folder)) {
      std::ostringstream bytes;
      bytes << std::ifstream(seed.path(), std::ios::binary).rdbuf();
      const std::string input = bytes.str();
      constexpr std::size_t cuts = 8;
      for (std::size_t cut = 1; cut <= cuts; ++cut) {
        CAPTURE(seed.path(), cut);
        CHECK_NOTHROW(run(shared, input.substr(0, input.size() * cut / cuts)));
      }
    }
  }
}
