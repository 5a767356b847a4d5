#include <lockstep/train/load.hpp>

#include "draws.hpp"

namespace lockstep::train {
namespace {

/// Moves the chosen rows out, and closes the gaps.
template <class T>
std::vector<T> extract_rows(std::vector<T>& all, const std::vector<bool>& chosen) {
  const std::size_t width = chosen.empty() ? 0 : all.size() / chosen.size();
  std::vector<T> taken;
  std::size_t kept = 0;
  for (std::size_t row = 0; row < chosen.size(); ++row) {
    const std::span<const T> cells = std::span(all).subspan(row * width, width);
    if (chosen[row]) {
      taken.insert(taken.end(), cells.begin(), cells.end());
    } else {
      for (const T cell : cells) all[kept++] = cell;
    }
  }
  all.resize(kept);
  return taken;
}

}  // namespace

// Knuth's selection sampling: each row is taken with the chance that is left for it.
dataset hold_out(dataset& data, double share, std::uint64_t seed) {
  if (!(share >= 0) || share >= 1) throw error("the share held out must be at least 0 and below 1");
  check(data);
  const std::size_t rows = data.rows();
  auto wanted = static_cast<std::size_t>(share * static_cast<double>(rows));
  detail::random_stream random(seed, detail::draw::hold_out);
  std::vector<bool> chosen(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    chosen[row] = random.bits() % (rows - row) < wanted;
    if (chosen[row]) --wanted;
  }
  return {.features = data.features,
          .inputs = extract_rows(data.inputs, chosen),
          .labels = extract_rows(data.labels, chosen),
          .targets = extract_rows(data.targets, chosen),
          .outputs = data.outputs,
          .feature_names = data.feature_names,
          .classes = data.classes,
          .answer_names = data.answer_names,
          .same_units = data.same_units};
}

}  // namespace lockstep::train
