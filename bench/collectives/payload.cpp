#include "payload.hpp"

#include <bit>
#include <memory>
#include <type_traits>

#include <lockstep/narrow.hpp>

namespace lockstep::bench {
namespace {

constexpr std::size_t alignment = 128;  // two lines, which some prefetchers fetch together
constexpr std::size_t places = 256;

std::uint32_t salt_of(std::size_t rank, unsigned step) {
  return (2 * step + static_cast<std::uint32_t>(rank)) * 0x85EBCA6BU;
}

// Cheap enough for the loops below to run at the speed of the memory.
template <class Item>
float value_at(std::uint32_t index, std::uint32_t salt) {
  constexpr int bits = std::is_same_v<Item, float> ? 23 : 7;
  return static_cast<float>(static_cast<std::int32_t>((index * 0x9E3779B1U + salt) >> (32 - bits)));
}

// These values need no rounding, and bfloat16's own conversions would not be vectorised.
void store(float& item, float value) { item = value; }
void store(bfloat16& item, float value) {
  item = bfloat16::from_bits(static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(value) >> 16));
}
float widened(float item) { return item; }
float widened(const bfloat16& item) {
  return std::bit_cast<float>(std::uint32_t{item.bits()} << 16);
}

template <class Item, class... Salts>
std::uint32_t count_unlike_sum(std::span<Item> items, Salts... salts) {
  std::uint32_t wrong = 0;
  std::uint32_t index = 0;
  for (const Item& item : items) {
    wrong += widened(item) != (value_at<Item>(index, salts) + ...) ? 1U : 0U;
    ++index;
  }
  return wrong;
}

std::size_t output_count(job work, std::size_t rank) {
  if (work.shape != pattern::gather) return work.count;
  return rank == 0 ? 2 * work.count : 0;
}

bool is_in_place(job work) {
  return work.shape == pattern::broadcast || work.shape == pattern::all_reduce_in_place;
}

template <class Item>
std::span<Item> somewhere_in(std::vector<Item>& memory, std::size_t count, std::uint32_t seed) {
  void* start = memory.data();
  std::size_t space = memory.size() * sizeof(Item);
  std::align(alignment, count * sizeof(Item), start, space);
  const std::size_t place = (seed * 0x9E3779B1U >> 16) % places;
  return {static_cast<Item*>(start) + place * alignment / sizeof(Item), count};
}

}  // namespace

template <class Item>
payload<Item>::payload(job work, std::size_t rank) : work_(work), rank_(rank) {
  constexpr std::size_t slack = (places + 1) * alignment / sizeof(Item);
  in_memory_.resize(work.count + slack);
  if (!is_in_place(work)) out_memory_.resize(output_count(work, rank) + slack);
  place_for(0);
}

template <class Item>
void payload<Item>::place_for(unsigned round) {
  const std::uint32_t seed = salt_of(rank_, round);
  in_ = somewhere_in(in_memory_, work_.count, seed);
  out_ = is_in_place(work_) ? in_ : somewhere_in(out_memory_, output_count(work_, rank_), ~seed);
}

template <class Item>
void payload<Item>::write(unsigned step) {
  if (work_.shape == pattern::broadcast && rank_ != 0) return;
  const std::uint32_t salt = salt_of(rank_, step);
  std::uint32_t index = 0;
  for (Item& item : in_) store(item, value_at<Item>(index++, salt));
}

template <class Item>
std::uint64_t payload<Item>::count_wrong(unsigned step) const {
  const std::uint32_t first = salt_of(0, step);
  const std::uint32_t second = salt_of(1, step);
  switch (work_.shape) {
    case pattern::broadcast:
      return count_unlike_sum(out_, first);
    case pattern::gather:
      return count_unlike_sum(out_.first(out_.size() / 2), first) +
             count_unlike_sum(out_.last(out_.size() / 2), second);
    case pattern::local_copy:
      return count_unlike_sum(out_, salt_of(rank_, step));
    default:
      return count_unlike_sum(out_, first, second);
  }
}

template class payload<float>;
template class payload<bfloat16>;

}  // namespace lockstep::bench
