#include "sweep_parts.hpp"

#include <CLI/CLI.hpp>

namespace lockstep::bench {

void add_sizes_flag(CLI::App& flags, std::vector<std::size_t>& sizes, const std::string& help) {
  flags.add_option("--sizes", sizes, help)
      ->delimiter(',')
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check([](const std::string& text) -> std::string {
        const auto bytes = std::stoull(text);
        const bool fits = bytes > 0 && bytes % sizeof(float) == 0 && bytes <= (1ULL << 32);
        return fits ? "" : "a size is a multiple of 4 bytes, from 4 to 4GiB";
      });
}

}  // namespace lockstep::bench
