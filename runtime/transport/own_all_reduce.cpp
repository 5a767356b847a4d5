// An all-reduce that the network does by its own means. Narrow types still travel wide and are
// rounded once, and a mean is a sum that is divided afterwards.

#include <algorithm>

#include "collective/reduction.hpp"
#include "transport/passage.hpp"

namespace lockstep::detail {
namespace {

format format_in_network(const collective_call& call) noexcept {
  return is_narrow(call.numbers) ? format::float32 : call.numbers;
}

opcode opcode_in_network(const collective_call& call) noexcept {
  return call.code == opcode::mean ? opcode::sum : call.code;
}

}  // namespace

bool can_reduce_in_network(const passage& call) noexcept {
  const collective_call& kind = *call.agreed.call;
  const pattern shape = kind.shape;
  return (shape == pattern::all_reduce || shape == pattern::none) && call.agreed.items > 0 &&
         kind.numbers != format::none && kind.code != opcode::own &&
         kind.code != opcode::exact_sum &&
         call.wire().has_own_all_reduce(format_in_network(kind), opcode_in_network(kind));
}

bool reduce_in_network(const passage& call) {
  const collective_call& kind = *call.agreed.call;
  emissary& self = call.self;
  const std::size_t wide_bytes = reducer(kind, call.agreed.operation).wide_bytes();
  const std::size_t values_each = is_narrow(kind.numbers) ? wide_bytes / sizeof(float) : 1;
  const std::size_t most =
      std::min(call.wire().about().most_to_all / wide_bytes, call.agreed.items);
  const bool is_direct = self.owns_buffers && !is_narrow(kind.numbers) && kind.code != opcode::mean;
  const auto trade = [&](const std::byte* in, std::byte* out, std::size_t items) {
    call.wire().own_all_reduce(format_in_network(kind), opcode_in_network(kind), in, out,
                               items * values_each);
  };

  if (call.is_first() && !is_direct) call.shared.spare.at_least(most * wide_bytes);
  for (std::size_t start = 0; start < call.agreed.items; start += most) {
    const job work = call.work();
    const range window(start, std::min(start + most, call.agreed.items));
    const range local = work.local_ranks();
    if (is_direct) {
      trade(work.input(local.start(), start), work.output(local.start(), start), window.size());
      continue;
    }
    if (!self.meet()) return false;
    std::byte* const wide = call.shared.spare.data();
    const range some = work.slice(window, self.count, self.index);
    std::byte* const own = wide + (some.start() - start) * wide_bytes;
    if (!self.reach_out([&] { reduction(work).fold_inputs(local, some, own); }) || !self.meet()) {
      return false;
    }
    if (call.is_first()) trade(wide, wide, window.size());
    const auto deliver = [&] { reduction(call.work()).deliver_wide(own, some, local); };
    if (!self.meet() || !self.reach_out(deliver)) return false;
  }
  return self.meet();
}

}  // namespace lockstep::detail
