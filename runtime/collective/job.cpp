#include "collective/job.hpp"

#include <string>

#include <lockstep/detail/chunk_plan.hpp>
#include <lockstep/error.hpp>

#include "collective/kernels.hpp"
#include "collective/reduction.hpp"

namespace lockstep::detail {
namespace {

// Outputs this long will not be in any cache when they are next read, so fetching their old
// contents is a waste.
constexpr std::size_t streaming_bytes = std::size_t{12} << 20;

// So much of a source stays in the L1 cache while it is copied to several receivers.
constexpr std::size_t fan_out_bytes = std::size_t{16} << 10;

// Slices are cut at multiples of this many items, so that two workers rarely write one line.
constexpr std::size_t slice_grain = 64;

}  // namespace

job::job(const terms& agreed, std::span<const desk> desks, std::size_t reader, workspace& room,
         const staged_inputs* stages) noexcept
    : agreed_(agreed),
      desks_(desks),
      offsets_(desks[reader].own.offsets),
      room_(room),
      stages_(stages),
      total_(desks.size()),
      is_streaming_(agreed.bytes() >= streaming_bytes) {}

job::job(const terms& agreed, std::span<const desk> local, workspace& room, std::size_t first,
         std::size_t total) noexcept
    : job(agreed, local, 0, room) {
  first_ = first;
  total_ = total;
}

job::~job() {
  if (is_streaming_) finish_streaming();
}

range job::slice(range items, std::size_t parts, std::size_t part) const noexcept {
  const std::size_t grain = call().bytes >= slice_grain ? 1 : slice_grain;
  const range grains = even_part((items.size() + grain - 1) / grain, parts, part);
  return {std::min(items.start() + grains.start() * grain, items.stop()),
          std::min(items.start() + grains.stop() * grain, items.stop())};
}

void job::run_part(std::size_t part, std::size_t parts) const {
  if (agreed_.shape() != pattern::all_to_all) {
    return run(slice({0, agreed_.items}, parts, part), ranks());
  }
  // Whole blocks if there are enough receivers to go round, and otherwise a part of each.
  const std::size_t size = desks_.size();
  if (parts <= size) {
    const range receivers = even_part(size, parts, part);
    return exchange({first_ + receivers.start(), first_ + receivers.stop()}, 0, 1);
  }
  const std::size_t receiver = first_ + part % size;
  exchange({receiver, receiver + 1}, part / size, even_part(parts, size, part % size).size());
}

void job::run(range items, range receivers) const {
  const pattern shape = agreed_.shape();
  if (shape == pattern::all_to_all) return exchange(receivers, 0, 1);
  items = wanted(items, receivers);
  if (items.empty()) return;
  if (is_reduction(shape)) return reduction(*this).run(items, receivers);
  if (shape == pattern::broadcast || shape == pattern::scatter) {
    return deliver(input(agreed_.root, items.start()), items, receivers);
  }
  for_each_block(items, [&](std::size_t rank, range part) {
    deliver(input(rank, part.start() - offset(rank)), part, receivers);
  });
}

range job::wanted(range items, range receivers) const noexcept {
  const pattern shape = agreed_.shape();
  if (shape == pattern::scatter || shape == pattern::reduce_scatter) {
    return overlap(items, blocks_of(receivers));
  }
  if (shape == pattern::gather || shape == pattern::reduce) {
    return receivers.contains(agreed_.root) ? items : range();
  }
  return receivers == range(agreed_.root, agreed_.root + 1) ? range() : items;
}

std::size_t job::owner_of(std::size_t item) const noexcept {
  if (!agreed_.is_uneven) return item == 0 ? 0 : item / agreed_.block;
  return static_cast<std::size_t>(std::ranges::upper_bound(offsets_, item) - offsets_.begin()) - 1;
}

void job::copy(std::byte* out, const std::byte* in, std::size_t items) const noexcept {
  if (out != in && items > 0) copy_bytes(out, in, items * call().bytes, is_streaming_);
}

void job::deliver(const std::byte* finished, range items, range receivers) const {
  const auto to_each_place = [&](range some) {
    for_each_place(some, receivers, [&](range part, std::byte* out) {
      copy(out, finished + (part.start() - items.start()) * call().bytes, part.size());
    });
  };
  const std::size_t copies = agreed_.shape() == pattern::broadcast    ? receivers.size() - 1
                             : agreed_.shape() == pattern::all_gather ? receivers.size()
                                                                      : 1;
  if (copies <= 1 || items.size() * call().bytes <= fan_out_bytes) return to_each_place(items);
  in_runs_of(std::max<std::size_t>(1, fan_out_bytes / call().bytes), items, to_each_place);
}

range job::block_sent(std::size_t from, std::size_t to) const noexcept {
  if (!agreed_.is_uneven) return {offset(to), offset(to + 1)};
  const std::vector<std::size_t>& offsets = buffers_of(from).offsets;
  return {offsets[to], offsets[to + 1]};
}

range job::block_received(std::size_t from, std::size_t to) const noexcept {
  if (!agreed_.is_uneven) return {offset(from), offset(from + 1)};
  const std::vector<std::size_t>& offsets = buffers_of(to).receive_offsets;
  return {offsets[from], offsets[from + 1]};
}

void job::check_counts(range receivers, std::span<const std::size_t> ids_in_run) const {
  for (const std::size_t to : receivers) {
    for (const std::size_t from : local_ranks()) {
      check_block(from, to, block_sent(from, to).size(), is_in_place(from), ids_in_run);
    }
  }
}

void job::check_block(std::size_t from, std::size_t to, std::size_t sent, bool is_sent_in_place,
                      std::span<const std::size_t> ids_in_run) const {
  const auto name = [&](std::size_t id) {
    return "rank " + std::to_string(ids_in_run.empty() ? id : ids_in_run[id]);
  };
  const std::size_t expected = block_received(from, to).size();
  if (sent != expected) {
    throw error("ranks disagree in all_to_all: " + name(from) + " sends " + std::to_string(sent) +
                " items to " + name(to) + ", which expects " + std::to_string(expected));
  }
  if (sent > 0 && is_sent_in_place != is_in_place(to)) {
    throw error("ranks disagree in all_to_all: of " + name(from) + " and " + name(to) +
                ", only one called it in place");
  }
}

// In place, two ranks' blocks for each other are swapped, and each rank does half of that.
void job::exchange(range receivers, std::size_t part, std::size_t parts) const {
  for (const std::size_t to : receivers) {
    const bool is_swap = stages_ == nullptr && is_in_place(to);
    for (const std::size_t step : local_ranks()) {
      const std::size_t from = first_ + (to + step) % desks_.size();  // so not all read one rank
      const range sent = block_sent(from, to);
      const std::size_t received = block_received(from, to).start();
      if (!is_swap) {
        const range some = slice({0, sent.size()}, parts, part);
        if (some.empty()) continue;
        copy(output(to, received + some.start()), input(from, sent.start() + some.start()),
             some.size());
      } else if (from != to) {
        const range some = slice(slice({0, sent.size()}, 2, to < from ? 0 : 1), parts, part);
        if (some.empty()) continue;
        std::swap_ranges(output(to, received + some.start()), output(to, received + some.stop()),
                         output(from, sent.start() + some.start()));
      }
    }
  }
}

}  // namespace lockstep::detail
