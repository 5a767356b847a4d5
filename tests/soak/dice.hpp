#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "support/bracketing.hpp"

namespace lockstep::soak {

template <class... Parts>
std::uint64_t hash_of(std::uint64_t seed, Parts... parts) {
  ((seed = test::bracket(seed, static_cast<std::uint64_t>(parts))), ...);
  return test::bracket(seed, 0);
}

/// Random choices. Ranks and processes that start from one seed make the same ones.
class dice {
 public:
  explicit dice(std::uint64_t seed) noexcept : seed_(seed) {}

  std::uint64_t next() noexcept { return hash_of(seed_, thrown_++); }
  std::size_t below(std::size_t bound) noexcept { return next() % bound; }
  std::size_t from(std::size_t least, std::size_t most) noexcept {
    return least + below(most - least + 1);
  }
  bool one_in(std::size_t cases) noexcept { return below(cases) == 0; }

  /// From 1 to `most`, with every order of magnitude about as likely.
  std::size_t size_up_to(std::size_t most) noexcept {
    const std::size_t bound = most >> below(std::bit_width(most));
    return from(1, bound);
  }

  template <class T>
  T among(std::initializer_list<T> choices) noexcept {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t thrown_ = 0;
};

}  // namespace lockstep::soak
