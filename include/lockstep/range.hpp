#pragma once

#include <cstddef>
#include <iterator>

namespace lockstep {

/// The indexes from `start()` up to, but not including, `stop()`.
class range {
 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using iterator_concept = std::forward_iterator_tag;
    using value_type = std::size_t;
    using difference_type = std::ptrdiff_t;

    constexpr iterator() = default;
    constexpr explicit iterator(std::size_t index) noexcept : index_(index) {}

    constexpr std::size_t operator*() const noexcept { return index_; }
    constexpr iterator& operator++() noexcept {
      ++index_;
      return *this;
    }
    constexpr iterator operator++(int) noexcept { return iterator(index_++); }
    friend constexpr bool operator==(iterator, iterator) = default;

   private:
    std::size_t index_ = 0;
  };

  constexpr range() = default;
  /// Requires `start <= stop`.
  constexpr range(std::size_t start, std::size_t stop) noexcept : start_(start), stop_(stop) {}

  constexpr std::size_t start() const noexcept { return start_; }
  constexpr std::size_t stop() const noexcept { return stop_; }
  constexpr std::size_t size() const noexcept { return stop_ - start_; }
  constexpr bool empty() const noexcept { return start_ == stop_; }
  constexpr bool contains(std::size_t index) const noexcept {
    return start_ <= index && index < stop_;
  }

  constexpr iterator begin() const noexcept { return iterator(start_); }
  constexpr iterator end() const noexcept { return iterator(stop_); }

  friend constexpr bool operator==(range, range) = default;

 private:
  std::size_t start_ = 0;
  std::size_t stop_ = 0;
};

/// Part `index` of the indexes below `count`, dealt out in order to `parts` takers, as
/// `group::block` deals them. The first parts are longer by one where need be. Requires `index <
/// parts`.
constexpr range even_part(std::size_t count, std::size_t parts, std::size_t index) noexcept {
  const std::size_t size = count / parts;
  const std::size_t longer = count % parts;
  const std::size_t start = index * size + (index < longer ? index : longer);
  return {start, start + size + (index < longer ? 1 : 0)};
}

}  // namespace lockstep
