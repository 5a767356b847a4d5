#include "rank/roll_call.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <lockstep/detail/chunk_plan.hpp>

#include "rank/add_and_prune.hpp"
#include "sync/stall_reporter.hpp"

namespace lockstep::detail {
namespace {

using ledgers = std::vector<std::shared_ptr<const ledger>>;

// The counts only grow, so if this is the same twice, they stood still in between.
std::uint64_t total_of(const ledgers& all) noexcept {
  std::uint64_t total = 0;
  for (const auto& calls : all) {
    for (const std::size_t id : range(0, calls->size())) {
      total += (*calls)[id].calls() + calls->needed_by(id);
    }
  }
  return total;
}

// For each rank, the ledger in which it waits for one of `suspects`, or null.
std::vector<const ledger*> waits_for(const ledgers& all, const std::vector<bool>& suspects) {
  std::vector<const ledger*> waits_in(suspects.size());
  for (const auto& calls : all) {
    const std::span<const std::size_t> ranks = calls->ids_in_run();
    std::uint64_t fewest = UINT64_MAX;
    for (const std::size_t id : range(0, ranks.size())) {
      if (suspects[ranks[id]]) fewest = std::min(fewest, (*calls)[id].calls());
    }
    for (const std::size_t id : range(0, ranks.size())) {
      if (calls->needed_by(id) > fewest) waits_in[ranks[id]] = calls.get();
    }
  }
  return waits_in;
}

}  // namespace

roll_call::roll_call(const pool& host, std::size_t ranks, std::size_t workers)
    : host_(host),
      world_(std::make_shared<ledger>(
          std::vector<std::size_t>(range::iterator(0), range::iterator(ranks)),
          ledger::series::blocking)),
      fates_(ranks),
      workers_(workers) {}

std::shared_ptr<ledger> roll_call::open_ledger(std::vector<std::size_t> ids, ledger::series calls) {
  auto opened = std::make_shared<ledger>(std::move(ids), calls);
  const std::lock_guard lock(mutex_);
  add_and_prune(opened_, opened, [](const auto& each) { return each.expired(); });
  return opened;
}

roll_call::ledgers roll_call::live_ledgers() const {
  ledgers all{world_};
  const std::lock_guard lock(mutex_);
  for (const auto& each : opened_) {
    if (auto live = each.lock()) all.push_back(std::move(live));
  }
  return all;
}

std::uint64_t roll_call::latest_superstep() const noexcept {
  std::uint64_t latest = 0;
  for (const std::size_t id : range(0, size()))
    latest = std::max(latest, (*world_)[id].superstep());
  return latest;
}

std::string roll_call::describe_group(const ledger& calls) const {
  if (&calls == world_.get() || (calls.is_asynchronous() && calls.size() == size())) return {};
  return " in the group of " + name_indexes("rank", calls.ids_in_run());
}

std::string roll_call::describe_place(const ledger& calls, std::size_t witness) const {
  return describe_group(calls) + " in superstep " +
         std::to_string((*world_)[calls.ids_in_run()[witness]].superstep());
}

std::string roll_call::describe_waits(const ledgers& all,
                                      const std::vector<const ledger*>& waits_in) const {
  constexpr std::size_t long_enough = 2000;
  std::string text;
  for (const auto& calls : all) {
    const std::string waiters = calls->list([&](std::size_t id) -> std::string {
      if (waits_in[calls->ids_in_run()[id]] != calls.get()) return {};
      std::string deed = describe((*calls)[id]);
      if (!calls->is_asynchronous()) return deed;
      return "waited for asynchronous call " + std::to_string(calls->needed_by(id)) +
             ", having last " + deed;
    });
    if (waiters.empty()) continue;
    if (text.size() > long_enough) return text + "; and more";
    text += (text.empty() ? "" : "; ") + waiters + describe_group(*calls);
  }
  return text;
}

// A rank that waits for no suspect is no suspect itself. Those that remain wait for each other.
std::optional<std::string> roll_call::find_deadlock() const {
  const ledgers all = live_ledgers();
  const std::uint64_t before = total_of(all);
  std::vector<bool> suspects(size(), true);
  std::vector<const ledger*> waits_in;
  for (bool has_shrunk = true; has_shrunk;) {
    waits_in = waits_for(all, suspects);
    has_shrunk = false;
    for (const std::size_t id : range(0, size())) {
      if (suspects[id] && waits_in[id] == nullptr) {
        suspects[id] = false;
        has_shrunk = true;
      }
    }
  }
  if (std::ranges::count(suspects, true) == 0 || total_of(all) != before) return std::nullopt;
  return "ranks are waiting for each other in superstep " + std::to_string(latest_superstep()) +
         ": " + describe_waits(all, waits_in);
}

std::uint64_t roll_call::progress() const noexcept {
  constexpr auto relaxed = std::memory_order_relaxed;
  std::uint64_t total = host_.beats() + total_of(live_ledgers()) + others_.switches.load(relaxed);
  for (const fate& each : fates_) total += each.has_ended ? 1 : 0;
  for (const fiber_activity& each : workers_) total += each.switches.load(relaxed);
  return total;
}

std::optional<stall> roll_call::diagnose() const {
  const ledgers all = live_ledgers();
  const std::vector<const ledger*> waits_in = waits_for(all, std::vector<bool>(size(), true));
  const bool is_ending =
      std::ranges::any_of(fates_, [](const fate& each) { return each.has_ended.load(); });
  const std::string waits = is_ending ? "" : describe_waits(all, waits_in);
  const auto is_behind = [&](std::size_t id) {
    return is_ending ? !fates_[id].has_ended : !waits.empty() && waits_in[id] == nullptr;
  };

  // Ranks that cannot run, because another fiber holds their worker, are not to blame.
  stall found;
  std::string culprits;
  for (std::size_t worker = 0; worker < workers_.size(); ++worker) {
    const range own = even_part(size(), workers_.size(), worker);
    const std::size_t running = workers_[worker].label.load(std::memory_order_relaxed);
    if (running == fiber_activity::idle || (running < size() && own.size() == 1)) {
      std::ranges::copy_if(own, std::back_inserter(found.missing), is_behind);
      continue;
    }
    if (running < size()) found.missing.push_back(running);
    culprits += std::string(running < size() ? "; rank " : "; a member spawned by rank ") +
                std::to_string(running % size()) + " is holding up the other fibers of worker " +
                std::to_string(worker);
  }
  std::vector<std::size_t> parents;
  std::ranges::copy_if(range(0, size()), std::back_inserter(parents),
                       [&](std::size_t id) { return fates_[id].live_members > 0; });
  if (found.missing.empty() && culprits.empty() && !is_ending) {
    std::ranges::copy(range(0, size()), std::back_inserter(found.missing));
  }
  if (culprits.empty() && !parents.empty()) {
    culprits = "; a member spawned by " + name_indexes("rank", parents) + " had not ended";
  }

  found.message = "in superstep " + std::to_string(latest_superstep());
  if (!found.missing.empty()) {
    found.message += ", " + name_indexes("rank", found.missing) +
                     (is_ending ? " had not ended" : " had not arrived");
  }
  found.message += culprits + (waits.empty() ? "" : "; " + waits);
  return found;
}

}  // namespace lockstep::detail
