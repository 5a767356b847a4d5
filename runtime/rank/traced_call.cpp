// What a trace hears of ranks: one record for each crew and call, from the first of its ranks to
// leave. The last to arrive in a crew is only the last in turn, so the record names the busiest.

#include <exception>
#include <string>
#include <utility>

#include "collective/terms.hpp"
#include "rank/cohort.hpp"
#include "rank/team.hpp"
#include "sync/stall_reporter.hpp"
#include "trace/member_time.hpp"
#include "trace/stint.hpp"

namespace lockstep::detail {
namespace {

std::string_view name_of_call(std::string_view verb) noexcept {
  if (verb == "returned") return "return";
  for (const std::string_view prefix : {"called ", "a "}) {
    if (verb.starts_with(prefix)) verb.remove_prefix(prefix.size());
  }
  return verb;
}

bool is_whole_run(const cohort& ranks) noexcept {
  return ranks.calls.get() == ranks.players.ranks().world().get();
}

}  // namespace

traffic traffic_of(pattern shape, bool is_root, std::size_t in, std::size_t out) noexcept {
  const bool spreads = shape == pattern::broadcast || shape == pattern::scatter;
  if (!has_root(shape)) return {in, out};
  if (is_root) return {in, shape == pattern::broadcast ? 0 : out};
  return spreads ? traffic{0, out} : traffic{in, 0};
}

std::uint32_t cohort::trace_id() noexcept {
  return traced_.id([this] {
    const bool is_world = is_whole_run(*this);
    const std::size_t size = calls->members().size();
    tracing::description about{.kind = tracing::series_kind::ranks,
                               .name = is_world
                                           ? std::to_string(size) + (size == 1 ? " rank" : " ranks")
                                           : "group of " + name_indexes("rank", calls->members()),
                               .runtime = players.runtime_number(),
                               .is_nested = !is_world};
    for (const std::size_t worker : place.seats.workers()) {
      about.parties.push_back(tracing::worker_party(worker));
    }
    return about;
  });
}

void membership::trace_arrival(const collective_call& call, traffic bytes) {
  check_caller();
  const tracing::ticks time = tracing::now();
  const tracing::ticks reading = tracing::stopwatch::read(time);
  const tracing::ticks compute = reading - std::exchange(traced_.reading, reading);
  traced_.call = &call;
  traced_.number = record_->calls();
  traced_.superstep = record_->superstep();

  crew::tally& sums = crew_->traced;
  if (sums.call != traced_.number) sums = {.call = traced_.number};
  sums.arrival = time;
  sums.compute += compute + (is_whole_run(*cohort_) ? tracing::member_time::take() : 0);
  sums.bytes.sent += bytes.sent;
  sums.bytes.received += bytes.received;
  if (compute < sums.longest) return;
  sums.longest = compute;
  sums.busiest = rank_;
}

// A call that was cut short by a failure leaves no record.
void membership::trace_departure() noexcept {
  tracing::ticks time = tracing::now();
  crew::tally& sums = crew_->traced;
  if (sums.call == traced_.number && !traced_.is_abandoned) {
    sums.call = crew::tally::no_call;
    if (is_whole_run(*cohort_)) tracing::member_time::take();  // they ran while it waited
    if (sums.latecomer_arrival != 0) {
      tracing::emit_in_haste({
          .what = tracing::record::deed::arrival,
          .source = cohort_->trace_id(),
          .step = static_cast<std::uint32_t>(traced_.number),
          .label = tracing::intern(name_of_call(traced_.call->verb)),
          .who = {tracing::party::role::process, static_cast<std::uint32_t>(sums.latecomer)},
          .superstep = traced_.superstep,
          .start = sums.latecomer_arrival,
          .stop = sums.latecomer_arrival,
      });
    }
    const bool took_long = tracing::emit({
        .source = cohort_->trace_id(),
        .step = static_cast<std::uint32_t>(traced_.number),
        .label = tracing::intern(name_of_call(traced_.call->verb)),
        .who = tracing::worker_party(cohort_->place.seats.workers()[crew_->index]),
        .rank = static_cast<std::uint32_t>(sums.busiest),
        .superstep = traced_.superstep,
        .start = sums.arrival,
        .stop = time,
        .compute = sums.compute,
        .sent = sums.bytes.sent,
        .received = sums.bytes.received,
    });
    if (took_long) time = tracing::now();
  }
  tracing::stopwatch::resume(traced_.reading, time);
}

}  // namespace lockstep::detail
