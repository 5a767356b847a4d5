// The word at which a dynamic barrier's arrivals meet:
//
//   63        24 23        2     1        0
//   [  phase   ][  awaited  ][changed][broken]
//
// Whoever counts `awaited` down to zero closes the phase, and opens the next by compare-and-swap.
// That fails once `changed` is raised, which sends the closer to the barrier's mutex. So raising it
// while holding the mutex also pins the phase.
//
// Every change is seq_cst, so whoever sees a phase has seen all that was done in the one before.
#pragma once

#include <atomic>
#include <cstdint>

namespace lockstep::detail {

class dynamic_gate {
 public:
  /// One reading of the word.
  struct state {
    std::uint64_t word;

    std::uint32_t awaited() const noexcept {
      return static_cast<std::uint32_t>((word & (one_phase - 1)) / one_awaited);
    }
    bool is_changed() const noexcept { return (word & changed_bit) != 0; }
    bool is_broken() const noexcept { return (word & broken_bit) != 0; }
  };

  explicit dynamic_gate(std::uint64_t phase) noexcept : word_(phase * one_phase), anchor_(phase) {}

  state read() const noexcept { return {word_.load()}; }

  /// The word has room for the phase's low 40 bits. The rest are those of a phase near to it.
  std::uint64_t phase_of(state seen) const noexcept {
    const std::uint64_t near = anchor_.load();
    const auto ahead = static_cast<std::int64_t>(seen.word - near * one_phase) >> phase_shift;
    return near + static_cast<std::uint64_t>(ahead);
  }

  /// These three return the word as they left it.
  state count_down() noexcept { return {word_.fetch_sub(one_awaited) - one_awaited}; }
  state mark_changed() noexcept { return {word_.fetch_or(changed_bit) | changed_bit}; }
  state mark_broken() noexcept { return {word_.fetch_or(broken_bit) | broken_bit}; }

  /// Awaits one more if the word is still as `seen`, and otherwise updates `seen`.
  bool try_count_up(state& seen) noexcept {
    return word_.compare_exchange_weak(seen.word, seen.word + one_awaited);
  }

  /// Begins `phase` if the word is still as `seen`.
  bool try_open(state seen, std::uint64_t phase, std::uint32_t awaited,
                bool is_changed = false) noexcept {
    if (phase % phases_per_anchor == 0) anchor_.store(phase);
    return word_.compare_exchange_strong(
        seen.word, phase * one_phase + awaited * one_awaited + (is_changed ? changed_bit : 0));
  }

 private:
  static constexpr std::uint64_t broken_bit = 1;
  static constexpr std::uint64_t changed_bit = 2;
  static constexpr std::uint64_t one_awaited = 4;
  static constexpr int phase_shift = 24;
  static constexpr std::uint64_t one_phase = std::uint64_t{1} << phase_shift;
  static constexpr std::uint64_t phases_per_anchor = std::uint64_t{1} << 32;

  std::atomic<std::uint64_t> word_;
  std::atomic<std::uint64_t> anchor_;
};

}  // namespace lockstep::detail
