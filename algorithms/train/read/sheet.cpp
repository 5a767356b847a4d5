#include "sheet.hpp"

#include <algorithm>

#include "answers.hpp"
#include "input/memory.hpp"
#include "input/text/words.hpp"
#include "os/limits.hpp"
#include "text/encoding.hpp"

namespace lockstep::train::readers {

void raw_answers::refuse(std::size_t cell, const std::string& fault) const {
  const std::size_t at = cell / width;
  const std::string place = columns.empty() ? "row " + std::to_string(at + 1) + ": "
                                            : cell_place(at, columns[cell % width]);
  const std::string text = words.empty() ? numeral_of(numbers[cell]) : words[cell];
  const std::uint64_t line = lines.empty() ? 0 : lines[at];
  throw load_error(located({line, place + cited(text) + fault}, file), line);
}

void request::warn(const remark& doubt, const std::filesystem::path& file) const {
  if (options.on_warning) options.on_warning(located(doubt, file));
}

void request::check_memory(double bytes, const std::string& what, std::uint64_t line) const {
  // A growing array is copied, and so are the rows that are held out or dealt to clients.
  const double needed = 2 * bytes;
  const auto usable = static_cast<double>(
      std::min(support::usable_memory(), options.memory_limit.value_or(UINT64_MAX)));
  if (needed <= usable) return;
  throw load_error(what + " need " + (needed < 0x1p60 ? "about " : "over ") +
                       gibibytes(std::min(needed, 0x1p60)) + " of memory, but there is only " +
                       gibibytes(usable),
                   line);
}

void request::check_features(std::size_t count) const {
  if (count == 0) throw load_error("no column is left to be a feature", 0);
  if (!features || count == *features) return;
  throw load_error(
      "it has " + std::to_string(count) + " features, but " + settled_by + " has " +
          std::to_string(*features) +
          (count > *features ? "; name the other columns with --label or --ignore" : ""),
      0);
}

std::string cell_place(std::size_t row, const std::string& column) {
  return "row " + std::to_string(row + 1) + ", column " + column + ": ";
}

std::string as_utf8(std::string_view text) {
  if (support::encoding_of(text) != support::encoding::other) return std::string(text);
  std::string wide;
  for (const char c : text) append_utf8(wide, static_cast<unsigned char>(c));
  return wide;
}

}  // namespace lockstep::train::readers
