#include "device/host_relay.hpp"

#include <algorithm>
#include <array>

#include <lockstep/error.hpp>

#include "rank/team.hpp"

namespace lockstep::detail {

region host_relay::room_for(const device& where, std::size_t bytes) {
  if (!pinned_.owner || pinned_.bytes < bytes || pinned_.where() != where) {
    pinned_ = allocate_pinned(where, bytes, 1);
  }
  return pinned_.part(0, bytes);
}

// On the host, the shorter buffer lies in place in the longer.
void host_relay::take_part(const device_request& asked, device_order order, membership& place) {
  team& players = place.players();
  const auto or_fail = [&](const auto& step) {
    try {
      if (!players.bell().has_rung()) step();
    } catch (...) {
      players.fail_by_exception(place.rank_of(place.id()));
      throw;
    }
  };
  const bool is_root = place.id() == asked.root;
  const bool sends = asked.shape != pattern::broadcast || is_root;
  const bool has_output = asked.shape != pattern::gather || is_root;
  const bool receives = asked.shape == pattern::broadcast ? !is_root : has_output;
  const bool is_staged = asked.in.is_on_device && asked.in.bytes > 0;
  region in = asked.in;
  region out = has_output ? asked.out : region();

  or_fail([&] {
    if (order == device_order::vendor) {
      throw error("the vendor's collectives do not reach other processes; use device_order::fixed");
    }
    if (!is_staged) return;
    const region whole = room_for(in.where(), std::max(in.bytes, out.bytes));
    const auto place_of = [&](std::size_t bytes) {
      return bytes == whole.bytes ? whole : whole.part(place.id() * bytes, bytes);
    };
    in = place_of(in.bytes);
    out = place_of(out.bytes);
    if (sends) down_.carry(std::array{conveyor::move{asked.in, in}});
  });
  const std::size_t item = asked.call.bytes;
  place.collect({asked.staged_call, asked.site, in.host, in.bytes / item, out.host,
                 out.bytes / item, has_root(asked.shape) ? asked.root : rank_record::no_root});
  if (!is_staged || !receives) return;
  or_fail([&] {
    if (!up_ || up_->home() != asked.out.where()) up_.emplace(asked.out.where());
    up_->carry(std::array{conveyor::move{out, asked.out}});
  });
}

}  // namespace lockstep::detail
