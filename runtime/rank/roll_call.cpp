#include "rank/roll_call.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <lockstep/detail/chunk_plan.hpp>

#include "collective/terms.hpp"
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

// For each of the `own` ranks, the ledger in which it waits for one of `suspects`, or null.
std::vector<const ledger*> waits_for(const ledgers& all, range own,
                                     const std::vector<bool>& suspects) {
  std::vector<const ledger*> waits_in(suspects.size());
  for (const auto& calls : all) {
    const std::span<const std::size_t> ranks = calls->ids_in_run();
    std::uint64_t fewest = UINT64_MAX;
    for (const std::size_t id : range(0, ranks.size())) {
      if (suspects[ranks[id] - own.start()]) fewest = std::min(fewest, (*calls)[id].calls());
    }
    for (const std::size_t id : range(0, ranks.size())) {
      if (calls->needed_by(id) > fewest) waits_in[ranks[id] - own.start()] = calls.get();
    }
  }
  return waits_in;
}

std::uint64_t key_of(const ledger& calls, bool is_asynchronous) noexcept {
  return is_asynchronous ? mix(calls.ranks().key, 0) : calls.ranks().key;
}

}  // namespace

roll_call::roll_call(const pool& host, std::size_t total, range own, std::size_t workers)
    : host_(host),
      own_(own),
      world_(std::make_shared<ledger>(roster{{range::iterator(0), range::iterator(total)}, own},
                                      ledger::series::blocking)),
      fates_(own.size()),
      workers_(workers) {}

range roll_call::ranks_on(std::size_t worker) const noexcept {
  const range part = even_part(own_.size(), workers_.size(), worker);
  return {own_.start() + part.start(), own_.start() + part.stop()};
}

std::shared_ptr<ledger> roll_call::open_ledger(roster ranks, ledger::series calls) {
  auto opened = std::make_shared<ledger>(std::move(ranks), calls);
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
  for (const std::size_t id : range(0, own_.size()))
    latest = std::max(latest, (*world_)[id].superstep());
  return latest;
}

std::string roll_call::describe_group(const ledger& calls) const {
  if (&calls == world_.get() || (calls.is_asynchronous() && calls.members().size() == total()))
    return {};
  return " in the group of " + name_indexes("rank", calls.members());
}

std::string roll_call::describe_place(const ledger& calls, std::size_t witness) const {
  return describe_group(calls) + " in superstep " +
         std::to_string((*world_)[calls.ids_in_run()[witness] - own_.start()].superstep());
}

