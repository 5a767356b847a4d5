// Collectives on devices. Every rank pulls what it needs and writes only its own output.
//
// A reduction gives each rank a slice, which it takes from all the inputs and combines where its
// buffers are. An `all_reduce` then has a second round, in which it pulls the others' slices. A
// large broadcast does likewise, so that the root's link carries the data only once.
//
// Between devices with no direct path, those two rounds wait for a device four times. So a short
// `all_reduce` is done on the host, for one download and one upload. So is every call of a group
// that spans processes.

#include <algorithm>
#include <list>
#include <optional>
#include <vector>

#include <lockstep/device_group.hpp>

#include "device/clique.hpp"
#include "device/collective_terms.hpp"
#include "device/conveyor.hpp"
#include "device/host_reduction.hpp"
#include "device/host_relay.hpp"

namespace lockstep {

using detail::conveyor;
using detail::device_offer;
using detail::device_request;
using detail::region;

namespace {

// Slices are multiples of this, because a smaller copy takes no less time.
constexpr std::size_t slice_unit = 64 << 10;

// An `all_reduce` on the host overlaps nothing. Up to this length, that costs less than the waits.
constexpr std::size_t most_bytes_for_the_host = 2 << 20;

bool may_connect(const device& one, const device& other) {
  const lockstep_plugin& api = detail::device_access::of(one).api();
  return one == other ||
         (&api == &detail::device_access::of(other).api() && api.connect != nullptr);
}

region slice_of(const region& whole, std::size_t index, std::size_t count) {
  const range units = even_part((whole.bytes + slice_unit - 1) / slice_unit, count, index);
  const std::size_t start = std::min(units.start() * slice_unit, whole.bytes);
  return whole.part(start, std::min(units.stop() * slice_unit, whole.bytes) - start);
}

}  // namespace

struct device_group::state {
  explicit state(device_order chosen) : order(chosen) {}

  /// Does this rank's share of one round, and says whether another follows.
  bool work(std::size_t round, std::size_t self) {
    const device_request& own = *requests[self];
    if (order == device_order::vendor) {
      if (self == 0) run_natively();
      return false;
    }
    switch (own.shape) {
      case pattern::all_reduce:
        if (suits_the_host(own)) return all_reduce_on_host(round, self);
        if (round == 0) {
          reduce(
              own, [&](const region& all) { return slice_of(all, self, requests.size()); },
              slice_of(own.out, self, requests.size()));
        } else {
          pull_slices(own, std::nullopt);
        }
        return round == 0;
      case pattern::reduce_scatter:
        reduce(
            own, [&](const region& all) { return all.part(self * own.out.bytes, own.out.bytes); },
            own.out);
        return false;
      case pattern::broadcast:
        return broadcast(round, self);
      default:
        if (own.shape == pattern::all_gather || own.root == self) gather(own);
        return false;
    }
  }

  template <class Share>
  void reduce(const device_request& own, const Share& share_of, const region& out) {
    sources.clear();
    for (const device_request* each : requests) sources.push_back(share_of(each->in));
    conveyor_to(out).feed(
        sources, [&](std::size_t offset, std::span<const region> inputs, detail::queue* queue) {
          const region part = out.part(offset, inputs.front().bytes);
          if (queue == nullptr) return reduce_on_host(own.call, inputs, part.host, room);
          queue->reduce(inputs, part, {own.call.numbers, own.call.code});
        });
  }

  bool suits_the_host(const device_request& own) const {
    if (own.in.bytes == 0 || own.in.bytes > most_bytes_for_the_host) return false;
    const region* first = nullptr;
    return std::ranges::any_of(requests, [&](const device_request* each) {
      if (!each->in.is_on_device) return false;
      if (first == nullptr) first = &each->in;
      return !may_connect(first->where(), each->in.where());
    });
  }

  /// Three rounds: all download, each combines a slice for all, and all upload.
  bool all_reduce_on_host(std::size_t round, std::size_t self) {
    const device_request& own = *requests[self];
    region& on_host = offers[self]->on_host;
    if (round == 0) {
      on_host = own.out.is_on_device ? pinned_room_for(own.out) : own.out;
      moves.assign(1, {own.in, on_host});
    } else if (round == 1) {
      for (const device_offer* each : offers) {
        sources.push_back(slice_of(each->on_host, self, offers.size()));
      }
      reduce_on_host(own.call, sources, sources[self].host, room);
      for (const region& each : sources) moves.push_back({sources[self], each});
    } else {
      moves.assign(1, {on_host, own.out});
    }
    conveyor_to(moves.front().to).carry(moves);
    return round < 2;
  }

