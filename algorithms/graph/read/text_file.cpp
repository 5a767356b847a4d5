#include "text_file.hpp"

#include <algorithm>
#include <array>

#include <lockstep/graph/load.hpp>

namespace lockstep::graph {
namespace {

using namespace std::string_view_literals;

// A block and its edges stay in the L2 cache between being read and being parsed.
constexpr std::size_t block_bytes = std::size_t{1} << 18;
constexpr std::size_t usual_longest_line = 1024;
constexpr std::size_t head_bytes = 2 * text_file::longest_line;
// A wave ends in a barrier, and a bad line is only noticed there.
constexpr std::size_t plain_wave_bytes = std::size_t{1} << 26;
constexpr std::size_t stream_wave_bytes = std::size_t{1} << 22;
constexpr std::size_t waves_searched_for_failure = 32;

struct signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view cause;
};

constexpr std::array<signature, 8> unreadable = {{
    {0, "PK\3\4", "this is a zip archive or a spreadsheet; unpack it, or export it as text"},
    {4, "1AY&SY", "this is bzip2 data; unpack it, or pipe it in from bzcat"},
    {0, "\3757zXZ", "this is xz data; unpack it, or pipe it in from xzcat"},
    {0, "\x28\xb5\x2f\xfd", "this is zstd data; unpack it, or pipe it in from zstdcat"},
    {257, "ustar\0"sv, "this is a tar archive; unpack it and name the graph file inside"},
    {257, "ustar  \0"sv, "this is a tar archive; unpack it and name the graph file inside"},
    {0, "\xff\xfe\0\0"sv, "this text is in UTF-32; save it as UTF-8"},
    {0, "\0\0\xfe\xff"sv, "this text is in UTF-32; save it as UTF-8"},
}};
constexpr std::size_t signature_bytes = 512;

void refuse_other_containers(std::string_view start) {
  for (const auto& [offset, bytes, cause] : unreadable) {
    if (start.size() > offset && start.substr(offset).starts_with(bytes)) {
      throw load_error(std::string(cause), 0);
    }
  }
}

/// Without a byte-order mark, UTF-16 shows as text with a zero in every other byte.
bool is_utf16(std::string_view start, bool big_endian) {
  if (start.starts_with(big_endian ? "\xfe\xff" : "\xff\xfe")) return true;
  constexpr std::size_t telling = 8;
  if (start.size() < telling) return false;
  for (std::size_t i = 0; i < telling; ++i) {
    if ((i % 2 == 0) == big_endian ? start[i] != 0 : start[i] < '\t') return false;
  }
  return true;
}

/// The start of the first line that follows the byte at `at`, or `npos` if `text` does not show it.
std::size_t line_after(std::string_view text, std::size_t at) {
  for (; at + 1 < text.size(); ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n')) return at + 1;
  }
  return std::string_view::npos;
}

/// The length of the lines that are surely complete: a final CR may be half of a CR LF.
std::size_t complete_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

}  // namespace

text_file::text_file(const std::filesystem::path& path) {
  auto file = std::make_unique<input_file>(path);
  const input_file* const source = file.get();
  stream_ = std::move(file);

  // Twice, since a web server may compress what is already compressed.
  for (int layer = 0; layer < 2 && stream_->peek(2) == "\x1f\x8b"; ++layer) {
    stream_ = gunzip(std::move(stream_));
    gzipped_ = true;
  }
  refuse_other_containers(stream_->peek(signature_bytes));
  for (const bool big_endian : {false, true}) {
    if (is_utf16(stream_->peek(signature_bytes), big_endian)) {
      stream_ = utf16_to_utf8(std::move(stream_), big_endian);
    }
  }

  if (const auto size = source->size(); size && stream_.get() == source) {
    plain_ = source;
    text_end_ = *size;
    current_.resize(std::min<std::uint64_t>(text_end_, head_bytes));
    plain_->read_at(0, current_);
  } else {
    read_ahead();
    current_.swap(ahead_);
    ahead_is_read_ = false;
    text_end_ = current_.size();
  }
  head_ = std::string_view(current_).substr(0, head_bytes);
  head_is_whole_file_ = head_.size() == text_end_ && (plain_ != nullptr || stream_ended_);
  if (!head_is_whole_file_ && complete_lines(head_) > 0) {
    head_ = head_.substr(0, complete_lines(head_));
  }
}

bool text_file::next_wave() {
  if (wave_end_ == text_end_ && plain_ == nullptr) {
    read_ahead();
    current_.swap(ahead_);
    ahead_is_read_ = false;
    wave_end_ = 0;
    text_end_ = current_.size();
  }
  wave_start_ = wave_end_;
  wave_end_ = std::min(text_end_, wave_start_ + plain_wave_bytes);
  return wave_start_ < wave_end_;
}

std::size_t text_file::block_count() const {
  return (wave_bytes() + block_bytes - 1) / block_bytes;
}

std::string_view text_file::block(std::size_t index, std::vector<char>& buffer) const {
  const std::uint64_t start = wave_start_ + index * block_bytes;
  const std::uint64_t stop = std::min(wave_end_, start + block_bytes);
  // The byte before the block tells whether a line starts with it.
  const std::uint64_t origin = start == 0 ? 0 : start - 1;
  const std::size_t last = stop - 1 - origin;

  std::string_view text;
  for (const std::size_t overhang : {usual_longest_line, longest_line + 4}) {
    const std::size_t size = std::min(text_end_, stop + overhang) - origin;
    buffer.resize(std::max(buffer.size(), size + padding));
    fetch(origin, {buffer.data(), size});
    text = {buffer.data(), size};
    if (line_after(text, last) != std::string_view::npos) break;
  }
  text = text.substr(0, line_after(text, last));
  const std::size_t first = start == 0 ? 0 : std::min(line_after(text, 0), text.size());
  std::fill_n(buffer.data() + text.size(), padding, '\0');
  return text.substr(first);
}

void text_file::fetch(std::uint64_t offset, std::span<char> into) const {
  if (plain_ != nullptr) {
    plain_->read_at(offset, into);
  } else {
    current_.copy(into.data(), into.size(), offset);
  }
}

void text_file::read_ahead() {
  if (plain_ != nullptr || ahead_is_read_) return;
  ahead_is_read_ = true;
  if (stream_ended_) {
    ahead_.clear();
    return;
  }
  ahead_.resize(unfinished_line_.size() + stream_wave_bytes);
  std::size_t held = unfinished_line_.copy(ahead_.data(), ahead_.size());
  try {
    while (held < ahead_.size() && !stream_ended_) {
      const std::size_t more = stream_->read(std::span(ahead_).subspan(held));
      stream_ended_ = more == 0;
      held += more;
    }
  } catch (const load_error& failure) {
    failure_ = failure.what();
    stream_ended_ = true;
  }

  const std::string_view text(ahead_.data(), held);
  std::size_t served = complete_lines(text);
  if ((stream_ended_ && !failure_) || held - served > longest_line + 1) served = held;
  unfinished_line_ = text.substr(served);
  ahead_.resize(served);
}

void text_file::look_for_failure() {
  for (std::size_t wave = 0; gzipped_ && wave < waves_searched_for_failure; ++wave) {
    ahead_is_read_ = false;
    read_ahead();
  }
}

}  // namespace lockstep::graph
