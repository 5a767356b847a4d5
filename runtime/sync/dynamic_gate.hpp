// The word at which a dynamic barrier's arrivals meet:
//
//   63     26 25     4    3      2       1       0
//   [ phase  ][  fill  ][odd][held][changed][broken]
//
// Above the flags is one number, which falls short of the next phase by what is still owed. Each
// arrival adds its step. With nothing to do between phases, the steps add up to exactly a full
// fill, so the last arrival itself carries and a crossing is one atomic add per member.
//
// While the gate is `held`, that carry does not begin a phase. `odd` is the next phase's lowest
// bit, which tells readers what is owed even across a carry or a borrow. Whoever pays the last of
// it closes the phase, and opens the next by compare-and-swap. That fails once `changed` is raised,
// which sends the closer to the barrier's mutex. So raising it under the mutex pins the phase.
//
// Every change is seq_cst, so whoever sees a phase has seen all that was done in the one before.
#pragma once

#include <atomic>
#include <cstdint>

#include <lockstep/detail/wait.hpp>

namespace lockstep::detail {

class dynamic_gate {
 public:
  static constexpr std::uint32_t full = std::uint32_t{1} << 22;

  /// One reading of the word.
  struct state {
    std::uint64_t word;

    bool is_held() const noexcept { return (word & held_bit) != 0; }
    bool is_changed() const noexcept { return (word & changed_bit) != 0; }
    bool is_broken() const noexcept { return (word & broken_bit) != 0; }

    /// For a gate that is not held: whether the phase has had no arrival.
    bool is_fresh() const noexcept { return word / unit % full == 0; }

    /// For a held gate: the sum of the steps that are still to come.
    std::uint32_t owed() const noexcept {
      const std::uint64_t next = (word & odd_bit) != 0 ? full : 0;
      return static_cast<std::uint32_t>((next - word / unit) % (std::uint64_t{2} * full));
    }
  };

  explicit dynamic_gate(std::uint64_t phase) noexcept
      : anchor_(phase), word_(held(phase, 0, false).word) {}

  /// The start of a phase whose steps add up to `full`.
  static state unheld(std::uint64_t phase) noexcept { return {phase * one_phase}; }

  /// The start of a phase that needs closing.
  static state held(std::uint64_t phase, std::uint32_t owed, bool is_changed) noexcept {
    return {((phase + 1) * one_phase - owed * unit) | hold(phase) | (is_changed ? changed_bit : 0)};
  }

  state read() const noexcept { return {word_.load()}; }

  /// The word has room for the phase's low 38 bits. The rest are those of a phase near to it.
  std::uint64_t phase_of(state seen) const noexcept {
    const std::uint64_t low =
        seen.is_held() ? seen.word + seen.owed() * unit - one_phase : seen.word;
    const std::uint64_t near = anchor_.load();
    const auto ahead = static_cast<std::int64_t>(low - near * one_phase) >> phase_shift;
    return near + static_cast<std::uint64_t>(ahead);
  }

  /// Call for each phase that begins by a carry.
  void note_start(std::uint64_t phase) noexcept {
    if (phase % phases_per_anchor == 0) anchor_.store(phase);
  }

  /// These two return the word as they left it.
  state pay(std::uint32_t step) noexcept { return {word_.fetch_add(step * unit) + step * unit}; }

  state mark_changed() noexcept {
    state seen = read();
    while (!seen.is_changed()) {
      const std::uint64_t marked =
          seen.word | changed_bit | (seen.is_held() ? 0 : hold(seen.word / one_phase));
      if (word_.compare_exchange_weak(seen.word, marked)) return {marked};
    }
    return seen;
  }

  /// These two are for a gate that is marked as changed.
  void mark_broken() noexcept { word_.fetch_or(broken_bit); }

  /// Adds one to what is owed if the word is still as `seen`, and otherwise updates `seen`.
  bool try_owe_more(state& seen) noexcept {
    return word_.compare_exchange_weak(seen.word, seen.word - unit);
  }

  /// Begins `phase` with the word `start`, if the word is still as `seen`.
  bool try_open(state seen, std::uint64_t phase, state start) noexcept {
    note_start(phase);
    return word_.compare_exchange_strong(seen.word, start.word);
  }

 private:
  static constexpr std::uint64_t broken_bit = 1;
  static constexpr std::uint64_t changed_bit = 2;
  static constexpr std::uint64_t held_bit = 4;
  static constexpr std::uint64_t odd_bit = 8;
  static constexpr std::uint64_t unit = 16;
  static constexpr int phase_shift = 26;
  static constexpr std::uint64_t one_phase = std::uint64_t{1} << phase_shift;
  static constexpr std::uint64_t phases_per_anchor = std::uint64_t{1} << 32;
  static_assert(one_phase == full * unit);

  static std::uint64_t hold(std::uint64_t phase) noexcept {
    return held_bit | (phase % 2 == 0 ? odd_bit : 0);
  }

  std::atomic<std::uint64_t> anchor_;
  alignas(line_pair) std::atomic<std::uint64_t> word_;
};

}  // namespace lockstep::detail
