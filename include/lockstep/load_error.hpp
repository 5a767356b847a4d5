#pragma once

#include <cstdint>
#include <string>

#include <lockstep/error.hpp>

namespace lockstep {

/// A file could not be read as a graph or a data set. The message has the form "FILE, line N:
/// cause".
class load_error : public error {
 public:
  load_error(const std::string& message, std::uint64_t line) : error(message), line_(line) {}

  /// The earliest bad line, from 1, or 0 if the fault is with the file as a whole.
  std::uint64_t line() const noexcept { return line_; }

 private:
  std::uint64_t line_;
};

}  // namespace lockstep
