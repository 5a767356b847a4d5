#include "rank/roll_call.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <lockstep/detail/chunk_plan.hpp>

#include "sync/stall_reporter.hpp"

namespace lockstep::detail {
namespace {

std::string describe(const rank_record& record) {
  const collective_call& call = record.call();
  std::string text(call.verb);
  if (!call.type.empty()) text.append(" of ").append(call.type);
  if (!call.operation.empty()) text.append(" with ").append(call.operation);
  if (const call_site site = record.site(); site.file != nullptr) {
    text.append(" at ").append(site.file).append(":").append(std::to_string(site.line));
  }
  if (const collective_call* const newest = record.newest_endpoint();
      newest && &call == &sync_call) {
    // The fingerprint tells apart ranks that differ in an older one, a size or the order.
    text.append(", holding " + std::to_string(record.endpoints()) +
                " mailboxes or arrays (the newest a ")
        .append(newest->verb)
        .append("<")
        .append(newest->type)
        .append(">; fingerprint of their types, sizes and order ")
        .append(std::to_string(record.sync_signature() >> 40) + ")");
  }
  return text;
}

}  // namespace

// "ranks 0-2 called sync at main.cpp:12; rank 3 returned"
std::string roll_call::describe_call(std::uint64_t number) const {
  std::vector<std::pair<std::string, std::vector<std::size_t>>> camps;
  for (std::size_t id = 0; id < size(); ++id) {
    if (entries_[id].record.calls() != number) continue;
    const std::string deed = describe(entries_[id].record);
    auto camp = std::ranges::find(camps, deed, [](const auto& each) { return each.first; });
    if (camp == camps.end()) camp = camps.insert(camp, {deed, {}});
    camp->second.push_back(id);
  }
  std::string text;
  for (const auto& [deed, ids] : camps) {
    text += (text.empty() ? "" : "; ") + name_indexes("rank", ids) + " " + deed;
  }
  return text;
}

std::string roll_call::describe_mismatch(std::size_t witness) const {
  const rank_record& record = entries_[witness].record;
  return "ranks disagree in superstep " + std::to_string(record.superstep()) + ": " +
         describe_call(record.calls());
}

std::uint64_t roll_call::progress() const noexcept {
  std::uint64_t total = host_.beats();
  for (const entry& each : entries_) total += each.record.calls() + (each.has_ended ? 1 : 0);
  for (const fiber_activity& each : workers_)
    total += each.switches.load(std::memory_order_relaxed);
  return total;
}

std::optional<stall> roll_call::diagnose() const {
  const rank_record& foremost = std::ranges::max_element(entries_, {}, [](const entry& e) {
                                  return e.record.calls();
                                })->record;
  const bool is_ending =
      std::ranges::any_of(entries_, [](const entry& each) { return each.has_ended.load(); });
  const auto is_behind = [&](std::size_t id) {
    return is_ending ? !entries_[id].has_ended : entries_[id].record.calls() < foremost.calls();
  };

  // Ranks that cannot run, because another fiber holds their worker, are not to blame.
  stall found;
  std::string hogs;
  for (std::size_t worker = 0; worker < workers_.size(); ++worker) {
    const range own = even_part(size(), workers_.size(), worker);
    const std::size_t running = workers_[worker].label.load(std::memory_order_relaxed);
    if (running == fiber_activity::idle || (running < size() && own.size() == 1)) {
      std::ranges::copy_if(own, std::back_inserter(found.missing), is_behind);
      continue;
    }
    if (running < size()) found.missing.push_back(running);
    hogs += std::string(running < size() ? "; rank " : "; a member spawned by rank ") +
            std::to_string(running % size()) + " is holding up the other fibers of worker " +
            std::to_string(worker);
  }
  if (found.missing.empty() && hogs.empty()) {
    std::ranges::copy(range(0, size()), std::back_inserter(found.missing));
  }

  found.message = "in superstep " + std::to_string(foremost.superstep());
  if (!found.missing.empty()) {
    found.message += ", " + name_indexes("rank", found.missing) +
                     (is_ending ? " had not ended" : " had not arrived");
  }
  found.message += hogs;
  const auto lags = [&](const entry& each) { return each.record.calls() < foremost.calls(); };
  if (!is_ending && std::ranges::any_of(entries_, lags))
    found.message += "; " + describe_call(foremost.calls());
  return found;
}

}  // namespace lockstep::detail
