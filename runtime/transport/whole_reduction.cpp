// A reduction in which bundles go whole to every process that needs them. A short one takes a
// single round. Scans are always done this way, since each process has results of its own.

#include <algorithm>

#include "collective/kernels.hpp"
#include "collective/reduction.hpp"
#include "transport/rounds.hpp"

namespace lockstep::detail {
namespace {

// Below this, the meetings that sharing the work takes cost more than it saves.
constexpr std::size_t least_bytes_to_share = std::size_t{16} << 10;

/// The first emissary, while the others wait for it.
class lone_emissary final : public emissary {
 public:
  explicit lone_emissary(emissary& first) noexcept
      : emissary(first.desks, first.room, first.watch), first_(first) {
    owns_buffers = first.owns_buffers;
  }
  bool reach_out(function_ref<void()> work) override { return first_.reach_out(work); }

 private:
  emissary& first_;
};

std::size_t audience_of(const passage& call) noexcept {
  return call.agreed.shape() == pattern::reduce ? call.gate.process_of(call.agreed.root)
                                                : transport::everyone;
}

std::size_t items_in_a_message(const passage& call, const bundles& layout) noexcept {
  const transport::traits& about = call.wire().about();
  const bool is_to_all = audience_of(call) == transport::everyone;
  return (is_to_all ? about.most_to_all : about.most_to_one) / layout.widest();
}

class whole_plan {
 public:
  whole_plan(const passage& call, const bundles& layout) noexcept
      : call_(call),
        layout_(layout),
        items_(0, call.agreed.items),
        cut_(call, items_.size(), items_in_a_message(call, layout)),
        audience_(audience_of(call)),
        sends_(audience_ != call.gate.id()),
        receives_(audience_ == call.gate.id() || audience_ == transport::everyone) {}

  bool run() { return run_rounds(call_, *this, cut_.count(), cut_.lag()); }

  void make_room(std::size_t round) const {
    const std::size_t bytes = bytes_from(call_.gate.id(), round);
    if (sends_ && bytes > 0 && !call_.lends_buffers()) {
      call_.shared.result = call_.wire().stage(audience_, bytes);
    }
  }

  void work(std::size_t step) const {
    job work = call_.work();
    if (sends_ && !call_.lends_buffers()) {
      const range window = cut_.at(items_, step);
      layout_.pack(work, window, cut_.share_of(work, window), call_.shared.result);
    }
    const range window = cut_.at(items_, step, cut_.lag());
    if (window.empty()) return;
    layout_.combine(work, window, cut_.share_of(work, work.wanted(window, work.local_ranks())),
                    call_.shared.arrived[(step - cut_.lag()) % 2].bundles, nullptr);
  }

  void post(std::size_t round) const {
    if (items_.empty()) return;
    if (sends_ && call_.lends_buffers()) {
      const std::size_t skipped = cut_.at(items_, round).start() * call_.agreed.call->bytes;
      call_.wire().send(audience_, call_.self.desks[0].own.in + skipped,
                        bytes_from(call_.gate.id(), round));
    }
    if (!receives_) return;
    call_.for_each_other([&](std::size_t other) {
      call_.wire().expect(other, audience_, bytes_from(other, round), nullptr);
    });
  }

  void note_arrivals(std::size_t round) const {
    if (items_.empty() || !receives_) return;
    call_.for_each_other([&](std::size_t other) {
      call_.shared.arrived[round % 2].bundles[other] = call_.wire().received(other, audience_);
    });
  }

 private:
  std::size_t bytes_from(std::size_t process, std::size_t round) const noexcept {
    return cut_.at(items_, round).size() * layout_.width_of(process);
  }

  const passage& call_;
  const bundles& layout_;
  range items_;
  windows cut_;
  std::size_t audience_;
  bool sends_;
  bool receives_;
};

// For items so large that one bundle takes several messages.
bool reduce_one_by_one(const passage& call, const bundles& layout) {
  const std::size_t stride = (layout.widest() + line_pair - 1) / line_pair * line_pair;
  std::byte* const room = call.shared.spare.at_least(stride * call.gate.processes());
  std::byte* const own = room + stride * call.gate.id();
  std::vector<const std::byte*>& others = call.shared.arrived[0].bundles;
  ferry& boat = call.shared.boat;

  for (const std::size_t item : range(0, call.agreed.items)) {
    const range window(item, item + 1);
    boat.clear();
    boat.send(transport::everyone, own, layout.width_of(call.gate.id()));
    call.for_each_other([&](std::size_t other) {
      others[other] = room + stride * other;
      boat.expect(other, transport::everyone, room + stride * other, layout.width_of(other));
    });
    const auto pack = [&] {
      job work = call.work();
      layout.pack(work, window, window, own);
    };
    const auto combine = [&] {
      job work = call.work();
      layout.combine(work, window, work.wanted(window, work.local_ranks()), others, nullptr);
    };
    if (!call.self.reach_out(pack) || !boat.sail(call.self, {.longest_to_all = layout.widest()}) ||
        !call.self.reach_out(combine)) {
      return false;
    }
  }
  return true;
}

}  // namespace

// Its message is the one that `reduce_whole` sends, so the processes need not choose alike.
bool can_reduce_at_once(const passage& call) noexcept {
  const transport::traits& about = call.wire().about();
  const std::size_t bytes = call.agreed.bytes();
  return call.agreed.shape() == pattern::all_reduce && call.self.count == 1 &&
         call.gate.total() == about.size && about.shares_memory && bytes > 0 &&
         bytes <= about.most_to_all && bytes * (about.size - 1) <= about.bytes_worth_a_round;
}

bool reduce_at_once(const passage& call) {
  transport& wire = call.wire();
  const std::size_t id = call.gate.id();
  const std::size_t bytes = call.agreed.bytes();
  const buffers& own = call.self.desks[0].own;
  std::byte* const room = wire.stage(transport::everyone, bytes);
  if (!call.self.reach_out([&] { copy_bytes(room, own.in, bytes, false); })) return false;
  call.for_each_other(
      [&](std::size_t other) { wire.expect(other, transport::everyone, bytes, nullptr); });
  wire.start();

  // Made while the flags travel.
  const auto input_of = [&](std::size_t rank) {
    return rank == id ? own.in : wire.received(rank, transport::everyone);
  };
  const job::staged_inputs inputs = input_of;
  job work = call.work();
  work.read_from(&inputs, 0);
  reduction sums(work);

  wire.finish();
  return call.self.reach_out([&] { sums.run({0, call.agreed.items}, work.local_ranks()); });
}

bool reduce_whole(const passage& call, const bundles& layout) {
  const bool fits = call.agreed.items == 0 || items_in_a_message(call, layout) > 0;
  if (fits && (call.self.count == 1 ||
               call.agreed.bytes() * call.self.desks.size() >= least_bytes_to_share)) {
    return whole_plan(call, layout).run();
  }
  if (call.is_first()) {
    lone_emissary alone(call.self);
    const passage own{call.gate, call.shared, alone, call.agreed};
    if (!(fits ? whole_plan(own, layout).run() : reduce_one_by_one(own, layout))) return false;
  }
  return call.self.meet();
}

}  // namespace lockstep::detail
