// What every reader is asked for, and what it gives back.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <lockstep/train/load.hpp>

#include "input/refusals.hpp"

namespace lockstep::train::readers {

using namespace lockstep::input;

/// A file's answers, before it is settled whether they are classes or quantities.
struct raw_answers {
  std::filesystem::path file;
  std::size_t width = 0;             ///< Zero if there are none.
  std::vector<double> numbers;       ///< [row][width]. NaN for a word.
  std::vector<std::string> words;    ///< The same cells as text, if the file has them so.
  std::vector<std::uint64_t> lines;  ///< Of each row, in a text file.
  std::vector<std::string> columns;  ///< As a message calls them, in a file of columns.

  /// Throws `load_error`, with the cell's place and text before the `fault`.
  [[noreturn]] void refuse(std::size_t cell, const std::string& fault) const;
};

struct sheet {
  dataset data;  ///< Without labels or targets.
  raw_answers answers;
};

struct request {
  runtime& rt;
  const load_options& options;

  /// The columns that a model or an earlier file has settled. Names may be empty.
  std::optional<std::size_t> features = {};
  std::vector<std::string> feature_names = {};
  std::vector<std::string> answer_names = {};
  std::string settled_by = {};
  bool needs_answers = true;

  void warn(const remark& doubt, const std::filesystem::path& file) const;
  /// Throws `load_error` if so many bytes cannot be held.
  void check_memory(double bytes, const std::string& what, std::uint64_t line) const;
  /// Throws `load_error` if the count is not the settled one.
  void check_features(std::size_t count) const;
};

/// Returns `read(source&)`, and has any refusal name the file.
template <class Read>
auto with_file(const std::filesystem::path& file, Read read) {
  std::optional<source> opened;
  try {
    return read(opened.emplace(file));
  } catch (const load_error& fault) {
    throw explained(fault, file, opened ? &*opened : nullptr);
  }
}

/// "row 3, column 'age': ", with the row counted from 0 here and from 1 there.
std::string cell_place(std::size_t row, const std::string& column);

/// Text that is not UTF-8 is taken for Latin-1, since a model's file holds only UTF-8.
std::string as_utf8(std::string_view text);

sheet read_table(const request& asked, const std::filesystem::path& file, source& text);

}  // namespace lockstep::train::readers
