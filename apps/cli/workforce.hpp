#pragma once

#include <cstddef>
#include <string>

#include <lockstep/runtime.hpp>

namespace lockstep::cli {

/// The workers of all the processes that run a command.
struct workforce {
  /// A collective call of the launched group.
  static workforce of(const runtime& rt);

  /// "1 worker", "16 workers in 2 processes".
  std::string text() const;

  std::size_t workers = 0;
  std::size_t processes = 1;
};

}  // namespace lockstep::cli
