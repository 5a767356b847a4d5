#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "byte_stream.hpp"

namespace lockstep::input {

/// What a file holds, once it is inflated and any UTF-16 is turned into UTF-8.
class source {
 public:
  /// Throws `load_error` if the file cannot be opened, or is packed in a way that is not read.
  explicit source(const std::filesystem::path& path);

  byte_stream& stream() { return *stream_; }
  /// The file, if it is a regular one and needs no decoding, so that it can be read in place.
  const input_file* plain() const;
  bool was_utf16() const { return was_utf16_; }

  /// Replaces the stream by what `wrap` makes of it.
  template <class Wrap>
  void filter(Wrap wrap) {
    stream_ = wrap(std::move(stream_));
  }

  /// Why the bytes stop before their end, if they do. Reads some way on in gzip data, which yields
  /// nonsense long before its damage is noticed.
  std::optional<std::string> look_for_damage();

 private:
  std::unique_ptr<byte_stream> stream_;
  const input_file* file_;
  bool gzipped_ = false;
  bool was_utf16_ = false;
};

}  // namespace lockstep::input
