#include "rank/post_office.hpp"

#include <algorithm>
#include <cstring>
#include <exception>

namespace lockstep::detail {

post_office::post_office(roll_call& ranks, std::size_t workers, gateway* gate)
    : ranks_(ranks),
      gate_(gate),
      first_rank_(ranks.own().start()),
      destinations_(workers + (gate != nullptr ? gate->processes() : 0)),
      worker_of_(ranks.total()),
      holdings_(ranks.own().size()),
      branches_(workers),
      joined_(destinations_ - workers),
      departures_(joined_.size()),
      arrivals_(joined_.size()),
      arrived_replies_(joined_.size()) {
  const auto route = [this](range some, std::size_t destination) {
    for (const std::size_t id : some) worker_of_[id] = static_cast<std::uint32_t>(destination);
  };
  for (const std::size_t process : range(0, joined_.size())) {
    route(gate->ranks_of(process), workers + process);
  }
  for (const std::size_t worker : range(0, workers)) route(ranks.ranks_on(worker), worker);
}

void post_office::open(endpoint& end) {
  const std::size_t worker = worker_of_[end.id_];
  branch& own = branches_[worker];
  if (own.lanes.empty()) {
    own.lanes.resize(lane_sets * destinations_);
    own.outgoing = &lane_of(worker, even, 0);
  }
  holdings& held = held_by(end.id_);
  held.ends.push_back(&end);
  end.channel_ = held.channels++;
  end.lanes_ = &own.outgoing;
  end.worker_of_ = worker_of_.data();
  record_holdings(end.id_);
}

void post_office::close(endpoint& end) noexcept {
  std::erase(held_by(end.id_).ends, &end);
  record_holdings(end.id_);
}

void post_office::sign_off(std::size_t rank) noexcept {
  for (endpoint* const end : held_by(rank).ends) end->ranks_ = 0;
  held_by(rank).ends.clear();
}

void post_office::record_holdings(std::size_t rank) noexcept {
  const std::vector<endpoint*>& ends = held_by(rank).ends;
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
  const std::vector<endpoint*>& ends = held_by(to.recipient).ends;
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
  for (endpoint* const end : held_by(rank).ends) end->before_delivery();
}

// The rank may catch what a combiner throws, so no mailbox is left half delivered.
void post_office::after_delivery(std::size_t rank) {
  std::exception_ptr failure;
  for (endpoint* const end : held_by(rank).ends) {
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
  for (lane& each : outgoing_of(worker)) each.seal();
}

void post_office::divert(std::size_t worker) noexcept {
  branch& own = branches_[worker];
  if (!own.lanes.empty()) own.outgoing = &lane_of(worker, nowhere, 0);
}

// In sender order.
template <class Visit>
void post_office::for_each_arrival(std::size_t worker, std::size_t set, const Visit& visit) {
  const auto from_processes = [&](range processes) {
    for (const std::size_t process : processes) {
      const byte_buffer& stream = (set == replies ? arrived_replies_ : arrivals_)[process];
      for_each_parcel(stream, [&](const parcel& header, const std::byte* payload) {
        if (worker_of_[header.to.recipient] == worker) visit(header, payload);
      });
    }
  };
  if (gate_ != nullptr) from_processes({0, gate_->id()});
  for (std::size_t sender = 0; sender < branches_.size(); ++sender) {
    lane_of(sender, set, worker).for_each(visit);
  }
  if (gate_ != nullptr) from_processes({gate_->id() + 1, gate_->processes()});
}

// A process that has a get opens each stream with an empty parcel, addressed to itself.
void post_office::exchange(round carried, std::uint64_t signature, lookout& watch) {
  const std::uint64_t delivery = branches_.front().deliveries;
  const bool has_parcels = carried == round::parcels;
  const std::size_t set = has_parcels ? delivery % 2 : std::size_t{replies};
  const bool has_gets = has_parcels && gets_due_[set] == delivery + 1;
  const parcel notice{{.recipient = static_cast<std::uint32_t>(first_rank_)}};

  for (const std::size_t process : range(0, gate_->processes())) {
    const std::size_t destination = branches_.size() + process;
    byte_buffer& joined = joined_[process];
    const bool is_whole = branches_.size() == 1 && !has_gets;
    joined.clear();
    if (has_gets) std::memcpy(joined.extend(sizeof notice), &notice, sizeof notice);
    for (std::size_t worker = 0; worker < branches_.size() && !is_whole; ++worker) {
      const byte_buffer& part = lane_of(worker, set, destination).stream();
      std::copy_n(part.data(), part.size(), joined.extend(part.size()));
    }
    const byte_buffer& whole = is_whole ? lane_of(0, set, destination).stream() : joined;
    departures_[process] = {whole.data(), whole.size()};
  }
  gate_->exchange(signature, departures_, has_parcels ? arrivals_ : arrived_replies_, watch);

  const auto has_notice = [this](const byte_buffer& stream) {
    return stream.size() > 0 &&
           !ranks_.own().contains(load_bytes<parcel>(stream.data()).to.recipient);
  };
  if (has_parcels && std::ranges::any_of(arrivals_, has_notice)) gets_due_[set] = delivery + 1;
}

// A reply's offset is the address to which its payload goes.
void post_office::answer_gets(std::size_t worker, std::size_t set) {
  const std::span<lane> back(&lane_of(worker, replies, 0), destinations_);
  for (lane& each : back) each.clear();
  for_each_arrival(worker, set, [&](const parcel& header, const std::byte* payload) {
    if (header.to.kind != parcel::purpose::get) return;
    const endpoint* const owner = find(header.to);
    if (owner == nullptr) return;
    const auto asked = load_bytes<get_request>(payload);
    std::byte* const room = back[worker_of_[header.to.sender]].add_parcel(
        {.recipient = header.to.sender, .kind = parcel::purpose::reply},
        reinterpret_cast<std::uintptr_t>(asked.into), asked.bytes);
    std::copy_n(owner->storage() + header.offset, asked.bytes, room);
  });
  for (lane& each : back) each.seal();
}

void post_office::take_replies(std::size_t worker) {
  for_each_arrival(worker, replies, [](const parcel& header, const std::byte* payload) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::copy_n(payload, header.bytes, reinterpret_cast<std::byte*>(header.offset));
  });
}

// What a get asks for travels against its lane.
traffic post_office::last_traffic(std::size_t worker) noexcept {
  const std::size_t set = (branches_[worker].deliveries - 1) % 2;
  const auto counter = [](std::uint64_t& along, std::uint64_t& against) {
    return [&along, &against](const parcel& header, const std::byte* payload) {
      if (header.to.kind == parcel::purpose::get) {
        against += load_bytes<get_request>(payload).bytes;
      } else {
        along += header.bytes;
      }
    };
  };
  traffic bytes;
  for (std::size_t to = 0; to < destinations_; ++to) {
    lane_of(worker, set, to).for_each(counter(bytes.sent, bytes.received));
  }
  for_each_arrival(worker, set, counter(bytes.received, bytes.sent));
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
  for_each_arrival(worker, set, [this](const parcel& header, const std::byte* payload) {
    if (header.to.kind == parcel::purpose::get) return;
    if (endpoint* const end = find(header.to)) end->receive(header, payload);
  });
  // Everyone read the other set before coming to this meeting.
  own.outgoing = &lane_of(worker, 1 - set, 0);
  for (lane& each : outgoing_of(worker)) each.clear();
  return true;
}

}  // namespace lockstep::detail
