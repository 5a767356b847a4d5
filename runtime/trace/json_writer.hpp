#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "os/draft_file.hpp"

namespace lockstep::detail::tracing {

/// Streams JSON into a file, whatever the locale. A value in an array has an empty key.
class json_writer {
 public:
  explicit json_writer(const support::draft_file& file) : file_(file) {}

  /// `bracket` is '{' or '['.
  void open(std::string_view key, char bracket);
  void close();

  /// Bytes that are not UTF-8 become U+FFFD.
  void text(std::string_view key, std::string_view value);
  void number(std::string_view key, std::uint64_t value);
  void thousandths(std::string_view key, std::uint64_t value);
  void flag(std::string_view key, bool value);

  void flush();

 private:
  void begin_value(std::string_view key);

  const support::draft_file& file_;
  std::string buffer_;
  std::string closers_;
  bool needs_comma_ = false;
};

}  // namespace lockstep::detail::tracing
