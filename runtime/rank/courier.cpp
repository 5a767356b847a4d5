#include "rank/courier.hpp"

#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <pthread.h>

#include <lockstep/error.hpp>

#include "rank/async_queue.hpp"
#include "rank/frontier.hpp"
#include "rank/sentry.hpp"
#include "rank/team.hpp"

namespace lockstep::detail {

/// One call.
class courier::trip final : public sentry, public emissary {
 public:
  trip(courier& self, const gateway& gate, std::uint64_t ticket) noexcept
      : sentry(self.calls_.players_, *self.calls_.starts_, ticket + 1, gate, nullptr),
        emissary(self.calls_.slots_[ticket % async_queue::depth].desks, self.room_, *this),
        self_(self),
        call_(self.calls_.slots_[ticket % async_queue::depth]) {
    ids_in_run = self.calls_.starts_->members();
  }

  // As `station::reach_out`.
  bool reach_out(function_ref<void()> work) override {
    struct tally {
      ~tally() { --at_work; }
      std::atomic<std::size_t>& at_work;
    };
    team& players = self_.calls_.players_;
    const scoped_value as_task(this_thread.in_task, true);
    ++players.couriers_at_work();
    const tally lowered_at_end{players.couriers_at_work()};
    if (players.bell().has_rung()) return false;
    try {
      work();
    } catch (const error&) {  // an operation's, which `serve` would take for news from elsewhere
      players.fail_by_exception(self_.calls_.rank_of(call_.opener));
      throw;
    }
    return true;
  }

  std::chrono::nanoseconds look(const transport& waiting,
                                std::chrono::nanoseconds waited) override {
    if (self_.is_dismissed_)
      throw error(describe_call() + ", which had not finished when the run ended");
    return sentry::look(waiting, waited);
  }

  std::string describe_call() const override {
    const ledger& starts = *self_.calls_.starts_;
    return starts.list([this](std::size_t seat) { return async_queue::deed_of(call_, seat); }) +
           self_.calls_.players_.ranks().describe_place(starts, call_.opener);
  }

 private:
  courier& self_;
  const async_queue::slot& call_;
};

courier::courier(async_queue& calls, std::shared_ptr<gateway> group)
    : calls_(calls), group_(std::move(group)) {
  try {
    thread_ = std::thread([this] { calls_.players_.host().beside_workers([this] { serve(); }); });
  } catch (const std::system_error& refusal) {
    throw error("cannot start a thread for asynchronous collectives (" + refusal.code().message() +
                "); raise the limit on threads");
  }
}

courier::~courier() {
  is_dismissed_ = true;
  asleep_.wake_all();
  thread_.join();
}

void courier::hand_over(std::uint64_t ticket) noexcept {
  handed_over_ = ticket + 1;
  asleep_.wake_all();
}

// It has no core of its own to spin on.
bool courier::await(std::uint64_t ticket) {
  asleep_.sleep_regardless([&] { return handed_over_ > ticket || is_dismissed_; }, never);
  return handed_over_ > ticket && !calls_.players_.bell().has_rung();
}

void courier::open_branch(lookout& watch) {
  const std::vector<std::size_t> all(range::iterator(0), range::iterator(group_->processes()));
  std::vector<std::size_t> starts{0};
  for (const std::size_t process : all) starts.push_back(group_->ranks_of(process).stop());
  branch_ = std::make_unique<gateway>(
      group_->wire().branch(all, static_cast<std::uint64_t>(branch_key::courier),
                            transport::fate::shared, watch),
      std::move(starts));
}

void courier::serve() noexcept {
  pthread_setname_np(pthread_self(), "lockstep-async");
  team& players = calls_.players_;
  std::size_t opener = 0;
  try {
    for (std::uint64_t ticket = 0; await(ticket); ++ticket) {
      if (!branch_) open_branch(trip(*this, *group_, ticket).watch);
      group_.reset();
      async_queue::slot& call = calls_.slots_[ticket % async_queue::depth];
      opener = call.opener;
      if (trip out(*this, *branch_, ticket); !branch_->collect(out, call.entries[opener].agreed))
        return;
      call.done = ticket + 1;
      players.bell().asleep().wake_all();
    }
  } catch (const error& heard) {
    players.fail_by_hearsay(heard);
  } catch (...) {
    players.fail_by_exception(calls_.rank_of(opener));
  }
}

}  // namespace lockstep::detail
