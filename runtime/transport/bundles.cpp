#include "transport/bundles.hpp"

#include <algorithm>

#include "collective/fixed_order.hpp"
#include "collective/kernels.hpp"
#include "collective/reduction.hpp"
#include "transport/gateway.hpp"

namespace lockstep::detail {

subtree_table::subtree_table(const gateway& gate) : entries_(gate.processes()) {
  for (std::size_t process = 0; entry & each : entries_) {
    each.ranks = gate.ranks_of(process++);
    for_each_subtree({0, gate.total()}, each.ranks, [&](range node) {
      if (node.size() == 1) return each.single.push_back(node.start());
      each.folded.push_back(node);
    });
  }
}

bundles::bundles(const gateway& gate, const subtree_table& table, const terms& agreed) noexcept
    : gate_(gate),
      table_(table),
      bytes_(agreed.call->bytes),
      wide_bytes_(is_narrow(agreed.call->numbers)
                      ? reducer(*agreed.call, agreed.operation).wide_bytes()
                      : bytes_),
      is_exact_(agreed.call->code == opcode::exact_sum) {
  for (const std::size_t process : range(0, gate.processes())) {
    widest_ = std::max(widest_, width_of(process));
    total_width_ += width_of(process);
  }
}

std::size_t bundles::width_of(std::size_t process) const noexcept {
  const subtree_table::entry& rows = table_[process];
  if (is_exact_) return rows.ranks.size() * bytes_;
  return rows.folded.size() * wide_bytes_ + rows.single.size() * bytes_;
}

// Where a rank's own row starts, in a bundle of one item.
std::size_t bundles::single_row(std::size_t process, std::size_t rank) const noexcept {
  const subtree_table::entry& rows = table_[process];
  if (is_exact_) return (rank - rows.ranks.start()) * bytes_;
  return rows.folded.size() * wide_bytes_ + (rank == rows.single.front() ? 0 : bytes_);
}

void bundles::pack(const job& work, range window, range some, std::byte* bundle) const {
  if (some.empty()) return;
  const std::size_t skipped = some.start() - window.start();
  const auto copy_input = [&](std::size_t rank) {
    copy_bytes(bundle + single_row(gate_.id(), rank) * window.size() + skipped * bytes_,
               work.buffers_of(rank).in + some.start() * bytes_, some.size() * bytes_, false);
  };
  const subtree_table::entry& rows = table_[gate_.id()];
  if (is_exact_) {
    for (const std::size_t rank : rows.ranks) copy_input(rank);
    return;
  }
  for (const std::size_t rank : rows.single) copy_input(rank);
  for (std::size_t row = 0; const range node : rows.folded) {
    reduction(work).fold_inputs(node, some,
                                bundle + (row++ * window.size() + skipped) * wide_bytes_);
  }
}

void bundles::combine(job& work, range window, range some, std::span<const std::byte* const> others,
                      std::byte* copy) const {
  if (some.empty()) return;
  const range local = work.local_ranks();
  const auto input_of = [&](std::size_t rank) {
    if (local.contains(rank)) return work.buffers_of(rank).in + window.start() * bytes_;
    const std::size_t process = gate_.process_of(rank);
    return others[process] + single_row(process, rank) * window.size();
  };
  const auto partial_of = [&](range node, std::size_t item) -> const std::byte* {
    if (node.size() == 1 || local.contains(node.start())) return nullptr;
    const std::size_t process = gate_.process_of(node.start());
    const std::vector<range>& folded = table_[process].folded;
    const auto row = static_cast<std::size_t>(std::ranges::find(folded, node) - folded.begin());
    if (row == folded.size()) return nullptr;
    return others[process] + (row * window.size() + item - window.start()) * wide_bytes_;
  };
  const job::staged_inputs inputs = input_of;
  work.read_from(&inputs, window.start());
  if (copy != nullptr) copy += (some.start() - window.start()) * bytes_;
  reduction(work, partial_of).run(some, local, copy);
  work.read_from(nullptr, 0);
}

}  // namespace lockstep::detail
