// How a `shared_transport` finds out that a wait cannot end, and says why.

#include <lockstep/error.hpp>

#include "cluster/shared_memory/shared_transport.hpp"

namespace lockstep::detail::shm {

void shared_transport::fail(std::string_view cause) noexcept {
  if (base_.self.is_in_child()) return;
  family_->fail(cause);
  // Those asleep in the family's other transports see it at their next look.
  circle_->bell().ring();
  family_->bell().ring();
}

bool shared_transport::has_failed() {
  if (family_->has_failed()) return true;
  const auto dead = base_.self.first_dead();
  if (dead) fail(base_.self.name_of(*dead) + " died, or ended without leaving its process group");
  return dead.has_value();
}

void shared_transport::throw_if_unusable() {
  if (base_.self.is_in_child()) {
    throw error("a process group cannot be used in the child of a fork(); join a new one there");
  }
  if (has_failed()) throw error(family_->cause());
}

// Each sign of trouble is read before the condition is, because a process may arrive and then
// leave, fail or die. A death comes before a departure, which it may have caused.
void shared_transport::await(function_ref<bool()> ready, function_ref<bool(std::size_t)> is_awaited,
                             const transport& waiting, lookout& watch) {
  tenant& self = base_.self;
  const auto look = [&](std::chrono::nanoseconds waited) {
    self.call_roll();
    for (std::size_t member = 0; member < about().size && !has_failed(); ++member) {
      const bool has_left = circle_->port_of(member)->has_left ||
                            self.presence_of(circle_->process_of(member)) == presence::left;
      if (has_left && is_awaited(member)) {
        fail(name_of(member) + " left the group, while " + watch.describe_call());
      }
    }
    if (!has_failed()) return watch.look(waiting, waited);
    if (!ready()) throw error(family_->cause());
    return std::chrono::nanoseconds(0);
  };
  circle_->bell().await(ready, self.crowd(), look);
}

// All the members see the same flags, so all come here, and all choose the same two to quote.
void shared_transport::throw_mismatch() {
  port& own = circle_->own();
  own.call.write(watch_->describe_call());
  own.has_described_call = true;
  circle_->bell().ring();

  std::size_t odd = 1;
  while (flag_of(odd).signature == flag_of(0).signature) ++odd;
  const auto is_awaited = [&](std::size_t member) {
    return (member == 0 || member == odd) && !circle_->port_of(member)->has_described_call;
  };
  await([&] { return !is_awaited(0) && !is_awaited(odd); }, is_awaited, *this, *watch_);

  fail("the processes made different calls: " + circle_->port_of(0)->call.read() + ", but " +
       circle_->port_of(odd)->call.read());
  throw error(family_->cause());
}

std::vector<std::size_t> shared_transport::missing() const {
  const auto is_missing = [&](std::size_t member) {
    if (circle_->is_whole()) return !has_arrived(member);
    if (circle_->port_of(about().id) != nullptr) return circle_->port_of(member) == nullptr;
    return base_.self.presence_of(circle_->process_of(member)) == presence::awaited;
  };
  std::vector<std::size_t> found;
  for (std::size_t member = 0; member < about().size; ++member) {
    if (is_missing(member)) found.push_back(member);
  }
  return found;
}

std::string shared_transport::name_of(std::size_t process) const {
  return base_.self.name_of(circle_->process_of(process));
}

}  // namespace lockstep::detail::shm
