#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "byte_stream.hpp"

namespace lockstep::graph {

/// A text file, unpacked and in UTF-8, served as blocks of whole lines for parallel parsing.
///
/// Blocks come in waves, and only a wave is ever in memory. The workers read a plain file's blocks
/// for themselves; anything else is read a wave ahead by one of them. A line ends with LF, CR LF
/// or CR.
class text_file {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;
  /// Every block is followed by this many zero bytes, which a parser may read.
  static constexpr std::size_t padding = 128;

  /// Throws `load_error` if the file cannot be opened or is not text.
  explicit text_file(const std::filesystem::path& path);

  /// The first lines, for recognising the format. Valid until the first wave.
  std::string_view head() const { return head_; }
  bool head_is_whole_file() const { return head_is_whole_file_; }
  /// Leaves out the first lines of `head()`. Call it once, before the first wave.
  void skip(std::size_t bytes) { wave_end_ += bytes; }

  /// Moves to the next wave; false at the end of the text or at a `failure()`.
  bool next_wave();
  std::size_t wave_bytes() const { return wave_end_ - wave_start_; }
  std::size_t block_count() const;
  /// The lines that start in a block, placed in `buffer`. A line past `longest_line` may be cut.
  /// Several threads may call this, and one of them `read_ahead`, at once.
  std::string_view block(std::size_t index, std::vector<char>& buffer) const;
  void read_ahead();

  /// Why the text stopped before its end, if it did.
  const std::optional<std::string>& failure() const { return failure_; }
  /// Reads some way on for a `failure()`: corrupt gzip yields nonsense long before it is noticed.
  void look_for_failure();

 private:
  void fetch(std::uint64_t offset, std::span<char> into) const;

  std::unique_ptr<byte_stream> stream_;
  const input_file* plain_ = nullptr;  // `stream_`, if its blocks can be read in place
  bool gzipped_ = false;
  std::string_view head_;
  bool head_is_whole_file_ = false;

  // Offsets in the plain file, or else in `current_`.
  std::uint64_t wave_start_ = 0;
  std::uint64_t wave_end_ = 0;
  std::uint64_t text_end_ = 0;

  std::string current_;
  std::string ahead_;
  std::string unfinished_line_;
  bool ahead_is_read_ = false;
  bool stream_ended_ = false;
  std::optional<std::string> failure_;
};

}  // namespace lockstep::graph
