// A header is known by its usual names, by the names that the options ask for, or by being unlike
// the rows below it. A guess that could lose an edge leaves a warning.

#include <algorithm>

#include "../../fields.hpp"
#include "columns.hpp"

namespace lockstep::graph::readers {
namespace {

constexpr std::size_t most_titles = 8;
// Each one costs a pass over the sampled rows.
constexpr std::size_t most_examined_columns = 16;

class header_search {
 public:
  header_search(reading& in, sampled_rows rows, char separator)
      : in_(in),
        options_(in.options()),
        rows_(rows),
        separator_(separator),
        from_(to_integer(options_.from_column.value_or("")).value_or(1) - 1),
        to_(to_integer(options_.to_column.value_or("")).value_or(2) - 1) {}

  std::size_t run() {
    if (options_.header == false) return 0;
    const std::size_t candidates = std::min(rows_.size(), most_titles + 1);
    for (std::size_t i = 0; i < candidates; ++i) {
      if (has_known_names(i)) return header_at(i);
      if (to_integer(fields_[from_]) && to_integer(fields_[to_]) && !is_title(i)) break;
    }
    std::size_t first = 0;
    while (first + 1 < candidates && is_title(first)) ++first;
    if (is_above_its_own_names(first)) {
      throw load_error("this looks like an adjacency matrix; put one edge on each line",
                       rows_[first].number);
    }
    if (options_.header || is_marked_as_header(first)) return header_at(first);

    for (std::size_t i = first; i < candidates && is_words(i); ++i) {
      const bool unlike_the_rest = i == first ? is_above_numbers(i) || is_above_weights(i) ||
                                                    is_above_figures(i) || is_numbered_pair(i)
                                              : rows_.size() > 2 * i && is_above_numbers(i);
      if (!unlike_the_rest) continue;
      in_.warn({rows_[i].number,
                cited(rows_[i].text) +
                    " was skipped as a header; pass --header if it is one, or --no-header if not"});
      return header_at(i);
    }
    return 0;
  }

 private:
  bool split(std::size_t i) { return i < rows_.size() && !fields_.split(rows_[i].raw, separator_); }

  std::size_t header_at(std::size_t i) {
    for (const file_head::line& title : rows_.first(i)) {
      in_.warn({title.number, cited(title.text) +
                                  " was skipped as a title, since the columns are named on line " +
                                  std::to_string(rows_[i].number)});
    }
    return i + 1;
  }

  bool has_known_names(std::size_t i) {
    if (!split(i)) return false;
    const column_names names(fields_);
    if (has_asked_names(names, options_) && names.size() > 1) return true;
    const auto ends = usual_ends(names);
    return ends && (options_.header || !names_vertices(i, *ends));
  }

  /// A title fills one cell, or lacks the tabs of the rows below.
  bool is_title(std::size_t i) {
    const bool tabs_below = split(rows_.size() - 1) && !fields_.split_at_spaces();
    if (!split(i)) return true;
    std::size_t filled = 0;
    for (std::size_t k = 0; k < fields_.size(); ++k) filled += fields_[k].empty() ? 0U : 1U;
    return filled < 2 || (tabs_below && fields_.split_at_spaces() && !is_number(fields_[0]));
  }

  /// A flow network may really have an edge from "source" to "target".
  bool names_vertices(std::size_t candidate, column_pair ends) const {
    row other;
    return std::ranges::any_of(rows_.subspan(candidate), [&](const file_head::line& line) {
      if (line.text == rows_[candidate].text || other.split(line.raw, separator_)) return false;
      const auto appears = [&](std::string_view name) {
        return !name.empty() && (other[from_] == name || other[to_] == name);
      };
      return appears(fields_[ends.first]) || appears(fields_[ends.second]);
    });
  }

  bool is_words(std::size_t i) {
    return i + 1 < rows_.size() && split(i) && fields_.size() > 1 && !is_number(fields_[from_]) &&
           !is_number(fields_[to_]) && !names_vertices(i, {from_, to_});
  }

  template <class Test>
  bool holds_below(std::size_t header, Test test) {
    for (std::size_t i = header + 1; split(i); ++i) {
      if (rows_[i].text != rows_[header].text && fields_.size() > 1 && !test()) return false;
    }
    return true;
  }

  bool is_above_numbers(std::size_t i) {
    return holds_below(i, [&] { return is_number(fields_[from_]) && is_number(fields_[to_]); });
  }

  bool is_above_weights(std::size_t i) {
    const std::size_t column = std::max(from_, to_) + 1;
    return split(i) && !fields_[column].empty() && !is_numeral(fields_[column]) &&
           holds_below(i, [&] { return is_numeral(fields_[column]); });
  }

  /// Some column has a word here, and below it only what starts with a digit, as ids and dates do.
  bool is_above_figures(std::size_t i) {
    constexpr std::size_t least_rows = 3;  // Fewer may agree by chance.
    if (rows_.size() <= i + least_rows || !split(i)) return false;
    const column_names names(fields_);
    for (std::size_t column = 0; column < std::min(names.size(), most_examined_columns); ++column) {
      const std::string_view name = names[column];
      if (name.empty() || is_numeral(name) || std::ranges::any_of(name, is_digit)) continue;
      const auto is_figure = [&] {
        return !fields_[column].empty() && is_digit(fields_[column][0]);
      };
      if (holds_below(i, is_figure)) return true;
    }
    return false;
  }

  /// What programs write and no edge looks like: a rule below, or no name for the rows' numbers.
  bool is_marked_as_header(std::size_t i) {
    if (i + 1 >= rows_.size()) return false;
    if (is_rule(rows_[i + 1].text) || omits_row_numbers(rows_.subspan(i), separator_)) return true;
    if (from_ != 0 || !split(i) || !fields_[0].empty() || fields_[1].empty() ||
        fields_[2].empty()) {
      return false;
    }
    // pandas numbers the columns that have no names.
    const bool are_names = (!is_number(fields_[1]) && !is_number(fields_[2])) ||
                           (fields_[1] == "0" && fields_[2] == "1");
    return are_names && holds_below(i, [&] { return to_integer(fields_[0]).has_value(); });
  }

  /// An empty corner, and then a name for each row below, in the same order.
  bool is_above_its_own_names(std::size_t i) {
    if (!split(i) || fields_.size() < 4 || !fields_[0].empty()) return false;
    const column_names names(fields_);
    std::size_t column = 0;
    return rows_.size() > i + 3 && holds_below(i, [&] { return fields_[0] == names[++column]; });
  }

  /// "node1 node2" or "geneA geneB", above names that are not like them.
  bool is_numbered_pair(std::size_t i) {
    if (!split(i) || fields_[from_].size() < 3) return false;
    const std::string first = lower_case(fields_[from_]);
    const std::string second = lower_case(fields_[to_]);
    const std::string stem = first.substr(0, first.size() - 1);
    const bool pair = (first == stem + '1' && second == stem + '2') ||
                      (first == stem + 'a' && second == stem + 'b');
    return pair && stem.find_first_of("0123456789") == std::string::npos &&
           std::ranges::none_of(rows_.subspan(i + 1), [&](const file_head::line& line) {
             return lower_case(line.text).find(stem) != std::string::npos;
           });
  }

  reading& in_;
  const load_options& options_;
  sampled_rows rows_;
  char separator_;
  std::size_t from_;
  std::size_t to_;
  row fields_;
};

}  // namespace

std::size_t count_header_rows(reading& in, sampled_rows rows, char separator) {
  return header_search(in, rows, separator).run();
}

}  // namespace lockstep::graph::readers