  region pinned_room_for(const region& data) {
    if (pinned.bytes < data.bytes || pinned.where() != data.where()) {
      pinned = detail::allocate_pinned(data.where(), data.bytes, 1);
    }
    return pinned.part(0, data.bytes);
  }

  /// Every rank but `without` has its slice of the result in its output.
  void pull_slices(const device_request& own, std::optional<std::size_t> without) {
    const std::size_t holders = requests.size() - (without ? 1 : 0);
    moves.clear();
    for (std::size_t id = 0, slice = 0; id < requests.size(); ++id) {
      if (id == without) continue;
      moves.push_back(
          {slice_of(requests[id]->out, slice, holders), slice_of(own.out, slice, holders)});
      ++slice;
    }
    conveyor_to(own.out).carry(moves);
  }

  bool broadcast(std::size_t round, std::size_t self) {
    const device_request& own = *requests[self];
    const std::size_t receivers = requests.size() - 1;
    const bool is_sliced = receivers > 1 && own.in.bytes > receivers * slice_unit;
    if (self != own.root && round == 0) {
      const auto share_of = [&](const region& all) {
        return is_sliced ? slice_of(all, self - (self > own.root ? 1 : 0), receivers) : all;
      };
      moves.assign(1, {share_of(requests[own.root]->in), share_of(own.out)});
      conveyor_to(own.out).carry(moves);
    } else if (self != own.root) {
      pull_slices(own, own.root);
    }
    return is_sliced && round == 0;
  }

  void gather(const device_request& own) {
    moves.clear();
    for (const device_request* each : requests) {
      moves.push_back({each->in, own.out.part(moves.size() * own.in.bytes, own.in.bytes)});
    }
    conveyor_to(own.out).carry(moves);
  }

  void run_natively() {
    const device_request& first = *requests.front();
    const bool reduces = first.call.code != detail::opcode::own;
    if (first.call.bytes % 2 != 0)
      throw error("the vendor's collectives take no items of odd size");
    std::vector<device> members;
    std::vector<region> inputs;
    std::vector<region> outputs;
    for (const device_request* each : requests) {
      if (!each->in.is_on_device) {
        throw error("the vendor's collectives take no host memory, which member " +
                    std::to_string(members.size()) + " passed; use device_order::fixed");
      }
      const bool has_output = each->shape != pattern::gather || members.size() == each->root;
      members.push_back(each->in.where());
      inputs.push_back(each->in);
      outputs.push_back(has_output ? each->out : region());
    }
    if (!native || !native->joins(members)) native.emplace(members);
    native->run(first.shape,
                {reduces ? first.call.numbers : detail::format::float16, first.call.code},
                first.root, inputs, outputs);
  }

  conveyor& conveyor_to(const region& target) {
    const auto home = target.is_on_device ? std::optional(target.where()) : std::nullopt;
    const auto found = std::ranges::find(conveyors, home, &conveyor::home);
    return found != conveyors.end() ? *found : conveyors.emplace_back(home);
  }

  device_order order;
  std::list<conveyor> conveyors;
  std::optional<detail::clique> native;
  detail::byte_buffer room;
  region pinned;
  detail::host_relay relay;

  // These last for one call.
  std::vector<device_offer*> offers;
  std::vector<const device_request*> requests;
  std::vector<region> sources;
  std::vector<conveyor::move> moves;
};

device_group::device_group(group& ranks, device_order order)
    : place_(&ranks.place_), state_(std::make_unique<state>(order)) {}
device_group::device_group(device_group&&) noexcept = default;
device_group& device_group::operator=(device_group&&) noexcept = default;
device_group::~device_group() = default;

void device_group::take_part(const device_request& asked) {
  detail::admit(asked, *place_);
  if (place_->spans_processes()) return state_->relay.take_part(asked, state_->order, *place_);
  device_offer own{asked, state_->order};
  const auto take_turn = [&](std::size_t round, auto offer_of) {
    if (round == 0) {
      state_->offers.clear();
      state_->requests.clear();
      for (std::size_t id = 0; id < place_->size(); ++id) {
        auto& theirs = *static_cast<device_offer*>(offer_of(id));
        detail::check_agreement(*static_cast<const device_offer*>(offer_of(0)), theirs, id,
                                *place_);
        state_->offers.push_back(&theirs);
        state_->requests.push_back(&theirs.asked);
      }
    }
    const bool goes_on = state_->work(round, place_->id());
    state_->sources.clear();
    state_->moves.clear();
    return goes_on;
  };
  const bool is_root = place_->id() == asked.root;
  place_->confer(asked.call, asked.site, &own, take_turn,
                 detail::traffic_of(asked.shape, is_root, asked.in.bytes, asked.out.bytes));
}

}  // namespace lockstep
