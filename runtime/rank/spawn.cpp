#include <atomic>

#include <lockstep/error.hpp>
#include <lockstep/spawn.hpp>

#include "rank/team.hpp"

namespace lockstep {

struct spawned::fate {
  std::exception_ptr failure;
  std::atomic<bool> has_ended = false;
  detail::sleepers asleep;
};

bool spawned::has_ended() const noexcept { return fate_->has_ended; }

std::exception_ptr spawned::wait() const {
  if (detail::this_thread.in_task && !has_ended()) {
    throw error("a task waited for a spawned member, but tasks must not wait");
  }
  fate_->asleep.sleep([this] { return has_ended(); }, detail::never);
  return fate_->failure;
}

spawned detail::rank_access::spawn(rank& parent, std::function<void()> body, spawn_on where) {
  if (this_thread.in_task) {
    throw error("a member cannot be spawned inside a loop or task; do so from the rank's own body");
  }
  if (!is_body_of(parent.id())) refuse_caller(parent.id());
  team& players = parent.place().players();
  const auto fate = std::make_shared<spawned::fate>();
  auto live = [fate, body = std::move(body)]() mutable {
    try {
      // What the body holds is destroyed here, so the member has left before anyone hears of it.
      std::exchange(body, nullptr)();
    } catch (...) {
      fate->failure = std::current_exception();
    }
    fate->has_ended = true;
    fate->asleep.wake_all();
  };
  if (where == spawn_on::fiber) {
    players.spawn_fiber(parent.id(), std::move(live));
  } else {
    players.spawn_thread(parent.id(), std::move(live));
  }
  return spawned(fate);
}

}  // namespace lockstep
