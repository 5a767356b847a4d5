#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::graph {

/// Bytes that come in order. A failure is a `load_error` without a line, thrown only once every
/// byte before it has been read.
class byte_stream {
 public:
  byte_stream() = default;
  byte_stream(const byte_stream&) = delete;
  byte_stream& operator=(const byte_stream&) = delete;
  virtual ~byte_stream() = default;

  /// Reads at least one byte, or none at the end.
  std::size_t read(std::span<char> into);
  /// The next `count` bytes, left unread; fewer if the stream ends or fails before that.
  std::string_view peek(std::size_t count);

 private:
  virtual std::size_t produce(std::span<char> into) = 0;

  std::string peeked_;
  std::optional<std::string> failure_;
};

/// A file, a pipe or, for "-", standard input.
class input_file final : public byte_stream {
 public:
  explicit input_file(const std::filesystem::path& path);
  ~input_file() override;

  /// Set for a regular file, which several threads may then `read_at` once.
  std::optional<std::uint64_t> size() const { return size_; }
  void read_at(std::uint64_t offset, std::span<char> into) const;

 private:
  std::size_t produce(std::span<char> into) override;

  int descriptor_;
  std::optional<std::uint64_t> size_;
};

/// Inflates every member of a gzip file.
std::unique_ptr<byte_stream> gunzip(std::unique_ptr<byte_stream> packed);

std::unique_ptr<byte_stream> utf16_to_utf8(std::unique_ptr<byte_stream> wide, bool big_endian);

}  // namespace lockstep::graph
