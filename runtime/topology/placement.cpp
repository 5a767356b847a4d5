// CPUs are sorted into tiers of equal merit, and the tiers are filled from the best down. The
// policy only orders the CPUs within a tier.

#include "topology/placement.hpp"

#include <algorithm>
#include <compare>
#include <map>

namespace lockstep::detail {
namespace {

using indexes = std::vector<std::size_t>;

struct tier {
  unsigned jobs_on_cpu;
  unsigned threads_on_core;  // other jobs', and ours on the siblings that are filled first
  int kind;
  friend auto operator<=>(const tier&, const tier&) = default;
};

tier tier_of(const machine& model, std::size_t index, std::span<const unsigned> jobs) {
  const auto jobs_on = [&](std::size_t i) { return jobs.empty() ? 0U : jobs[i]; };
  const cpu& self = model.cpus[index];
  const auto is_sibling = [&](std::size_t i) {
    return i < model.cpus.size() && self.core != cpu::none && model.cpus[i].core == self.core;
  };
  unsigned threads = 0;
  for (std::size_t i = index - 1; is_sibling(i); --i) threads += std::max(jobs_on(i), 1U);
  for (std::size_t i = index + 1; is_sibling(i); ++i) threads += jobs_on(i);
  return {jobs_on(index), threads, self.kind};
}

// Takes one CPU from each part at `depth` in turn, having dealt out each part in the same way.
indexes deal(const machine& model, const indexes& cpus, std::size_t depth) {
  if (cpus.size() == 1) return cpus;
  std::vector<indexes> parts;
  for (const std::size_t each : cpus) {
    if (parts.empty() || model.paths[parts.back().back()][depth] != model.paths[each][depth]) {
      parts.emplace_back();
    }
    parts.back().push_back(each);
  }
  for (indexes& part : parts) part = deal(model, part, depth + 1);

  indexes dealt;
  for (std::size_t round = 0; dealt.size() < cpus.size(); ++round) {
    for (const indexes& part : parts) {
      if (round < part.size()) dealt.push_back(part[round]);
    }
  }
  return dealt;
}

}  // namespace

indexes place(const machine& model, std::size_t workers, placement policy,
              std::span<const unsigned> jobs) {
  std::map<tier, indexes> tiers;
  for (std::size_t i = 0; i < model.cpus.size(); ++i) tiers[tier_of(model, i, jobs)].push_back(i);

  indexes best_first;
  for (const auto& [merit, cpus] : tiers) {
    const indexes ordered = policy == placement::spread ? deal(model, cpus, 0) : cpus;
    best_first.insert(best_first.end(), ordered.begin(), ordered.end());
  }

  indexes chosen(workers);
  for (std::size_t i = 0; i < workers; ++i) chosen[i] = best_first[i % best_first.size()];
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace lockstep::detail
