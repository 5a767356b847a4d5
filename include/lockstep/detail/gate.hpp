// A barrier in one word:
//
//   63        33 32          1    0
//   [  phase   ][    fill     ][broken]
//
// Every arrival adds a step to the fill, which starts each phase just so low that the last arrival
// brings it to a mark. That arrival closes the phase: it does what must happen in between, and then
// adds the rest, which carries into the phase and so releases the waiters. The mark is halfway, so
// that an arrival too many cannot carry. The phase stands in for the sense bit of a sense-reversing
// barrier.
//
// With nothing to do in between and a power of two of participants, the steps add up to exactly a
// full fill. Then the last arrival itself carries, and a crossing is one atomic add per thread.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

namespace lockstep::detail {

/// Phases wrap. They are only ever compared for equality.
enum class phase : std::uint32_t {};

class gate {
 public:
  static constexpr std::uint32_t max_participants = (std::uint32_t{1} << 31) - 1;

  /// Just short of the wrap, so that every run of some length crosses it.
  static constexpr phase first_phase{max_participants - 20};

  static constexpr phase next(phase now) noexcept {
    return phase{(static_cast<std::uint32_t>(now) + 1) & max_participants};
  }
  static constexpr std::uint32_t phases_before(phase now) noexcept {
    return (static_cast<std::uint32_t>(now) - static_cast<std::uint32_t>(first_phase)) &
           max_participants;
  }

  /// One reading of the word.
  struct state {
    std::uint64_t word;

    detail::phase phase() const noexcept { return static_cast<detail::phase>(word >> phase_shift); }
    bool is_broken() const noexcept { return (word & broken_bit) != 0; }
    std::uint64_t fill() const noexcept { return word & (full - 2); }
  };

  /// How the participants divide the fill. It is constant, and kept apart from the contended word.
  class pace {
   public:
    pace(std::uint32_t participants, bool needs_closing) noexcept {
      if (needs_closing || participants > 256 || !std::has_single_bit(participants)) return;
      step_ = full / participants;
      mark_ = full - hair;
    }

    std::uint64_t arrivals(std::uint32_t count) const noexcept { return step_ * count; }

    /// A drop changes the next phase's start, so it falls a hair short of opening this one.
    std::uint64_t drop() const noexcept { return step_ == hair ? step_ : step_ - hair; }

    /// The fill with which a phase starts.
    std::uint64_t start(std::uint32_t expected) const noexcept {
      return arrivals(expected) == full ? 0 : mark_ - arrivals(expected);
    }

    /// How many more arrivals a fill has room for.
    std::uint64_t awaited(std::uint64_t fill) const noexcept {
      return fill > mark_ ? 0 : (mark_ - fill + step_ / 2) / step_;
    }

   private:
    friend gate;
    std::uint64_t step_ = hair;
    std::uint64_t mark_ = full / 2;
  };

  enum class role : std::uint8_t {
    waiter,   ///< Others are still to come.
    opened,   ///< Its arrival began the next phase.
    closer,   ///< It came last, and must call `open`.
    surplus,  ///< The phase had no room for it.
    refused,  ///< The gate is broken.
  };

  struct arrival {
    gate::role role;
    detail::phase phase;
    std::uint64_t fill;
  };

  gate(const pace& steps, std::uint32_t expected) noexcept
      : word_(std::uint64_t{static_cast<std::uint32_t>(first_phase)} << phase_shift |
              steps.start(expected)) {}

  /// Every change is a seq_cst read-modify-write, so whoever sees the next phase has seen all that
  /// any participant did before it arrived.
  arrival arrive(const pace& steps, std::uint64_t amount) noexcept {
    const state before{word_.fetch_add(amount)};
    const std::uint64_t fill = before.fill() + amount;
    role part = role::waiter;
    if (before.is_broken()) [[unlikely]] {
      part = role::refused;
    } else if (fill == full) {
      part = role::opened;
    } else if (fill + steps.step_ / 2 > steps.mark_) {
      part = fill <= steps.mark_ ? role::closer : role::surplus;
    }
    return {part, before.phase(), fill};
  }

  /// Begins the next phase. Returns false if the gate broke first.
  bool open(const arrival& closer, std::uint64_t next_start) noexcept {
    return !state{word_.fetch_add(full - closer.fill + next_start)}.is_broken();
  }

  state read() const noexcept { return {word_.load()}; }

  /// Breaks the gate if it is still as `seen`, and otherwise updates `seen`.
  bool try_break(state& seen) noexcept {
    return word_.compare_exchange_weak(seen.word, seen.word | broken_bit);
  }

 private:
  static constexpr int phase_shift = 33;
  static constexpr std::uint64_t broken_bit = 1;
  static constexpr std::uint64_t hair = 2;  // the fill's lowest bit
  static constexpr std::uint64_t full = std::uint64_t{1} << phase_shift;

  std::atomic<std::uint64_t> word_;
};

}  // namespace lockstep::detail
