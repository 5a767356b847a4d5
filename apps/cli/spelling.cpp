#include "spelling.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace lockstep::cli {
namespace {

/// The fewest edits that make `typed` a beginning of `name`, whatever the case.
std::size_t edits_to_prefix(std::string_view typed, std::string_view name) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> edits(name.size() + 1);
  std::iota(edits.begin(), edits.end(), 0);
  for (const char letter : typed) {
    std::size_t diagonal = edits[0]++;
    for (std::size_t i = 1; i < edits.size(); ++i) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(name[i - 1]) ? 0 : 1);
      diagonal = edits[i];
      edits[i] = std::min({replaced, edits[i] + 1, edits[i - 1] + 1});
    }
  }
  return std::ranges::min(edits);
}

}  // namespace

std::optional<std::string> likely_meant(std::string_view typed,
                                        std::span<const std::string> names) {
  const auto edits = [&](const std::string& name) { return edits_to_prefix(typed, name); };
  const auto nearest = std::ranges::min_element(names, {}, edits);
  if (nearest == names.end() || typed.empty() || 3 * edits(*nearest) > typed.size()) return {};
  return *nearest;
}

}  // namespace lockstep::cli
