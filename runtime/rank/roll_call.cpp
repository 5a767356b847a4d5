#include "rank/roll_call.hpp"

#include <algorithm>
#include <utility>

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
  std::uint64_t total = 0;
  for (const entry& each : entries_) total += each.record.calls() + (each.has_ended ? 1 : 0);
  return total;
}

std::optional<stall> roll_call::diagnose() const {
  const rank_record& foremost = std::ranges::max_element(entries_, {}, [](const entry& e) {
                                  return e.record.calls();
                                })->record;
  const bool is_ending =
      std::ranges::any_of(entries_, [](const entry& each) { return each.has_ended.load(); });

  stall found;
  for (std::size_t id = 0; id < size(); ++id) {
    const entry& each = entries_[id];
    if (is_ending ? !each.has_ended : each.record.calls() < foremost.calls()) {
      found.missing.push_back(id);
    }
  }
  if (found.missing.empty()) return std::nullopt;  // all are computing, and nobody waits

  found.message = "in superstep " + std::to_string(foremost.superstep()) + ", " +
                  name_indexes("rank", found.missing) +
                  (is_ending ? " had not unwound after another's failure"
                             : " had not arrived; " + describe_call(foremost.calls()));
  return found;
}

}  // namespace lockstep::detail
