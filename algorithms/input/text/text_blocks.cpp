#include "text_blocks.hpp"

#include <algorithm>

#include <lockstep/load_error.hpp>

namespace lockstep::input {
namespace {

// A block and its rows stay in the L2 cache between being read and being parsed.
constexpr std::size_t block_bytes = std::size_t{1} << 18;
constexpr std::size_t usual_longest_line = 1024;
// A wave ends in a barrier, and a bad line is only noticed there.
constexpr std::size_t plain_wave_bytes = std::size_t{1} << 26;
constexpr std::size_t stream_wave_bytes = std::size_t{1} << 22;

/// The start of the first line that follows the byte at `at`, or `npos` if `text` does not show it.
std::size_t line_after(std::string_view text, std::size_t at) {
  for (; at + 1 < text.size(); ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n')) return at + 1;
  }
  return std::string_view::npos;
}

}  // namespace

std::size_t complete_lines(std::string_view text) {
  std::size_t length = text.size() - (text.ends_with('\r') ? 1 : 0);
  while (length > 0 && text[length - 1] != '\n' && text[length - 1] != '\r') --length;
  return length;
}

text_blocks::text_blocks(source& input, std::size_t start, std::size_t longest_line)
    : stream_(input.stream()), plain_(input.plain()), longest_line_(longest_line) {
  if (plain_ != nullptr) {
    wave_end_ = start;
    text_end_ = plain_->size().value_or(0);
  } else {
    stream_.skip(start);
  }
}

bool text_blocks::next_wave() {
  if (plain_ != nullptr) {
    wave_start_ = wave_end_;
    wave_end_ = std::min(text_end_, wave_start_ + plain_wave_bytes);
  } else {
    read_ahead();
    current_.swap(ahead_);
    ahead_is_read_ = false;
    wave_end_ = text_end_ = current_.size();
  }
  return wave_start_ < wave_end_;
}

void text_blocks::check_end(std::uint64_t lines) const {
  if (const auto& cause = stream_.failure()) throw load_error(*cause, lines + 1);
}

std::size_t text_blocks::block_count() const {
  return (wave_bytes() + block_bytes - 1) / block_bytes;
}

std::string_view text_blocks::block(std::size_t index, std::vector<char>& buffer) const {
  const std::uint64_t start = wave_start_ + index * block_bytes;
  const std::uint64_t stop = std::min(wave_end_, start + block_bytes);
  // The byte before the block tells whether a line starts with it.
  const std::uint64_t origin = start == 0 ? 0 : start - 1;
  const std::size_t last = stop - 1 - origin;

  std::size_t size = 0;
  std::size_t first = 0;
  std::size_t end = std::string_view::npos;
  for (std::size_t overhang = usual_longest_line; end == std::string_view::npos; overhang *= 4) {
    const std::size_t held = size;
    size = std::min(text_end_, stop + std::min(overhang, longest_line_ + 4)) - origin;
    if (size == held) break;
    buffer.resize(std::max(buffer.size(), size + padding));
    fetch(origin + held, {buffer.data() + held, size - held});
    const std::string_view text(buffer.data(), size);
    if (start > 0) first = line_after(text, 0);
    end = first > last ? 0 : line_after(text, last);  // The block may lie inside a line.
  }
  end = std::min(end, size);
  std::fill_n(buffer.data() + end, padding, '\0');
  return std::string_view(buffer.data(), end).substr(std::min(first, end));
}

void text_blocks::fetch(std::uint64_t offset, std::span<char> into) const {
  if (plain_ != nullptr) {
    plain_->read_at(offset, into);
  } else {
    current_.copy(into.data(), into.size(), offset);
  }
}

void text_blocks::read_ahead() {
  if (plain_ != nullptr || ahead_is_read_) return;
  ahead_is_read_ = true;
  if (stream_ended_) {
    ahead_.clear();
    return;
  }
  ahead_.resize(unfinished_line_.size() + stream_wave_bytes);
  std::size_t held = unfinished_line_.copy(ahead_.data(), ahead_.size());
  std::size_t served = 0;
  while (true) {
    held = fill_ahead(held);
    served = complete_lines({ahead_.data(), held});
    if ((stream_ended_ && !stream_.failure()) || held - served > longest_line_ + 1) served = held;
    if (served > 0 || stream_ended_) break;
    ahead_.resize(std::min(2 * held, longest_line_ + 2));
  }
  unfinished_line_.assign(ahead_, served, held - served);
  ahead_.resize(served);
}

std::size_t text_blocks::fill_ahead(std::size_t held) {
  try {
    while (held < ahead_.size() && !stream_ended_) {
      const std::size_t more = stream_.read(std::span(ahead_).subspan(held));
      stream_ended_ = more == 0;
      held += more;
    }
  } catch (const load_error&) {
    stream_ended_ = true;  // A bad line before the failure is reported first.
  }
  return held;
}

}  // namespace lockstep::input
