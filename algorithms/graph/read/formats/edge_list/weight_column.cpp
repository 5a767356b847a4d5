// Which column holds the weights. Without a header it is the one after the ends. With one, it is
// the column called "weight", or else the only one of numbers that are not times or keys.

#include <algorithm>

#include "../../fields.hpp"
#include "columns.hpp"

namespace lockstep::graph::readers {
namespace {

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool names_a_measure(std::string_view name) {
  return is_any_of(column_word(name), {"w", "value", "cost", "distance", "dist", "length",
                                       "strength", "count", "capacity", "score", "rating"});
}

bool names_a_time_or_key(std::string_view name) {
  const std::string word = column_word(name);
  return name.starts_with("Unnamed") || word.starts_with("date") || word.ends_with("date") ||
         word.ends_with("stamp") ||
         is_any_of(word, {"", "edge", "key", "index", "label", "type", "time", "timeset", "year",
                          "ts", "unixts"});
}

class weight_search {
 public:
  weight_search(reading& in, const column_names& names, sampled_rows edges, row_layout& layout)
      : in_(in), names_(names), layout_(layout), first_line_(edges.front().number) {
    row fields;
    for (const file_head::line& line : edges) {
      if (line.text == layout.header || fields.split(line.raw, layout.separator)) continue;
      if (fields.remark().starts_with('{')) dictionaries_.push_back(fields.remark());
      cells_.resize(std::min(most_columns, std::max(cells_.size(), fields.size())));
      for (std::size_t i = 0; i < cells_.size(); ++i) {
        if (!fields[i].empty()) cells_[i].emplace_back(without_padding(fields[i]));
      }
    }
  }

  void run() {
    const std::optional<std::string>& choice = in_.options().weight_column;
    const std::string key = choice.value_or("weight");
    const auto has_key = [&](std::string_view text) { return !attribute_in(text, key).empty(); };
    if (std::ranges::any_of(dictionaries_, has_key)) {
      layout_.weight_key = key;
      return in_.found_weights();
    }
    if (choice) {
      const std::size_t columns = std::max({cells_.size(), names_.size(), layout_.columns});
      const std::size_t column = chosen_column(names_, columns, *choice, "--weight-column");
      if (is_end(column)) throw load_error("--weight-column names an end of the edges", 0);
      return take(column);
    }
    names_.size() > 0 ? search_by_name() : take_next_column();
  }

 private:
  // Past these, a column is found only by being asked for.
  static constexpr std::size_t most_columns = 256;

  bool is_end(std::size_t column) const {
    return column == layout_.from_column || column == layout_.to_column;
  }

  std::span<const std::string> cells(std::size_t column) const {
    return column < cells_.size() ? cells_[column] : std::span<const std::string>();
  }

  bool holds_numbers(std::size_t column) const {
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells(column), is_numeral));
    return numbers > 0 && 2 * numbers >= cells(column).size();
  }

  /// Seconds since 1970, from 1995 to 2039.
  bool holds_times(std::size_t column) const {
    return std::ranges::all_of(cells(column), [](const std::string& cell) {
      const std::uint64_t seconds = to_integer(cell).value_or(0);
      return seconds > 800'000'000 && seconds < 2'200'000'000;
    });
  }

  void take_next_column() {
    const std::size_t column = std::max(layout_.from_column, layout_.to_column) + 1;
    if (cells(column).empty()) return in_.found_no_weights();
    const std::string number = std::to_string(column + 1);
    if (!holds_numbers(column)) {
      return in_.found_unusable_weights(
          {first_line_, "column " + number + " holds text such as " + cited(cells(column).front()) +
                            "; pass --weight-column if another holds them"});
    }
    if (holds_times(column)) {
      return in_.found_unusable_weights(
          {first_line_, "column " + number +
                            " looks like times; if it holds weights, pass --weight-column " +
                            number});
    }
    take(column);
  }

  void search_by_name() {
    std::vector<std::size_t> called_weight;
    std::vector<std::size_t> measures;
    std::string others;
    for (std::size_t column = 0; column < std::min(names_.size(), cells_.size()); ++column) {
      const bool numbers_the_rows = column == 0 && names_[0].empty();
      if (is_end(column) || numbers_the_rows || cells(column).empty()) continue;
      if (others.size() < 200) others += (others.empty() ? "" : ", ") + cited(names_[column]);
      if (!holds_numbers(column) || names_a_time_or_key(names_[column])) continue;
      const std::string word = column_word(names_[column]);
      if (word == "weight") return take(column);
      (word.find("weight") != std::string::npos ? called_weight : measures).push_back(column);
    }
    if (called_weight.size() == 1) return take(called_weight.front());
    if (others.empty()) return in_.found_no_weights();
    if (measures.size() != 1 || !called_weight.empty()) {
      return in_.found_unusable_weights(
          {layout_.preamble_lines,
           "no one column plainly holds them; pass --weight-column to choose among " + others});
    }
    take(measures.front());
    if (in_.keeps_weights() && !names_a_measure(names_[measures.front()])) {
      in_.warn({layout_.preamble_lines,
                "the weights were taken from " + cited(names_[measures.front()]) +
                    "; pass --weight-column to say which column holds them"});
    }
  }

  void take(std::size_t column) {
    layout_.weight_column = column;
    in_.found_weights();
    layout_.weights.learn_from(cells(column), layout_.separator);
  }

  reading& in_;
  const column_names& names_;
  row_layout& layout_;
  std::uint64_t first_line_;
  std::vector<std::vector<std::string>> cells_;  // by column, without the empty ones
  std::vector<std::string_view> dictionaries_;
};

}  // namespace

void find_weights(reading& in, const column_names& names, sampled_rows edges, row_layout& layout) {
  layout.weights = weight_rules(in.options());
  layout.weights_are_required = in.options().weights == weighting::required;
  weight_search(in, names, edges, layout).run();
  layout.weighted = in.keeps_weights();
}

}  // namespace lockstep::graph::readers
