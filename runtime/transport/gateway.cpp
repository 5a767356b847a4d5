#include "transport/gateway.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "transport/passage.hpp"

namespace lockstep::detail {
namespace {

/// The first message of an `exchange`. It has room for a little mail, which then takes one round.
struct envelope {
  std::uint64_t bytes = 0;
  std::uint64_t longest = 0;  // of all that its sender has
  std::array<std::byte, 112> head = {};
};

bool pays_to_slice(const passage& call, const bundles& layout) noexcept {
  const transport::traits& about = call.wire().about();
  const std::size_t bytes_whole = call.agreed.items * (layout.total_width() - layout.widest());
  // Two processes that swap plain items send as much either way, and whole they copy less. Slices
  // then gain only while each is short enough to travel without a handshake.
  const bool is_plain_swap = !about.shares_memory && call.agreed.shape() == pattern::all_reduce &&
                             about.size == 2 && layout.widest() == call.agreed.call->bytes;
  if (is_plain_swap && bytes_whole / 2 > about.bytes_worth_a_round) return false;
  return bytes_whole > about.bytes_worth_a_round;
}

bool reduce_across(const passage& call) {
  if (can_reduce_in_network(call)) return reduce_in_network(call);
  if (can_reduce_at_once(call)) return reduce_at_once(call);
  const bundles layout(call.gate, call.shared.subtrees, call.agreed);
  return pays_to_slice(call, layout) && can_slice(call, layout) ? reduce_sliced(call, layout)
                                                                : reduce_whole(call, layout);
}

bool collect_in_one_process(const passage& call) {
  emissary& self = call.self;
  if (call.is_first()) {
    call.wire().start();
    call.wire().finish();
    const auto check = [&] { call.work().check_counts(call.gate.own_ranks(), {}); };
    if (call.agreed.is_uneven_exchange() && !self.reach_out(check)) return false;
  }
  return self.meet() && self.reach_out([&] { call.work().run_part(self.index, self.count); }) &&
         self.meet();
}

}  // namespace

quay::quay(const gateway& gate) : subtrees(gate), boat(gate.wire()), bundles(gate.processes()) {
  for (arrivals& each : arrived) {
    each.bundles.resize(gate.processes());
    each.results.resize(gate.processes());
  }
}

gateway::gateway(std::unique_ptr<transport> wire, std::vector<std::size_t> starts)
    : wire_(std::move(wire)), starts_(std::move(starts)), quay_(std::make_unique<quay>(*this)) {}

gateway::~gateway() = default;

std::size_t gateway::process_of(std::size_t rank) const noexcept {
  if (total() == processes()) return rank;
  return static_cast<std::size_t>(std::ranges::upper_bound(starts_, rank) - starts_.begin()) - 1;
}

void gateway::meet(std::uint64_t signature, lookout& watch) {
  wire_->begin(signature, watch);
  wire_->start();
  wire_->finish();
}

bool gateway::collect(emissary& self, const terms& agreed) {
  if (!self.meet()) return false;
  const passage call{*this, *quay_, self, agreed};
  if (call.is_first()) wire_->begin(agreed.signature, self.watch);
  if (processes() == 1) return collect_in_one_process(call);
  return is_reduction(agreed.shape()) ? reduce_across(call) : move_blocks(call);
}

void gateway::exchange(std::uint64_t signature, std::span<const std::span<const std::byte>> out,
                       std::span<byte_buffer> in, lookout& watch) {
  constexpr std::size_t head = sizeof(envelope::head);
  const auto for_each_other = [&](const auto& visit) {
    for (const std::size_t other : range(0, processes())) {
      if (other != id()) visit(other);
    }
  };
  std::size_t longest = 0;
  for_each_other([&](std::size_t other) { longest = std::max(longest, out[other].size()); });

  wire_->begin(signature, watch);
  for_each_other([&](std::size_t other) {
    envelope first{out[other].size(), longest};
    std::copy_n(out[other].data(), std::min(out[other].size(), head), first.head.data());
    std::memcpy(wire_->stage(other, sizeof first), &first, sizeof first);
    wire_->expect(other, id(), sizeof first, nullptr);
  });
  wire_->start();
  wire_->finish();

  ferry& boat = quay_->boat;
  boat.clear();
  for_each_other([&](std::size_t other) {
    const auto first = load_bytes<envelope>(wire_->received(other, id()));
    longest = std::max<std::size_t>(longest, first.longest);
    in[other].clear();
    std::byte* const room = in[other].extend(first.bytes);
    std::copy_n(first.head.data(), std::min<std::size_t>(first.bytes, head), room);
    if (first.bytes > head) boat.expect(other, id(), room + head, first.bytes - head);
    if (out[other].size() > head) {
      boat.send(other, out[other].data() + head, out[other].size() - head);
    }
  });
  if (longest <= head) return;
  workspace unused;
  emissary alone({}, unused, watch);
  alone.owns_buffers = true;
  boat.sail(alone, {.longest_to_one = longest - head});
}

}  // namespace lockstep::detail
