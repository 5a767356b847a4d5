#include "cluster/shared_memory/tenant.hpp"

namespace lockstep::detail::shm {

tenant::~tenant() {
  if (is_in_child()) return;
  lobby_->seats[id_].state = presence::left;
  file_->unlock(seat_lock(id_));
}

std::string tenant::name_of(std::size_t process) const {
  std::string name = "process " + std::to_string(process);
  if (is_in_child() || presence_of(process) == presence::awaited) return name;
  return name + " (pid " + std::to_string(lobby_->seats[process].pid) + ")";
}

// A process locks its seat before it says `seated`, and says `left` before it unlocks it.
std::optional<std::size_t> tenant::find_dead(std::size_t seats) const {
  for (std::size_t process = 0; process < seats; ++process) {
    if (presence_of(process) == presence::seated && !file_->is_any_locked(seat_lock(process), 1) &&
        presence_of(process) == presence::seated) {
      return process;
    }
  }
  return std::nullopt;
}

// It costs a system call for each process, so one waiter does it for all. They go by a count,
// because processes in different time namespaces have no clock in common.
void tenant::call_roll() {
  constexpr auto interval = std::chrono::milliseconds(40);
  const deadline now = clock::now();
  if (now < next_roll_call_.load()) return;
  next_roll_call_ = now + interval;

  const std::uint64_t calls = lobby_->roll_calls.load();
  if (roll_calls_seen_.exchange(calls) != calls) return;
  roll_calls_seen_ = ++lobby_->roll_calls;
  if (const auto dead = find_dead(size_)) {
    std::uint32_t nobody = 0;
    lobby_->first_dead.compare_exchange_strong(nobody, static_cast<std::uint32_t>(*dead + 1));
  }
}

}  // namespace lockstep::detail::shm
