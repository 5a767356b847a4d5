#include "ppo/target_trial.hpp"

#include <algorithm>
#include <span>

#include <lockstep/operations.hpp>

#include "random_stream.hpp"

namespace lockstep::rl::detail {

// Most trials end after their first twenty episodes. Without the margin, the first of many trials
// to pass would often be a lucky one.
bool target_trial::is_passed(rank& self, peers* others, const policy& learnt,
                             const std::uint64_t& update) {
  const auto returns_of = [this](range batches) {
    return std::span(returns_).subspan(batches.start() * episodes_in_batch,
                                       batches.size() * episodes_in_batch);
  };
  if (others != nullptr) returns_ = {};  // so that a sum fills in those of the other processes
  self.barrier();
  for (const range wave : {range(0, 2), range(2, failures_.size())}) {
    const range shares = self.block(wave.size());
    for_each_batch(world_, shares, [&](std::size_t share) {
      const std::size_t batch = wave.start() + share;
      random_stream seeds(options_.seed, purpose::target, update, batch);
      try {
        play_batch(world_, learnt, seeds.bits(), returns_of({batch, batch + 1}));
      } catch (...) {
        failures_[batch] = std::current_exception();
      }
    });
    const auto own = std::span(failures_).subspan(wave.start() + shares.start(), shares.size());
    const bool has_failed = std::ranges::count(own, std::exception_ptr()) < std::ssize(own);
    if (self.all_reduce(has_failed ? 1 : 0, max) != 0) return false;
    if (others != nullptr) others->speakers().all_reduce(returns_of(wave), sum);
    self.barrier();

    const auto played = returns_of({0, wave.stop()});
    const double margin = played.size() == episodes ? 2 * standard_error_of(played) : 0;
    if (options_.target_return > mean_of(played) - margin) return false;
  }
  return true;
}

void target_trial::throw_any_failure() const {
  for (const std::exception_ptr& each : failures_) {
    if (each) std::rethrow_exception(each);
  }
}

}  // namespace lockstep::rl::detail
