#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/runtime.hpp>

#include "../bytes/source.hpp"

namespace lockstep::input {

/// A text served as blocks of whole lines, for parallel parsing. Their bounds depend on the text
/// alone.
///
/// Blocks come in waves, and only a wave is ever in memory. The workers read a plain file's blocks
/// for themselves; anything else is read a wave ahead by one of them. A line ends with LF, CR LF
/// or CR.
class text_blocks {
 public:
  /// Every block is followed by this many zero bytes, which a parser may read.
  static constexpr std::size_t padding = 128;

  /// Begins at the line that is `start` bytes in. A line past `longest_line` may be cut, but stays
  /// longer than that.
  text_blocks(source& input, std::size_t start, std::size_t longest_line);

  /// Moves to the next wave, unless the text has ended.
  bool next_wave();
  /// After the last wave: throws `load_error` if the text failed to go on past so many lines.
  void check_end(std::uint64_t lines) const;

  std::size_t wave_bytes() const { return wave_end_ - wave_start_; }
  std::size_t block_count() const;
  /// The lines that start in a block, placed in `buffer`. Several threads may call this at once.
  std::string_view block(std::size_t index, std::vector<char>& buffer) const;

  /// Calls `work(index)` for each of the wave's blocks in parallel, while the next wave is read.
  template <class Work>
  void for_each_block(runtime& rt, const Work& work) {
    const auto one = [&](range task) { task.start() == 0 ? read_ahead() : work(task.start() - 1); };
    rt.for_each(block_count() + 1, one, {.grain = 1});
  }

 private:
  void fetch(std::uint64_t offset, std::span<char> into) const;
  void read_ahead();
  std::size_t fill_ahead(std::size_t held);

  byte_stream& stream_;
  const input_file* plain_;
  std::size_t longest_line_;

  // Offsets in the plain file, or else in `current_`.
  std::uint64_t wave_start_ = 0;
  std::uint64_t wave_end_ = 0;
  std::uint64_t text_end_ = 0;

  std::string current_;
  std::string ahead_;
  std::string unfinished_line_;
  bool ahead_is_read_ = false;
  bool stream_ended_ = false;
};

/// The length of the lines that are surely complete: a final CR may be half of a CR LF.
std::size_t complete_lines(std::string_view text);

}  // namespace lockstep::input
