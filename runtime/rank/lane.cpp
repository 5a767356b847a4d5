#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include <lockstep/detail/lane.hpp>

#include "topology/prefetch.hpp"

namespace lockstep::detail {

// A parcel's header is written when its length is known.
void lane::close_last() noexcept {
  if (stream_.size() == 0) return;
  last_.bytes = stream_.size() - last_start_ - sizeof(parcel);
  std::memcpy(stream_.data() + last_start_, &last_, sizeof(parcel));
}

std::byte* lane::add_parcel(parcel::address to, std::uint64_t offset, std::size_t bytes) {
  close_last();
  const std::size_t start = stream_.size();
  std::byte* const room = stream_.extend(sizeof(parcel) + bytes);
  if (to.sender < last_.to.sender) is_in_order_ = false;
  last_ = {to, offset, 0};
  last_start_ = start;
  return room + sizeof(parcel);
}

void lane::seal() {
  close_last();
  if (!is_in_order_) sort_by_sender();
}

// Fibers leave a `sync` in rank order, so this is needed only when they took turns in between.
void lane::sort_by_sender() {
  std::vector<std::pair<std::uint32_t, std::span<const std::byte>>> parcels;
  for_each([&](const parcel& header, const std::byte* payload) {
    parcels.emplace_back(header.to.sender,
                         std::span(payload - sizeof header, payload + header.bytes));
  });
  std::ranges::sort(parcels, {},
                    [](const auto& each) { return std::pair(each.first, each.second.data()); });
  byte_buffer sorted;
  std::byte* at = sorted.extend(stream_.size());
  for (const auto& [sender, bytes] : parcels) at = std::ranges::copy(bytes, at).out;
  stream_ = std::move(sorted);
}

void lane::clear() noexcept {
  if (stream_.size() == 0) return;  // and the line stays in its reader's cache
  // The reader holds these lines. Small traffic tends to repeat, and taking them back now overlaps
  // with the superstep's work instead of delaying its end.
  constexpr std::size_t small_traffic = 4096;
  for (std::size_t at = 0; at < std::min(stream_.size(), small_traffic); at += 64) {
    prefetch_to_write(stream_.data() + at);
  }
  stream_.clear();
  last_ = lane().last_;
  is_in_order_ = true;
}

}  // namespace lockstep::detail