std::string roll_call::describe_waits(const ledgers& all,
                                      const std::vector<const ledger*>& waits_in) const {
  constexpr std::size_t long_enough = 2000;
  std::string text;
  for (const auto& calls : all) {
    const std::string waiters = calls->list([&](std::size_t id) -> std::string {
      if (waits_in[calls->ids_in_run()[id] - own_.start()] != calls.get()) return {};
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
  std::vector<bool> suspects(own_.size(), true);
  std::vector<const ledger*> waits_in;
  for (bool has_shrunk = true; has_shrunk;) {
    waits_in = waits_for(all, own_, suspects);
    has_shrunk = false;
    for (const std::size_t id : range(0, own_.size())) {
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

std::string roll_call::testify(function_ref<void(std::vector<standing>&)> pool_with_others) const {
  const ledgers all = live_ledgers();
  const std::uint64_t before = total_of(all);
  std::vector<standing> standings;
  for (const auto& calls : all) {
    if (!calls->ranks().spans_processes()) continue;
    std::uint64_t fewest = UINT64_MAX;
    for (const std::size_t id : range(0, calls->size()))
      fewest = std::min(fewest, (*calls)[id].calls());
    standings.push_back({key_of(*calls, calls->is_asynchronous()), fewest});
    if (!calls->is_asynchronous() && !calls->has_twin)
      standings.push_back({key_of(*calls, true), 0});
  }
  pool_with_others(standings);

  std::vector<const ledger*> waits_in = waits_for(all, own_, std::vector<bool>(own_.size(), true));
  for (const auto& calls : all) {
    if (!calls->ranks().spans_processes()) continue;
    const std::uint64_t fewest =
        std::ranges::find(standings, key_of(*calls, calls->is_asynchronous()), &standing::key)
            ->fewest_calls;
    for (const std::size_t id : range(0, calls->size())) {
      if (calls->needed_by(id) > fewest)
        waits_in[calls->ids_in_run()[id] - own_.start()] = calls.get();
    }
  }
  if (std::ranges::count(waits_in, nullptr) > 0 || total_of(all) != before) return {};
  return describe_waits(all, waits_in);
}

std::uint64_t roll_call::progress() const noexcept {
  std::uint64_t total = host_.beats() + total_of(live_ledgers()) + others_.switches;
  for (const fate& each : fates_) total += each.has_ended ? 1U : 0U;
  for (const fiber_activity& each : workers_) {
    total += each.switches - each.naps;
  }
  return total;
}

// Ranks that cannot run, because another fiber holds their worker, are not to blame.
std::string roll_call::blame_workers(const std::vector<bool>& is_behind,
                                     const std::vector<bool>& is_at_gateway,
                                     std::vector<std::size_t>& missing) const {
  std::string culprits;
  for (std::size_t worker = 0; worker < workers_.size(); ++worker) {
    const range ranks = ranks_on(worker);
    const std::size_t running = workers_[worker].label;
    const bool is_rank = running < total();
    if (running == fiber_activity::idle ||
        (is_rank && (ranks.size() == 1 || is_at_gateway[running - own_.start()]))) {
      std::ranges::copy_if(ranks, std::back_inserter(missing),
                           [&](std::size_t id) { return is_behind[id - own_.start()]; });
      continue;
    }
    if (is_rank) missing.push_back(running);
    culprits += std::string(is_rank ? "; rank " : "; a member spawned by rank ") +
                std::to_string(running % total()) + " is holding up the other fibers of worker " +
                std::to_string(worker);
  }
  return culprits;
}

std::optional<stall> roll_call::diagnose() const {
  const ledgers all = live_ledgers();
  std::vector<const ledger*> waits_in = waits_for(all, own_, std::vector<bool>(own_.size(), true));
  std::vector<bool> is_at_gateway(own_.size());
  stall found;
  std::string elsewhere;
  for (const auto& calls : all) {
    const ledger::absence absent = calls->absent();
    if (absent.call == 0) continue;
    for (const std::size_t id : range(0, calls->size())) {
      if (calls->needed_by(id) < absent.call) continue;
      const std::size_t at = calls->ids_in_run()[id] - own_.start();
      waits_in[at] = calls.get();
      is_at_gateway[at] = !calls->is_asynchronous();
    }
    found.missing.insert(found.missing.end(), absent.ranks.begin(), absent.ranks.end());
    elsewhere += "; waiting for " + absent.processes;
  }

  const bool is_ending =
      std::ranges::any_of(fates_, [](const fate& each) { return each.has_ended.load(); });
  const std::string waits = is_ending ? "" : describe_waits(all, waits_in);
  std::vector<bool> is_behind(own_.size());
  std::vector<std::size_t> parents;
  for (const std::size_t at : range(0, own_.size())) {
    is_behind[at] = is_ending ? !fates_[at].has_ended : !waits.empty() && waits_in[at] == nullptr;
    if (fates_[at].live_members > 0) parents.push_back(own_.start() + at);
  }
  std::string culprits = blame_workers(is_behind, is_at_gateway, found.missing);
  if (found.missing.empty() && culprits.empty() && !is_ending) {
    std::ranges::copy(own_, std::back_inserter(found.missing));
  }
  if (culprits.empty() && !parents.empty()) {
    culprits = "; a member spawned by " + name_indexes("rank", parents) + " had not ended";
  }
  std::ranges::sort(found.missing);
  found.missing.erase(std::unique(found.missing.begin(), found.missing.end()), found.missing.end());

  found.message = "in superstep " + std::to_string(latest_superstep());
  if (!found.missing.empty()) {
    found.message += ", " + name_indexes("rank", found.missing) +
                     (is_ending ? " had not ended" : " had not arrived");
  }
  found.message += culprits + elsewhere + (waits.empty() ? "" : "; " + waits);
  return found;
}

}  // namespace lockstep::detail
