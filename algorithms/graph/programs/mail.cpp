// A stable radix sort on the recipient, least digit first. Each pass gives every task the same
// number of items, so it balances however the senders and recipients are skewed.

#include "mail.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>
#include <utility>

#include "tasks.hpp"

namespace lockstep::detail::pregel {
namespace {

// Up to here, comparing all pairs takes less than the passes' tables.
constexpr std::size_t few_items = 32;
// A task's items repay two trips to the workers for each pass.
constexpr std::size_t least_sort_items = 1 << 12;
// Wider digits save passes, until the places being written no longer fit the cache.
constexpr unsigned widest_digit = 11;

template <std::size_t Bytes>
constexpr std::integral_constant<std::size_t, Bytes> fixed_size;

vertex recipient_of(const std::byte* item) {
  vertex to = 0;
  std::memcpy(&to, item, sizeof to);
  return to;
}

/// Calls `visit(item)` for some of the items, which are numbered through all the piles.
template <class Size, class Visit>
void for_each_item(std::span<const mail::pile> piles, range which, Size bytes, Visit visit) {
  std::size_t skip = which.start() * bytes;
  std::size_t left = which.size() * bytes;
  for (mail::pile pile : piles) {
    const std::size_t skipped = std::min(skip, pile.size());
    pile = pile.subspan(skipped, std::min(left, pile.size() - skipped));
    skip -= skipped;
    left -= pile.size();
    for (std::size_t at = 0; at < pile.size(); at += bytes) visit(pile.data() + at);
  }
}

unsigned bits_in(std::size_t number) { return static_cast<unsigned>(std::bit_width(number)); }

}  // namespace

struct mail::digit {
  unsigned shift;
  std::size_t values;

  std::size_t of(const std::byte* item) const { return recipient_of(item) >> shift & (values - 1); }
};

void mail::reserve(runtime& rt, numa_array<std::byte>& store) const {
  const std::size_t bytes = size_ * item_size_;
  if (bytes <= store.size()) return;
  store = {};
  // What is never written takes no memory.
  store = {rt, bytes + bytes / 2 + few_items * item_size_, {.pages = page_placement::on_demand}};
}

std::span<std::byte> mail::refill(runtime& rt, std::size_t count) {
  size_ = count;
  reserve(rt, items_);
  return {items_.data(), count * item_size_};
}

void mail::sort(runtime& rt, std::span<const pile> piles, std::size_t vertex_count) {
  std::size_t bytes = 0;
  for (const pile each : piles) bytes += each.size();
  size_ = bytes / item_size_;
  if (size_ == 0) return;
  if (size_ <= few_items) return sort_few(rt, piles);

  const std::size_t tasks = task_count(size_, least_sort_items, 2 * rt.workers());
  const unsigned key_bits = std::max(1U, bits_in(vertex_count - 1));
  const unsigned widest = std::min(bits_in(size_ / tasks), widest_digit);
  const unsigned passes = (key_bits + widest - 1) / widest;
  const unsigned width = (key_bits + passes - 1) / passes;

  pile sorted;
  for (unsigned shift = 0; shift < key_bits; shift += width) {
    const digit key{.shift = shift, .values = std::size_t{1} << width};
    switch (item_size_) {
      case 8:
        sort_by(rt, key, piles, tasks, fixed_size<8>);
        break;
      case 12:
        sort_by(rt, key, piles, tasks, fixed_size<12>);
        break;
      case 16:
        sort_by(rt, key, piles, tasks, fixed_size<16>);
        break;
      default:
        sort_by(rt, key, piles, tasks, item_size_);
    }
    sorted = items({0, size_});
    piles = {&sorted, 1};
  }
}

void mail::sort_few(runtime& rt, std::span<const pile> piles) {
  std::array<const std::byte*, few_items> item{};
  std::array<vertex, few_items> to{};
  std::size_t count = 0;
  for_each_item(piles, {0, size_}, item_size_, [&](const std::byte* each) {
    item[count] = each;
    to[count++] = recipient_of(each);
  });

  reserve(rt, spare_);
  for (std::size_t i = 0; i < count; ++i) {
    std::size_t place = 0;
    for (std::size_t j = 0; j < i; ++j) place += to[j] <= to[i] ? 1 : 0;
    for (std::size_t j = i + 1; j < count; ++j) place += to[j] < to[i] ? 1 : 0;
    std::memcpy(spare_.data() + place * item_size_, item[i], item_size_);
  }
  std::swap(items_, spare_);
}

template <class Size>
void mail::sort_by(runtime& rt, digit key, std::span<const pile> piles, std::size_t tasks,
                   Size bytes) {
  places_.resize(std::max(places_.size(), tasks * key.values));
  run_tasks(rt, tasks, [&](std::size_t task) {
    std::size_t* const counts = &places_[task * key.values];
    std::fill_n(counts, key.values, 0);
    for_each_item(piles, share_of(size_, task, tasks), bytes,
                  [=](const std::byte* item) { ++counts[key.of(item)]; });
  });

  std::size_t before = 0;
  for (std::size_t value = 0; value < key.values; ++value) {
    for (std::size_t task = 0; task < tasks; ++task) {
      std::size_t& place = places_[task * key.values + value];
      before += std::exchange(place, before);
    }
  }

  reserve(rt, spare_);
  run_tasks(rt, tasks, [&](std::size_t task) {
    std::size_t* const next = &places_[task * key.values];
    std::byte* const out = spare_.data();
    for_each_item(piles, share_of(size_, task, tasks), bytes, [=](const std::byte* item) {
      std::memcpy(out + next[key.of(item)]++ * bytes, item, bytes);
    });
  });
  std::swap(items_, spare_);
}

}  // namespace lockstep::detail::pregel
