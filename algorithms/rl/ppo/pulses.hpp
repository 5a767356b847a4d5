#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <string>

#include <lockstep/run_options.hpp>

#include "ppo/aligned_vector.hpp"

namespace lockstep::rl::detail {

/// The agents' signs of life. They tell the runtime a slow rollout from a stuck step, and the agent
/// that is stuck from those that only wait for its worker.
class pulses {
 public:
  /// One agent's, which only that agent calls.
  class alignas(line_pair) pulse {
   public:
    pulse(pulses& all, std::size_t agent);
    ~pulse();
    pulse(const pulse&) = delete;
    pulse& operator=(const pulse&) = delete;

    /// It begins a piece of work, or a wait.
    void beat() noexcept { state_.store(2 * ++beats_ + 1, std::memory_order_relaxed); }
    void rest() noexcept { state_.store(2 * beats_, std::memory_order_relaxed); }

   private:
    friend pulses;
    pulses& all_;
    std::size_t agent_;
    std::list<const pulse*>::iterator place_;
    std::uint64_t beats_ = 0;
    /// Odd while it works. Relaxed, as it is only believed when it stands still.
    std::atomic<std::uint64_t> state_ = 0;
  };

  /// For a run that ends before this object does.
  stall_probe probe(const std::string& environment) const;

  /// Changes whenever an agent gets on.
  std::uint64_t progress() const;

 private:
  void explain(stall& found, const std::string& environment) const;

  mutable std::mutex mutex_;
  std::list<const pulse*> living_;
};

}  // namespace lockstep::rl::detail
