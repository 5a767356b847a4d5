#include <algorithm>
#include <array>

#include "arrays.hpp"
#include "input/text/words.hpp"

namespace lockstep::train::readers {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
/// NumPy itself stops at 10,000 unless told otherwise.
constexpr std::size_t most_npy_header_bytes = 65'535;
constexpr std::size_t most_dimensions = 32;

struct idx_type {
  char code;
  char kind;
  std::size_t bytes;
};
constexpr std::array<idx_type, 6> idx_types = {
    {{8, 'u', 1}, {9, 'i', 1}, {11, 'i', 2}, {12, 'i', 4}, {13, 'f', 4}, {14, 'f', 8}}};

std::string take_header_bytes(byte_stream& stream, std::size_t count) {
  std::string bytes(stream.peek(count));
  if (bytes.size() < count) throw cut_short("it ends inside its header", 0);
  stream.skip(count);
  return bytes;
}

std::uint64_t take_count(byte_stream& stream, std::size_t size, bool big_endian) {
  std::string bytes = take_header_bytes(stream, size);
  if (!big_endian) std::ranges::reverse(bytes);
  std::uint64_t count = 0;
  for (const char byte : bytes) count = count << 8 | static_cast<unsigned char>(byte);
  return count;
}

array_header read_idx_header(byte_stream& stream) {
  const std::string start = take_header_bytes(stream, 4);
  const idx_type type = *std::ranges::find(idx_types, start[2], &idx_type::code);
  array_header header{.kind = type.kind, .item_bytes = type.bytes, .big_endian = true, .shape = {}};
  for (int left = static_cast<unsigned char>(start[3]); left > 0; --left) {
    header.shape.push_back(take_count(stream, 4, true));
  }
  return header;
}

[[noreturn]] void refuse_npy_header(const std::string& key) {
  throw load_error("its .npy header has no proper '" + key + "'; save the array again", 0);
}

/// What follows the key in a Python dictionary, up to the end of the text.
std::string_view after_key(std::string_view dictionary, const std::string& key) {
  for (const char quote : {'\'', '"'}) {
    const std::size_t at = dictionary.find(quote + key + quote);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = without_padding(dictionary.substr(at + key.size() + 2));
    if (rest.starts_with(':')) return without_padding(rest.substr(1));
  }
  refuse_npy_header(key);
}

/// Such as '<f4', '|u1' or '<U12'.
void parse_dtype(std::string_view text, array_header& header) {
  const std::string advice = "; save array.astype('float32'), or astype(str) for labels";
  if (text.starts_with('[')) throw load_error("it is an array of records" + advice, 0);
  if (!text.starts_with('\'') && !text.starts_with('"')) refuse_npy_header("descr");
  const std::string_view dtype = text.substr(1, text.find(text.front(), 1) - 1);
  std::string_view rest = dtype;
  header.big_endian = rest.starts_with('>');
  take_while(rest, [](char c) { return c == '<' || c == '>' || c == '|' || c == '='; });
  if (rest.empty()) refuse_npy_header("descr");
  header.kind = rest.front();
  if (header.kind == 'O') throw load_error("it holds pickled Python objects" + advice, 0);

  constexpr std::uint64_t most_letters = 1024;
  const std::uint64_t size = to_integer(rest.substr(1)).value_or(0);
  const bool is_word_size = size == 2 || size == 4 || size == 8;
  const bool is_known = header.holds_text()  ? size >= 1 && size <= most_letters
                        : header.kind == 'b' ? size == 1
                        : header.kind == 'f' ? is_word_size
                                             : (header.kind == 'i' || header.kind == 'u') &&
                                                   (size == 1 || is_word_size);
  if (!is_known) throw load_error("its dtype " + cited(dtype) + " is not read" + advice, 0);
  header.item_bytes = header.kind == 'U' ? 4 * size : size;
}

std::vector<std::uint64_t> parse_shape(std::string_view text) {
  if (!text.starts_with('(')) refuse_npy_header("shape");
  text.remove_prefix(1);
  std::vector<std::uint64_t> shape;
  while (true) {
    // Python 2 put an L after long numbers.
    take_while(text, [](char c) { return c == ',' || c == 'L' || is_blank(c); });
    if (text.starts_with(')')) return shape;
    const auto extent = to_integer(take_while(text, is_digit));
    if (!extent) refuse_npy_header("shape");
    shape.push_back(*extent);
  }
}

array_header read_npy_header(byte_stream& stream) {
  const int version = static_cast<unsigned char>(take_header_bytes(stream, 8)[npy_magic.size()]);
  if (version < 1 || version > 3) {
    throw load_error("it is in version " + std::to_string(version) +
                         " of the .npy format, and this Lockstep reads 1 to 3",
                     0);
  }
  const std::uint64_t length = take_count(stream, version == 1 ? 2 : 4, false);
  if (length > most_npy_header_bytes) throw load_error("its .npy header is over 64 KiB", 0);
  const std::string dictionary = take_header_bytes(stream, length);

  array_header header;
  parse_dtype(after_key(dictionary, "descr"), header);
  const std::string_view order = after_key(dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) refuse_npy_header("fortran_order");
  header.shape = parse_shape(after_key(dictionary, "shape"));
  return header;
}

}  // namespace

std::size_t array_header::width() const {
  std::size_t items = 1;
  for (std::size_t i = 1; i < shape.size(); ++i) items *= shape[i];
  return items;
}

bool starts_array(byte_stream& stream) {
  const std::string_view start = stream.peek(npy_magic.size());
  return start == npy_magic || (start.size() >= 3 && start[0] == 0 && start[1] == 0 &&
                                std::ranges::count(idx_types, start[2], &idx_type::code) > 0);
}

array_header read_array_header(const request& asked, byte_stream& stream) {
  if (!starts_array(stream)) throw load_error("it is neither an IDX nor a .npy file", 0);
  array_header header = stream.peek(npy_magic.size()) == npy_magic ? read_npy_header(stream)
                                                                   : read_idx_header(stream);
  if (header.shape.empty()) throw load_error("it holds one number, not rows", 0);
  if (header.shape.size() > most_dimensions) {
    throw load_error("it has more than the limit of 32 dimensions", 0);
  }
  double items = 1;
  std::string extents;
  for (const std::uint64_t extent : header.shape) {
    items = std::min(items * static_cast<double>(extent), 1e100);
    extents += (extents.empty() ? "" : " x ") + std::to_string(extent);
  }
  if (items == 0) throw load_error("its array is empty: " + extents, 0);
  const std::size_t held =
      header.holds_text() ? sizeof(std::string) + header.item_bytes : sizeof(float);
  asked.check_memory(items * static_cast<double>(held),
                     "the " + extents + " items that it declares", 0);
  if (header.width() > learn::mlp_shape::max_width) {
    throw load_error("its rows are longer than the limit of 2^24 numbers", 0);
  }
  return header;
}

}  // namespace lockstep::train::readers
