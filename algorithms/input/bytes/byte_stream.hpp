#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::input {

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
  void skip(std::size_t count) { peeked_.erase(0, peek(count).size()); }
  /// Set once a failure has been met, even if only by `peek`.
  const std::optional<std::string>& failure() const { return failure_; }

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
  /// How many bytes have been read in order.
  std::uint64_t position() const { return position_; }

 private:
  std::size_t produce(std::span<char> into) override;

  int descriptor_;
  std::optional<std::uint64_t> size_;
  std::uint64_t position_ = 0;
};

/// Inflates every member of a gzip file. Fails if the data outgrows what has been read of `origin`
/// by more than `limits::inflation`.
std::unique_ptr<byte_stream> gunzip(std::unique_ptr<byte_stream> packed, const input_file& origin);

std::unique_ptr<byte_stream> utf16_to_utf8(std::unique_ptr<byte_stream> wide, bool big_endian);

}  // namespace lockstep::input
