// Rows are parsed in blocks, whose bounds depend on the text alone and which are joined in order,
// so the first bad cell is found at any worker count.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "input/limits.hpp"
#include "input/text/quoted_lines.hpp"
#include "input/text/text_blocks.hpp"
#include "input/text/words.hpp"
#include "table_layout.hpp"

namespace lockstep::train::readers {
namespace {

/// The rows of one block, up to its first fault. Lines are counted from the block's start.
class table_block {
 public:
  struct fault {
    std::optional<std::size_t> column;
    std::string text;
  };

  void parse(std::string_view text, const table_layout& layout) {
    layout_ = &layout;
    bytes = text.size();
    while (!text.empty()) {
      const std::string_view raw = take_line(text);
      ++lines;
      problem = take_row(raw);
      if (problem) return;
      lines += hidden_breaks_in(raw);
    }
  }

  std::vector<float> inputs;
  raw_answers answers;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  std::uint64_t lines = 0;
  std::optional<fault> problem;

 private:
  std::optional<fault> take_row(std::string_view raw) {
    const std::string_view line = trimmed(raw);
    if (is_empty_row(line) || line == layout_->header || is_rule(line)) return std::nullopt;
    const auto trouble = fields_.split(raw, layout_->separator);
    // A row may well start with "#N/A" or "#7", and must not vanish for it.
    const bool is_like_a_row = !trouble && fields_.size() >= layout_->columns && line.size() > 1 &&
                               !is_blank(line[1]) && line.front() != '/';
    if (is_comment(line) && !is_like_a_row) return std::nullopt;
    if (trouble) return fault{{}, *trouble};
    if (auto uneven = check_width()) return uneven;

    for (const std::size_t column : layout_->roles.features) {
      if (auto wrong = take_feature(without_padding(fields_[column]))) return fault{column, *wrong};
    }
    for (const std::size_t column : layout_->roles.answers) {
      if (auto wrong = take_answer(without_padding(fields_[column]))) return fault{column, *wrong};
    }
    answers.lines.push_back(lines);
    ++rows;
    return std::nullopt;
  }

  std::optional<fault> check_width() const {
    std::size_t count = fields_.size();
    while (count > layout_->columns && fields_[count - 1].empty()) --count;
    if (count == layout_->columns) return std::nullopt;
    const std::string difference = std::to_string(count) + " columns where the " +
                                   (layout_->header.empty() ? "first" : "header") + " has " +
                                   std::to_string(layout_->columns);
    if (count < layout_->columns)
      return fault{count, "the cell is missing; the row has " + difference};
    return fault{
        {},
        "this row has " + difference + "; put double quotes round a cell that holds the separator"};
  }

  std::optional<std::string_view> read_number(std::string_view cell, double& number) const {
    if (layout_->decimals.decimal_point) {
      const auto [stop, failure] = std::from_chars(cell.begin(), cell.end(), number);
      if (stop == cell.end() && failure == std::errc()) return std::nullopt;
    }
    return layout_->decimals.read(cell, number);
  }

  std::optional<std::string> take_feature(std::string_view cell) {
    if (cell.empty()) return "the cell is empty; fill it in, or leave the column out with --ignore";
    double number = 0;
    if (const auto wrong = read_number(cell, number)) {
      const std::string word = lower_case(cell);
      if (word != "true" && word != "false") {
        return cited(cell) + std::string(*wrong) +
               (is_numeral(cell) ? "" : "; correct it, or leave the column out with --ignore");
      }
      number = word == "true" ? 1 : 0;
    }
    if (!(std::abs(number) <= std::numeric_limits<float>::max())) {
      return cited(cell) + (std::isfinite(number) ? " is too large for a float"
                                                  : " is not a finite number; fill it in");
    }
    inputs.push_back(static_cast<float>(number));
    return std::nullopt;
  }

  std::optional<std::string> take_answer(std::string_view cell) {
    if (cell.empty()) return "the answer is missing; fill it in, or remove the row";
    double number = 0;
    const auto wrong = read_number(cell, number);
    if (wrong && is_numeral(cell) && !evident_decimal_mark(cell) &&
        cell.find_first_of(".,") != cell.npos) {
      return cited(cell) + std::string(*wrong);
    }
    const bool is_word = wrong || !std::isfinite(number);
    answers.numbers.push_back(is_word ? std::numeric_limits<double>::quiet_NaN() : number);
    answers.words.push_back(as_utf8(on_one_line(cell)));
    return std::nullopt;
  }

  const table_layout* layout_ = nullptr;
  row fields_;
};

/// Throws for the block's fault. `lines` came before the block.
void append_block(table_block& block, std::uint64_t lines, const table_layout& layout,
                  sheet& read) {
  if (const auto& problem = block.problem) {
    const std::size_t at = read.data.rows() + block.rows;
    throw load_error(
        (problem->column ? cell_place(at, layout.call(*problem->column)) : "") + problem->text,
        lines + block.lines);
  }
  const auto append = [](auto& all, auto& more) {
    all.insert(all.end(), std::make_move_iterator(more.begin()),
               std::make_move_iterator(more.end()));
  };
  append(read.data.inputs, block.inputs);
  append(read.answers.numbers, block.answers.numbers);
  append(read.answers.words, block.answers.words);
  for (const std::uint64_t line : block.answers.lines) read.answers.lines.push_back(lines + line);
}

sheet empty_sheet(const std::filesystem::path& file, const table_layout& layout) {
  sheet read;
  read.data.features = layout.roles.features.size();
  read.answers.file = file;
  read.answers.width = layout.roles.answers.size();
  for (const std::size_t column : layout.roles.answers) {
    read.answers.columns.push_back(layout.call(column));
    if (layout.names.size() > 0) read.data.answer_names.emplace_back(layout.names[column]);
  }
  for (const std::size_t column : layout.roles.features) {
    if (layout.names.size() > 0) read.data.feature_names.emplace_back(layout.names[column]);
  }
  return read;
}

}  // namespace

sheet read_table(const request& asked, const std::filesystem::path& file, source& text) {
  text.filter(hide_quoted_breaks);
  const table_layout layout = find_layout(asked, file, file_head(text.stream()));
  sheet read = empty_sheet(file, layout);

  text_blocks blocks(text, layout.preamble_bytes, limits::line);
  std::uint64_t lines = layout.preamble_lines;
  std::uint64_t idle_bytes = 0;
  double held_bytes = 0;
  while (blocks.next_wave()) {
    std::vector<table_block> parsed(blocks.block_count());
    blocks.for_each_block(asked.rt, [&](std::size_t index) {
      std::vector<char> buffer;
      parsed[index].parse(blocks.block(index, buffer), layout);
    });
    for (table_block& block : parsed) {
      std::size_t bytes = block.inputs.size() * sizeof(float) + block.rows * sizeof(lines);
      for (const std::string& word : block.answers.words) {
        bytes += sizeof(double) + sizeof(std::string) + word.size();
      }
      held_bytes += static_cast<double>(bytes);
      append_block(block, lines, layout, read);
      lines += block.lines;
      idle_bytes = block.rows > 0 ? 0 : idle_bytes + block.bytes;
    }
    asked.check_memory(held_bytes, "the rows up to this line", lines);
    if (idle_bytes > limits::idle_text) {
      throw load_error("the text before this line passes the limit of " +
                           limits::spelled(limits::idle_text) +
                           " without a row; remove its comments and blank lines",
                       lines);
    }
  }
  blocks.check_end(lines);
  if (read.data.rows() == 0) {
    throw load_error("the file has a header but no rows", layout.preamble_lines);
  }
  return read;
}

}  // namespace lockstep::train::readers
