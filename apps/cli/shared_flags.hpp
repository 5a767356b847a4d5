#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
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
  std::optional<std::string> trace_file;
  bool json = false;

  /// Throws `error` if the topology cannot be loaded.
  lockstep::runtime_options runtime_options() const;

  /// Runs a command under the trace that was asked for, if any, which is written even if it throws.
  void run(const std::function<void(const shared_flags&)>& command) const;
};

/// The command line is at fault, so the exit status is 2 rather than 1.
class usage_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace lockstep::cli
