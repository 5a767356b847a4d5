#include "columns.hpp"

#include <algorithm>
#include <array>

#include "../../text/words.hpp"

namespace lockstep::graph::readers {

column_names::column_names(const row& fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) names_.push_back(on_one_line(fields[i]));
}

std::string_view column_names::operator[](std::size_t i) const {
  return i < size() ? names_[i] : std::string_view();
}

std::optional<std::size_t> column_names::find(std::string_view name) const {
  auto found = std::ranges::find(names_, name);
  if (found == names_.end()) found = std::ranges::find(names_, lower_case(name), lower_case);
  if (found == names_.end()) return std::nullopt;
  return found - names_.begin();
}

std::optional<column_pair> column_names::usual_ends() const {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 17> usual = {{
      {"source", "target"},
      {"source", "destination"},
      {"source", "dest"},
      {"from", "to"},
      {"src", "dst"},
      {"src", "dest"},
      {"src", "tgt"},
      {"src", "trg"},
      {"src", "target"},
      {"origin", "destination"},
      {"start", "end"},
      {"sender", "recipient"},
      {"sender", "receiver"},
      {"caller", "callee"},
      {"payer", "payee"},
      {"follower", "followee"},
      {"citing", "cited"},
  }};
  std::vector<std::string> words(size());
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = column_word(names_[i]);
  const auto column = [&](std::string_view word) {
    return static_cast<std::size_t>(std::find(words.begin(), words.end(), word) - words.begin());
  };
  for (const auto& [from, to] : usual) {
    if (std::max(column(from), column(to)) < words.size()) return {{column(from), column(to)}};
  }
  return std::nullopt;
}

bool column_names::answer(const load_options& options) const {
  bool asked = false;
  for (const auto* choice : {&options.from_column, &options.to_column, &options.weight_column}) {
    const std::string name = choice->value_or("1");
    if (to_integer(name)) continue;
    if (!find(name)) return false;
    asked = true;
  }
  return asked;
}

std::string column_word(std::string_view name) {
  std::string word = lower_case(name);
  std::erase_if(word,
                [](char c) { return std::string_view(" _-.:").find(c) != std::string::npos; });
  for (const std::string_view noise : {"node", "vertex", "name", "id"}) {
    const std::size_t at = word.find(noise);
    if (at != std::string::npos) word.erase(at, noise.size());
  }
  return word;
}

std::size_t chosen_column(const column_names& names, std::size_t columns, const std::string& choice,
                          std::string_view flag) {
  if (const auto index = to_vertex(choice, columns)) return *index;
  if (const auto index = names.find(choice)) return *index;
  constexpr std::size_t most_listed = 12;
  std::string choices;
  for (std::size_t i = 0; i < std::min(names.size(), most_listed); ++i) {
    choices += cited(names[i]) + ", ";
  }
  throw load_error("there is no column " + cited(choice) + "; give " + std::string(flag) + " " +
                       (choices.empty() ? "" : "one of " + choices + "or ") +
                       "a number from 1 to " + std::to_string(columns),
                   0);
}

}  // namespace lockstep::graph::readers
