#include "rank/async_queue.hpp"

#include <algorithm>
#include <string>

#include <lockstep/error.hpp>

#include "rank/courier.hpp"
#include "rank/team.hpp"
#include "trace/clock.hpp"

namespace lockstep::detail {

async_queue::async_queue(team& players, const ledger& group, std::size_t crews)
    : players_(players),
      run_(players.lifetime()),
      starts_(players.ranks().open_ledger(group.ranks(), ledger::series::asynchronous)),
      crews_(crews) {
  for (slot& each : slots_) {
    each.entries.resize(group.size());
    each.desks.resize(group.size());
  }
}

async_queue::~async_queue() = default;

void async_queue::go_abroad(std::shared_ptr<gateway> group) {
  players_.enrol(shared_from_this());
  courier_ = std::make_unique<courier>(*this, std::move(group));
}

void async_queue::dismiss_courier() noexcept { courier_.reset(); }

pending async_queue::start(std::size_t id, const request& asked) {
  rank_record& record = (*starts_)[id];
  const std::uint64_t ticket = record.calls();
  if (players_.bell().has_rung() || (ticket >= depth && !await(id, ticket - depth))) {
    players_.abandon(rank_of(id));
    return {};
  }
  slot& call = slots_[ticket % depth];
  call.entries[id] = {admit(asked, starts_->own_members().start() + id, starts_->members().size(),
                            rank_of(id), call.desks[id].own),
                      asked.site, asked.own_count()};
  std::shared_ptr<async_queue> self = shared_from_this();
  station& own = players_.station_of(rank_of(id));
  own.stay_alert();
  if (!courier_) own.follow(self, ticket);
  record.begin(asked.call, asked.site, asked.own_count(), asked.root);
  if (++call.started == starts_->size()) open(id, ticket);
  return {std::move(self), id, ticket};
}

void async_queue::open(std::size_t id, std::uint64_t ticket) {
  slot& call = slots_[ticket % depth];
  try {
    if (!check_agreement(call, id)) return;
    if (station* const helper = players_.progress_station(); helper != nullptr && !courier_) {
      helper->ask_to_follow(shared_from_this(), ticket);
    }
  } catch (...) {
    return players_.fail_by_exception(rank_of(id));
  }
  call.started = 0;
  call.opener = id;
  if (courier_) return courier_->hand_over(ticket);
  call.unfinished = call.pieces = pieces_of(call);
  ready_ = ticket + 1;
  players_.bell().asleep().wake_all();
}

std::string async_queue::deed_of(const slot& call, std::size_t id) {
  const auto& [theirs, site, count] = call.entries[id];
  return "asynchronously " + describe(*theirs.call, site, count, theirs.root) +
         describe_layout(*theirs.call, call.desks[id].own);
}

bool async_queue::check_agreement(const slot& call, std::size_t witness) {
  const terms& agreed = call.entries[witness].agreed;
  const auto differs = [&](const entry& each) { return each.agreed.signature != agreed.signature; };
  if (std::ranges::any_of(call.entries, differs)) {
    players_.fail_by_disagreement(*starts_, witness,
                                  [&](std::size_t id) { return deed_of(call, id); });
    return false;
  }
  if (agreed.is_uneven_exchange() && !courier_) {
    const job work(agreed, call.desks, witness, players_.station_of(rank_of(witness)).room());
    work.check_counts(work.ranks(), starts_->ids_in_run());
  }
  return true;
}

std::size_t async_queue::pieces_of(const slot& call) const noexcept {
  constexpr std::size_t worth_sharing = 4096;
  const terms& agreed = call.entries.front().agreed;
  std::size_t bytes = agreed.bytes();
  if (agreed.shape() == pattern::all_to_all) bytes *= starts_->size();
  if (agreed.is_uneven_exchange()) {
    for (const desk& each : call.desks) bytes += each.own.offsets.back() * agreed.call->bytes;
  }
  const std::size_t pieces =
      std::max(bytes / players_.options().chunk_bytes, std::min(crews_, bytes / worth_sharing));
  return std::clamp<std::size_t>(pieces, 1, (1 << piece_bits) - 1);
}

bool async_queue::advance(station& worker) noexcept {
  std::uint64_t seen = cursor_;
  std::uint64_t ticket = 0;
  std::size_t piece = 0;
  std::size_t pieces = 0;
  do {
    ticket = seen >> piece_bits;
    if (ticket >= ready_) return false;
    piece = seen - (ticket << piece_bits);
    pieces = slots_[ticket % depth].pieces;  // if it is a later call's, the exchange fails
  } while (!cursor_.compare_exchange_weak(
      seen, piece + 1 < pieces ? seen + 1 : (ticket + 1) << piece_bits));

  slot& call = slots_[ticket % depth];
  try {
    const bool has_run = worker.reach_out([&] {
      job(call.entries[call.opener].agreed, call.desks, call.opener, worker.room())
          .run_part(piece, pieces);
    });
    if (has_run && --call.unfinished == 0) {
      call.done = ticket + 1;
      players_.bell().asleep().wake_all();
    }
  } catch (...) {
    players_.fail_by_exception(rank_of(call.opener));
  }
  return true;
}

// Returns false if the run fails first. A rank does pieces itself, because its worker is never idle
// while another fiber keeps yielding.
bool async_queue::await(std::size_t id, std::uint64_t ticket) noexcept {
  if (is_done(ticket)) return true;
  const tracing::interlude waiting;
  alarm& bell = players_.bell();
  const bool is_rank = is_body_of(rank_of(id));
  if (is_rank && ticket >= starts_->needed_by(id)) starts_->await(id, ticket + 1);
  const auto has_news = [&] {
    return is_done(ticket) || bell.has_rung() || (is_rank && has_work());
  };
  while (!is_done(ticket)) {
    if (bell.has_rung()) return false;
    if (is_rank && advance(players_.station_of(rank_of(id)))) continue;
    if (!glance(has_news, players_.crowd()) && !linger(has_news, players_.crowd())) {
      bell.asleep().sleep_regardless(has_news, never);
    }
  }
  return true;
}

void async_queue::check_caller(std::size_t id) const {
  if (run_.expired()) throw error("an asynchronous collective had not finished when its run ended");
  if (!is_body_of(rank_of(id))) refuse_caller(rank_of(id));
}

void async_queue::wait(std::size_t id, std::uint64_t ticket) {
  if (is_done(ticket)) return;
  check_caller(id);
  if (!await(id, ticket)) players_.abandon(rank_of(id));
}

// A rank that polls is not blocked, so the search for deadlocks never finds it.
void async_queue::look_for_leavers(std::size_t witness, std::uint64_t ticket) {
  const deadline now = clock::now();
  deadline due = next_look_;
  if (now < due || !next_look_.compare_exchange_strong(due, now + chores::long_wait / 2)) return;
  const auto has_left = [&](std::size_t id) {
    return players_.ranks().fate_of(rank_of(id)).has_returned && (*starts_)[id].calls() <= ticket;
  };
  if (std::ranges::none_of(range(0, starts_->size()), has_left)) return;
  players_.fail_by_disagreement(*starts_, witness, [&](std::size_t id) -> std::string {
    if (id != witness) return has_left(id) ? "returned" : "";
    const auto& [mine, site, count] = slots_[ticket % depth].entries[id];
    return "asynchronously " + describe(*mine.call, site, count, mine.root);
  });
}

bool async_queue::test(std::size_t id, std::uint64_t ticket) {
  if (is_done(ticket)) return true;
  check_caller(id);
  station& own = players_.station_of(rank_of(id));
  if (!advance(own)) own.fibers().yield();
  if (is_done(ticket)) return true;
  if (ticket >= ready_) look_for_leavers(id, ticket);
  if (!players_.bell().has_rung()) return false;
  players_.abandon(rank_of(id));
  return true;
}

void async_queue::settle(std::size_t id, std::uint64_t ticket) noexcept {
  if (is_done(ticket) || run_.expired() || await(id, ticket)) return;
  if (is_body_of(rank_of(id))) {
    players_.withdraw(rank_of(id));
  } else {
    players_.await_idle_hands();
  }
}

}  // namespace lockstep::detail
