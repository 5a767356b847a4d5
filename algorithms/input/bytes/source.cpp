#include "source.hpp"

#include <array>
#include <string_view>
#include <vector>

#include <lockstep/load_error.hpp>

namespace lockstep::input {
namespace {

using namespace std::string_view_literals;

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
    {257, "ustar\0"sv, "this is a tar archive; unpack it and name the file inside"},
    {257, "ustar  \0"sv, "this is a tar archive; unpack it and name the file inside"},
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

}  // namespace

source::source(const std::filesystem::path& path) {
  auto file = std::make_unique<input_file>(path);
  file_ = file.get();
  stream_ = std::move(file);

  // Twice, since a web server may compress what is already compressed.
  for (int layer = 0; layer < 2 && stream_->peek(2) == "\x1f\x8b"; ++layer) {
    stream_ = gunzip(std::move(stream_), *file_);
    gzipped_ = true;
  }
  refuse_other_containers(stream_->peek(signature_bytes));
  const bool big_endian = is_utf16(stream_->peek(signature_bytes), true);
  was_utf16_ = big_endian || is_utf16(stream_->peek(signature_bytes), false);
  if (was_utf16_) stream_ = utf16_to_utf8(std::move(stream_), big_endian);
}

const input_file* source::plain() const {
  return stream_.get() == file_ && file_->size() ? file_ : nullptr;
}

std::optional<std::string> source::look_for_damage() {
  constexpr std::size_t searched_bytes = std::size_t{1} << 27;
  if (!gzipped_) return stream_->failure();
  std::vector<char> discarded(std::size_t{1} << 16);
  try {
    for (std::size_t done = 0, more = 1; more > 0 && done < searched_bytes; done += more) {
      more = stream_->read(discarded);
    }
  } catch (const load_error& damage) {
    return damage.what();
  }
  return std::nullopt;
}

}  // namespace lockstep::input
