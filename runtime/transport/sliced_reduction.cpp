// A reduce-scatter and an all-gather between processes. Each process owns a slice of the items, and
// a round carries two things at once: bundles for the next window of each slice to its owner, and
// the owner's results for an earlier window. So for n bytes a process sends under 2n, however many
// processes there are.

#include <algorithm>

#include "transport/rounds.hpp"

namespace lockstep::detail {
namespace {

std::size_t items_in_a_round(const passage& call, const bundles& layout) noexcept {
  const transport::traits& about = call.wire().about();
  return std::min(about.most_to_one / layout.widest(), about.most_to_all / call.agreed.call->bytes);
}

class sliced_plan {
 public:
  sliced_plan(const passage& call, const bundles& layout) noexcept
      : call_(call),
        layout_(layout),
        plain_(call.work()),
        me_(call.gate.id()),
        bytes_(call.agreed.call->bytes),
        audience_(call.agreed.shape() == pattern::reduce ? call.gate.process_of(call.agreed.root)
                                                         : transport::everyone),
        has_results_(call.agreed.shape() != pattern::reduce_scatter &&
                     (audience_ == transport::everyone || call.gate.processes() > 2)),
        hears_results_(has_results_ && (audience_ == transport::everyone || audience_ == me_)),
        lends_result_(call.lends_buffers() && audience_ == transport::everyone),
        own_(slice_of(me_)),
        cut_(call, longest_slice(), items_in_a_round(call, layout)) {}

  bool run() {
    return run_rounds(call_, *this, cut_.count() + (has_results_ ? cut_.lag() : 0), cut_.lag());
  }

  void make_room(std::size_t round) const {
    const range finished = result_window(own_, round);
    call_.shared.result = finished.empty() || lends_result_
                              ? nullptr
                              : call_.wire().stage(audience_, finished.size() * bytes_);
    if (call_.lends_buffers()) return;
    call_.for_each_other([&](std::size_t owner) {
      const std::size_t bytes = cut_.at(slice_of(owner), round).size() * layout_.width_of(me_);
      if (bytes > 0) call_.shared.bundles[owner] = call_.wire().stage(owner, bytes);
    });
  }

  void work(std::size_t step) const {
    job work = call_.work();
    const std::size_t lag = cut_.lag();
    const quay::arrivals& arrived = call_.shared.arrived[(step + lag) % 2];
    const range own = cut_.at(own_, step, lag);
    layout_.combine(work, own, cut_.share_of(work, own), arrived.bundles,
                    has_results_ ? call_.shared.result : nullptr);
    if (call_.lends_buffers()) return;

    call_.for_each_other([&](std::size_t owner) {
      const range slice = slice_of(owner);
      const range next = cut_.at(slice, step);
      layout_.pack(work, next, cut_.share_of(work, next), call_.shared.bundles[owner]);
      const range finished = cut_.at(slice, step, 2 * lag);
      const range some = cut_.share_of(work, finished);
      if (!hears_results_ || some.empty()) return;
      work.deliver(arrived.results[owner] + (some.start() - finished.start()) * bytes_, some,
                   work.local_ranks());
    });
  }

  void post(std::size_t round) const {
    transport& wire = call_.wire();
    const buffers& lent = call_.self.desks[0].own;
    if (const range own = result_window(own_, round); lends_result_ && !own.empty()) {
      wire.send(audience_, lent.out + own.start() * bytes_, own.size() * bytes_);
    }
    const std::size_t items_due = cut_.at(own_, round).size();
    call_.for_each_other([&](std::size_t other) {
      const range slice = slice_of(other);
      if (const range next = cut_.at(slice, round); call_.lends_buffers() && !next.empty()) {
        wire.send(other, lent.in + next.start() * bytes_, next.size() * bytes_);
      }
      if (items_due > 0) wire.expect(other, me_, items_due * layout_.width_of(other), nullptr);
      if (const range finished = result_window(slice, round); hears_results_ && !finished.empty()) {
        wire.expect(other, audience_, finished.size() * bytes_,
                    call_.lends_buffers() ? lent.out + finished.start() * bytes_ : nullptr);
      }
    });
  }

  void note_arrivals(std::size_t round) const {
    quay::arrivals& arrived = call_.shared.arrived[round % 2];
    const bool has_bundles = !cut_.at(own_, round).empty();
    const bool keeps_results = hears_results_ && !call_.lends_buffers();
    call_.for_each_other([&](std::size_t other) {
      if (has_bundles) arrived.bundles[other] = call_.wire().received(other, me_);
      if (keeps_results && !result_window(slice_of(other), round).empty()) {
        arrived.results[other] = call_.wire().received(other, audience_);
      }
    });
  }

 private:
  // A root's process cannot be sent both bundles and results in a round. So it owns everything if
  // it has one peer, and otherwise nothing.
  range slice_of(std::size_t process) const noexcept {
    const range items(0, call_.agreed.items);
    const std::size_t processes = call_.gate.processes();
    if (call_.agreed.shape() == pattern::reduce_scatter) {
      return plain_.blocks_of(call_.gate.ranks_of(process));
    }
    if (audience_ == transport::everyone) return plain_.slice(items, processes, process);
    if (processes == 2) return process == audience_ ? items : range();
    if (process == audience_) return {};
    return plain_.slice(items, processes - 1, process - (process > audience_ ? 1 : 0));
  }

  std::size_t longest_slice() const noexcept {
    std::size_t longest = own_.size();
    call_.for_each_other(
        [&](std::size_t other) { longest = std::max(longest, slice_of(other).size()); });
    return longest;
  }

  range result_window(range slice, std::size_t round) const noexcept {
    return has_results_ ? cut_.at(slice, round, cut_.lag()) : range();
  }

  const passage& call_;
  const bundles& layout_;
  job plain_;  // only for its arithmetic on indexes
  std::size_t me_;
  std::size_t bytes_;
  std::size_t audience_;
  bool has_results_;  // to pass on
  bool hears_results_;
  bool lends_result_;
  range own_;
  windows cut_;
};

}  // namespace

bool can_slice(const passage& call, const bundles& layout) noexcept {
  const pattern shape = call.agreed.shape();
  return shape != pattern::scan && shape != pattern::exclusive_scan &&
         items_in_a_round(call, layout) > 0;
}

bool reduce_sliced(const passage& call, const bundles& layout) {
  return sliced_plan(call, layout).run();
}

}  // namespace lockstep::detail
