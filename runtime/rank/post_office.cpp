#include "rank/post_office.hpp"

#include <algorithm>
#include <cstring>
#include <exception>

namespace lockstep::detail {

post_office::post_office(roll_call& ranks, std::size_t workers)
    : ranks_(ranks), worker_of_(ranks.size()), holdings_(ranks.size()), branches_(workers) {
  for (std::size_t worker = 0; worker < workers; ++worker) {
    for (const std::size_t id : even_part(ranks.size(), workers, worker)) {
      worker_of_[id] = static_cast<std::uint32_t>(worker);
    }
  }
}

void post_office::open(endpoint& end) {
  const std::size_t worker = worker_of_[end.id_];
  branch& own = branches_[worker];
  if (own.lanes.empty()) {
    own.lanes.resize(lane_sets * branches_.size());
    own.outgoing = &lane_of(worker, even, 0);
  }
  holdings& held = holdings_[end.id_];
  held.ends.push_back(&end);
  end.channel_ = held.channels++;
  end.lanes_ = &own.outgoing;
  end.worker_of_ = worker_of_.data();
  record_holdings(end.id_);
}

void post_office::close(endpoint& end) noexcept {
  std::erase(holdings_[end.id_].ends, &end);
  record_holdings(end.id_);
}

void post_office::sign_off(std::size_t rank) noexcept {
  for (endpoint* const end : holdings_[rank].ends) end->ranks_ = 0;
  holdings_[rank].ends.clear();
}

void post_office::record_holdings(std::size_t rank) noexcept {
  const std::vector<endpoint*>& ends = holdings_[rank].ends;
  std::uint64_t signature = 0;
  for (const endpoint* const end : ends) {
    for (const std::uint64_t part :
         {end->kind_.signature, std::uint64_t{end->channel_}, end->extent_}) {
      signature = (signature ^ signature >> 32 ^ part) * 0x9E37'79B9'7F4A'7C15;
    }
  }
  if (ends.empty()) return ranks_[rank].hold(0, nullptr, 0, 0);
  ranks_[rank].hold(ends.size(), &ends.back()->kind_, ends.back()->extent_,
                    signature | std::uint64_t{1} << 63);
}

endpoint* post_office::find(const parcel::address& to) const noexcept {
  const std::vector<endpoint*>& ends = holdings_[to.recipient].ends;
  const auto found = std::ranges::find(ends, to.channel, &endpoint::channel_);
  return found == ends.end() ? nullptr : *found;
}

void post_office::request(const endpoint& from, std::size_t owner, std::size_t offset, void* into,
                          std::size_t bytes) {
  const get_request asked{into, bytes};
  std::memcpy(from.lane_to(owner).add_parcel(from.address_of(owner, parcel::purpose::get), offset,
                                             sizeof asked),
              &asked, sizeof asked);
  const std::uint64_t delivery = branches_[worker_of_[from.id_]].deliveries;
  if (gets_due_[delivery % 2] != delivery + 1) gets_due_[delivery % 2] = delivery + 1;
}

void post_office::before_delivery(std::size_t rank) noexcept {
  for (endpoint* const end : holdings_[rank].ends) end->before_delivery();
}

// The rank may catch what a combiner throws, so no mailbox is left half delivered.
void post_office::after_delivery(std::size_t rank) {
  std::exception_ptr failure;
  for (endpoint* const end : holdings_[rank].ends) {
    try {
      end->after_delivery();
    } catch (...) {
      end->before_delivery();
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void post_office::seal(std::size_t worker) {
  for (lane& each : std::span(branches_[worker].outgoing, branches_.size())) each.seal();
}

void post_office::divert(std::size_t worker) noexcept {
  branch& own = branches_[worker];
  if (!own.lanes.empty()) own.outgoing = &lane_of(worker, nowhere, 0);
}

// A reply's offset is the address to which its payload goes.
void post_office::answer_gets(std::size_t worker, std::size_t set) {
  for (std::size_t asker = 0; asker < branches_.size(); ++asker) {
    lane& back = lane_of(worker, replies, asker);
    back.clear();
    lane_of(asker, set, worker).for_each([&](const parcel& header, const std::byte* payload) {
      if (header.to.kind != parcel::purpose::get) return;
      const endpoint* const owner = find(header.to);
      if (owner == nullptr) return;
      const auto asked = load_bytes<get_request>(payload);
      std::byte* const room =
          back.add_parcel({.kind = parcel::purpose::reply},
                          reinterpret_cast<std::uintptr_t>(asked.into), asked.bytes);
      std::copy_n(owner->storage() + header.offset, asked.bytes, room);
    });
    back.seal();
  }
}

void post_office::take_replies(std::size_t worker) {
  for (std::size_t owner = 0; owner < branches_.size(); ++owner) {
    lane_of(owner, replies, worker).for_each([](const parcel& header, const std::byte* payload) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      std::copy_n(payload, header.bytes, reinterpret_cast<std::byte*>(header.offset));
    });
  }
}

// What a get asks for travels against its lane.
traffic post_office::last_traffic(std::size_t worker) noexcept {
  const std::size_t set = (branches_[worker].deliveries - 1) % 2;
  const auto count = [](const lane& carried, std::uint64_t& along, std::uint64_t& against) {
    carried.for_each([&](const parcel& header, const std::byte* payload) {
      if (header.to.kind == parcel::purpose::get) {
        against += load_bytes<get_request>(payload).bytes;
      } else {
        along += header.bytes;
      }
    });
  };
  traffic bytes;
  for (std::size_t other = 0; other < branches_.size(); ++other) {
    count(lane_of(worker, set, other), bytes.sent, bytes.received);
    count(lane_of(other, set, worker), bytes.received, bytes.sent);
  }
  return bytes;
}

bool post_office::deliver(std::size_t worker, function_ref<bool()> meet_again) {
  branch& own = branches_[worker];
  const std::size_t set = own.deliveries % 2;
  for (std::size_t sender = 0; sender < branches_.size(); ++sender) {
    __builtin_prefetch(&lane_of(sender, set, worker));
  }
  if (gets_due_[set] == ++own.deliveries) {
    answer_gets(worker, set);
    if (!meet_again()) return false;
    take_replies(worker);
  }
  for (std::size_t sender = 0; sender < branches_.size(); ++sender) {
    lane_of(sender, set, worker).for_each([this](const parcel& header, const std::byte* payload) {
      if (header.to.kind == parcel::purpose::get) return;
      if (endpoint* const end = find(header.to)) end->receive(header, payload);
    });
  }
  // Everyone read the other set before coming to this meeting.
  own.outgoing = &lane_of(worker, 1 - set, 0);
  for (lane& each : std::span(own.outgoing, branches_.size())) each.clear();
  return true;
}

}  // namespace lockstep::detail
