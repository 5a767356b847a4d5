#include <utility>

#include <lockstep/error.hpp>
#include <lockstep/layout.hpp>

#include "topology/machine.hpp"
#include "topology/placement.hpp"

namespace lockstep {
namespace {

using detail::machine;

// The domain of `workers`, whose paths agree at `depth` and above.
domain grow(const std::vector<const machine::path*>& paths, range workers, std::size_t depth) {
  domain result{.name = {}, .workers = workers, .children = {}};
  const machine::path& first = *paths[workers.start()];
  const machine::path& last = *paths[workers.stop() - 1];
  std::string grouping;
  for (; depth < first.size() && first[depth] == last[depth]; ++depth) {
    if (first[depth].starts_with('~')) {
      grouping = first[depth].substr(1);
    } else {
      result.name += (result.name.empty() ? "" : ", ") + first[depth];
    }
  }
  if (result.name.empty()) result.name = grouping;
  if (depth == first.size()) return result;

  for (std::size_t start = workers.start(); start < workers.stop();) {
    std::size_t stop = start + 1;
    while (stop < workers.stop() && (*paths[stop])[depth] == (*paths[start])[depth]) ++stop;
    result.children.push_back(grow(paths, {start, stop}, depth));
    start = stop;
  }
  return result;
}

}  // namespace

layout::layout(topology machine, std::size_t workers, placement policy)
    : layout(std::move(machine), workers, policy, {}) {}

layout::layout(topology machine, std::size_t workers, placement policy,
               std::span<const unsigned> jobs)
    : machine_(std::move(machine)) {
  if (workers == 0) workers = machine_.default_workers();
  if (workers > max_workers) {
    throw error(std::to_string(workers) + " workers are too many; the limit is " +
                std::to_string(max_workers));
  }
  const auto& model = detail::machine::of(machine_);
  std::vector<const detail::machine::path*> paths;
  for (const std::size_t index : detail::place(model, workers, policy, jobs)) {
    cpus_.push_back(model.cpus[index]);
    paths.push_back(&model.paths[index]);
  }
  tree_ = grow(paths, {0, workers}, 0);
}

}  // namespace lockstep
