#include "columns.hpp"

#include <algorithm>
#include <array>

#include "../../fields.hpp"

namespace lockstep::graph::readers {

std::optional<column_pair> usual_ends(const column_names& names) {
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
  std::vector<std::string> words(names.size());
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = column_word(names[i]);
  const auto column = [&](std::string_view word) {
    return static_cast<std::size_t>(std::find(words.begin(), words.end(), word) - words.begin());
  };
  for (const auto& [from, to] : usual) {
    if (std::max(column(from), column(to)) < words.size()) return {{column(from), column(to)}};
  }
  return std::nullopt;
}

bool has_asked_names(const column_names& names, const load_options& options) {
  bool asked = false;
  for (const auto* choice : {&options.from_column, &options.to_column, &options.weight_column}) {
    const std::string name = choice->value_or("1");
    if (to_integer(name)) continue;
    if (!names.find(name)) return false;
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

}  // namespace lockstep::graph::readers
