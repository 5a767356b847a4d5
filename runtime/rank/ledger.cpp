#include "rank/ledger.hpp"

#include <algorithm>

#include "collective/terms.hpp"
#include "sync/stall_reporter.hpp"

namespace lockstep::detail {

std::string ledger::list(function_ref<std::string(std::size_t)> deed_of) const {
  constexpr std::size_t most_camps = 16;
  std::vector<std::pair<std::string, std::vector<std::size_t>>> camps;
  bool are_more = false;
  for (std::size_t id = 0; id < size(); ++id) {
    const std::string deed = deed_of(id);
    if (deed.empty()) continue;
    const auto camp = std::ranges::find(camps, deed, [](const auto& each) { return each.first; });
    if (camp != camps.end()) {
      camp->second.push_back(ids_in_run()[id]);
    } else if (camps.size() < most_camps) {
      camps.push_back({deed, {ids_in_run()[id]}});
    } else {
      are_more = true;
    }
  }
  std::string text;
  for (const auto& [deed, ids] : camps) {
    text += (text.empty() ? "" : "; ") + name_indexes("rank", ids) + " " + deed;
  }
  return are_more ? text + "; and more" : text;
}

std::string describe(const rank_record& record) {
  const collective_call& call = record.call();
  std::string text = describe(call, record.site(), record.count(), record.root());
  // Not by address: a program built with hidden visibility has a `sync_call` of its own.
  if (const collective_call* const newest = record.newest_endpoint();
      newest && call.signature == sync_call.signature) {
    const std::size_t extent = record.newest_extent();
    // The fingerprint tells apart ranks that differ in an older one or the order.
    text.append(", holding " + std::to_string(record.endpoints()) +
                " mailboxes or arrays (the newest a ")
        .append(newest->verb)
        .append("<")
        .append(newest->type)
        .append(extent > 0 ? "> of " + std::to_string(extent) : ">")
        .append("; fingerprint of their types, sizes and order ")
        .append(std::to_string(record.sync_signature() >> 40) + ")");
  }
  return text;
}

}  // namespace lockstep::detail
