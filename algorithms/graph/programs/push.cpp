#include "push.hpp"

#include <algorithm>
#include <cstdint>

#include "tasks.hpp"

namespace lockstep::detail::pregel {
namespace {

// Enough to repay a trip to the workers.
constexpr std::uint64_t least_push_copies = 1 << 13;

/// Is shown the copies in order, and writes those that are one task's.
class notice_writer {
 public:
  notice_writer(address* notices, range share) : notices_(notices), share_(share) {}

  /// Passes over so many copies if none of them is this task's.
  bool skip(std::uint64_t copies) {
    if (copies != 0 && seen_ < share_.stop() && seen_ + copies > share_.start()) return false;
    seen_ += copies;
    return true;
  }

  void write(vertex from, std::span<const vertex> recipients) {
    const std::size_t stop = std::min(seen_ + recipients.size(), share_.stop());
    for (std::size_t i = std::max(seen_, share_.start()); i < stop; ++i) {
      notices_[i] = {.to = recipients[i - seen_], .from = from};
    }
    seen_ += recipients.size();
  }

 private:
  address* notices_;
  range share_;
  std::size_t seen_ = 0;
};

}  // namespace

void push_posts(runtime& rt, const graph::csr_graph& graph, const block_map& map,
                const post_marks& posted, std::span<const active_block> active, mail& notices) {
  std::uint64_t copies = 0;
  for (const active_block& each : active) copies += each.marks.copies();
  const std::span<std::byte> room = notices.refill(rt, copies);

  const std::size_t tasks = task_count(copies, least_push_copies, 2 * rt.workers());
  run_tasks(rt, tasks, [&](std::size_t task) {
    notice_writer writer(reinterpret_cast<address*>(room.data()), share_of(copies, task, tasks));
    for (const active_block& each : active) {
      if (writer.skip(each.marks.copies())) continue;
      for (const std::size_t group : map.blocks()[each.block].groups) {
        const mask to_out = posted.to_out[group];
        const mask to_in = posted.to_in[group];
        for (mask rest = to_out | to_in; rest != 0; rest = without_first(rest)) {
          const vertex v = static_cast<vertex>(group * group_size) + first_of(rest);
          if ((to_out & bit_of(v)) != 0) writer.write(v, graph.out().neighbours(v));
          if ((to_in & bit_of(v)) != 0) writer.write(v, graph.in().neighbours(v));
        }
      }
    }
  });

  const mail::pile unsorted = room;
  notices.sort(rt, {&unsorted, 1}, graph.vertex_count());
}

}  // namespace lockstep::detail::pregel
