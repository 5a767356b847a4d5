// What the post office shows of itself at a cut, and takes back afterwards.

#include <algorithm>
#include <span>

#include "rank/post_office.hpp"

namespace lockstep::detail {

std::string post_office::describe_holdings(std::size_t rank) const {
  std::string text;
  for (const endpoint* const end : held_by(rank).ends) {
    text += (text.empty() ? "#" : ", #") + std::to_string(end->channel_) + " ";
    text += end->kind_.verb;
    if (end->extent_ > 0) text += " of " + std::to_string(end->extent_);
  }
  return text.empty() ? "none" : text;
}

bool post_office::has_gets(std::size_t rank) const noexcept {
  const std::uint64_t delivery = branches_[worker_of_[rank]].deliveries;
  return gets_due_[delivery % 2] == delivery + 1;
}

void post_office::for_each_held(std::size_t rank, parcel_visitor visit) const {
  for (const endpoint* const end : held_by(rank).ends) {
    end->show_contents([&](std::size_t sender, std::span<const std::byte> bytes) {
      const parcel::address to{static_cast<std::uint32_t>(sender), end->id_, end->channel_};
      visit({to, 0, bytes.size()}, bytes.data());
    });
  }
}

// Mail of a mailbox that is gone would be dropped, and after a restart its channel may be
// another's.
void post_office::for_each_unsent(std::size_t worker, parcel_visitor visit) {
  if (branches_[worker].lanes.empty()) return;
  for (lane& each : outgoing_of(worker)) {
    each.close_last();
    each.for_each([&](const parcel& header, const std::byte* payload) {
      if (find({.recipient = header.to.sender, .channel = header.to.channel}) != nullptr) {
        visit(header, payload);
      }
    });
  }
}

void post_office::forget_unsent(std::size_t worker) noexcept {
  if (branches_[worker].lanes.empty()) return;
  for (lane& each : outgoing_of(worker)) each.clear();
}

endpoint* post_office::taker_of(std::size_t rank, const parcel& header,
                                const std::byte* payload) const noexcept {
  const auto [sender, recipient, channel, kind] = header.to;
  if (std::max(sender, recipient) >= worker_of_.size()) return nullptr;
  if (kind != parcel::purpose::mail && kind != parcel::purpose::put) return nullptr;
  endpoint* const end = find({.recipient = static_cast<std::uint32_t>(rank), .channel = channel});
  return end != nullptr && end->can_receive(header, payload) ? end : nullptr;
}

bool post_office::deliver_again(const parcel& header, const std::byte* payload) {
  endpoint* const end = taker_of(header.to.recipient, header, payload);
  if (end != nullptr) end->receive(header, payload);
  return end != nullptr;
}

// The recipient's end is of the same kind as the sender's, which `sync` checks.
bool post_office::send_again(const parcel& header, const std::byte* payload) {
  const endpoint* const end = taker_of(header.to.sender, header, payload);
  if (end == nullptr) return false;
  std::copy_n(payload, header.bytes,
              end->lane_to(header.to.recipient).add_parcel(header.to, header.offset, header.bytes));
  return true;
}

}  // namespace lockstep::detail
