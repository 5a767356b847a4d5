// The sum of two lists of entries with ascending indexes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

namespace lockstep::detail {

template <class Entry>
class merger {
 public:
  merger(std::span<const Entry> left, std::span<const Entry> right, Entry* out) noexcept
      : left_(left.data()),
        right_(right.data()),
        out_(out),
        left_end_(left.data() + left.size()),
        right_end_(right.data() + right.size()) {}

  /// So many steps can be taken without looking for the end of a list.
  std::ptrdiff_t safe_steps() const noexcept {
    return std::min(left_end_ - left_, right_end_ - right_);
  }

  // Which list has the next index is a coin toss, so this selects rather than branches.
  void step() noexcept {
    const std::size_t a = left_->index;
    const std::size_t b = right_->index;
    const Entry* const next[] = {right_, left_};
    *out_ = *next[a < b];
    if (a == b) out_->value = left_->value + right_->value;
    ++out_;
    left_ += a <= b;
    right_ += b <= a;
  }

  Entry* finish() noexcept {
    while (safe_steps() > 0) step();
    return std::copy(right_, right_end_, std::copy(left_, left_end_, out_));
  }

 private:
  const Entry* left_;
  const Entry* right_;
  Entry* out_;
  const Entry* left_end_;
  const Entry* right_end_;
};

/// `out` has room for both lists. Returns the end of the sum.
///
/// A step must wait for the one before, so three thirds are merged side by side and then closed up.
template <class Entry>
Entry* merge_two(std::span<const Entry> left, std::span<const Entry> right, Entry* out) noexcept {
  constexpr std::size_t worth_dividing = 96;
  if (std::min(left.size(), right.size()) < worth_dividing)
    return merger(left, right, out).finish();

  const auto cut = [&](std::size_t third) {
    const std::size_t at = left.size() * third / 3;
    const auto found = std::ranges::lower_bound(right, left[at].index, {}, &Entry::index);
    return std::pair(at, static_cast<std::size_t>(found - right.begin()));
  };
  const auto [i, j] = cut(1);
  const auto [k, l] = cut(2);
  merger first(left.first(i), right.first(j), out);
  merger second(left.subspan(i, k - i), right.subspan(j, l - j), out + i + j);
  merger third(left.subspan(k), right.subspan(l), out + k + l);
  while (auto steps = std::min({first.safe_steps(), second.safe_steps(), third.safe_steps()})) {
    for (; steps > 0; --steps) {
      first.step();
      second.step();
      third.step();
    }
  }
  const auto close_up = [](Entry* end, Entry* start, Entry* stop) {
    return end == start ? stop : std::copy(start, stop, end);
  };
  Entry* const end = close_up(first.finish(), out + i + j, second.finish());
  return close_up(end, out + k + l, third.finish());
}

}  // namespace lockstep::detail
