#pragma once

#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <utility>

#include <lockstep/rank.hpp>

namespace lockstep {

enum class spawn_on {
  fiber,   ///< Beside the spawning rank, on its worker. It runs when that rank waits.
  thread,  ///< On a thread of its own, for work that blocks.
};

/// A handle to a spawned member. Dropping it neither stops the member nor waits for it.
class spawned {
 public:
  // There are no moves, so that no handle is ever empty.
  spawned(const spawned&) = default;
  spawned& operator=(const spawned&) = default;

  bool has_ended() const noexcept;

  /// Waits for the member to end, and returns its exception, or null if its body returned. Any rank
  /// or thread may call it, during the run or afterwards. Like a barrier's wait, it throws if the
  /// caller's run fails first.
  std::exception_ptr wait() const;

 private:
  friend detail::rank_access;
  struct fate;
  explicit spawned(std::shared_ptr<fate> shared) noexcept : fate_(std::move(shared)) {}

  std::shared_ptr<fate> fate_;
};

namespace detail {
struct rank_access {
  static spawned spawn(rank& parent, std::function<void()> body, spawn_on where);
};
}  // namespace detail

/// Adds a participant to a running job: calls `body(member)`, and then destroys `member`, which is
/// usually what `dynamic_barrier::join` returned. As the join has happened already, its first phase
/// does not depend on when the body starts.
///
/// It is not a rank and takes no part in their collectives. If it throws it fails alone, leaving
/// the barrier, and only `spawned::wait` tells of it. If the run fails, its waits throw. `run`
/// returns only after it has ended. Call this from the rank's own body.
template <std::movable Member, std::invocable<Member&> Body>
spawned spawn(rank& parent, Member member, Body body, spawn_on where = spawn_on::fiber) {
  // Shared only because std::function must be able to copy what it holds.
  auto held = std::make_shared<std::pair<Member, Body>>(std::move(member), std::move(body));
  return detail::rank_access::spawn(
      parent, [held = std::move(held)] { held->second(held->first); }, where);
}

}  // namespace lockstep
