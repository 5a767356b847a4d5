#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include <lockstep/runtime_options.hpp>

namespace lockstep::cli {

/// The flags that mean the same in every subcommand.
struct shared_flags {
  std::size_t workers = 0;
  lockstep::placement placement = placement::compact;
  std::optional<std::string> topology_file;
  std::optional<std::uint64_t> seed;
  bool json = false;

  /// Throws `error` if the topology cannot be loaded.
  lockstep::runtime_options runtime_options() const;
};

/// The command line is at fault, so the exit status is 2 rather than 1.
class usage_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace lockstep::cli
