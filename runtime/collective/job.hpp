// The work of one collective over buffers, apart from who does it and when they meet.
//
// Items are numbered along the longer buffer. Any worker can do any run of them, for any run of the
// ranks that receive: it reads every input before it writes an output, which is what lets calls be
// in place. An algorithm is a way to deal out those runs.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/function_ref.hpp>
#include <lockstep/range.hpp>

#include "collective/terms.hpp"

namespace lockstep::detail {

constexpr range overlap(range a, range b) noexcept {
  const std::size_t start = std::max(a.start(), b.start());
  return {start, std::max(start, std::min(a.stop(), b.stop()))};
}

/// Calls `visit(range)` for consecutive runs of at most `most` indexes.
template <class Visit>
void in_runs_of(std::size_t most, range whole, const Visit& visit) {
  for (std::size_t start = whole.start(); start < whole.stop(); start += most) {
    visit(range(start, std::min(start + most, whole.stop())));
  }
}

/// Memory that one worker uses between two meetings.
struct workspace {
  byte_buffer tiles;
  std::vector<const float*> float_rows;
  std::vector<const double*> double_rows;
};

/// What a rank leaves for the other workers.
struct alignas(line_pair) desk {
  buffers own;
  /// Copies of its input, for odd and even calls, since a rank can be one call ahead.
  std::array<byte_buffer, 2> stages;
};

class job {
 public:
  /// Gives a copy of a rank's input.
  using staged_inputs = function_ref<const std::byte*(std::size_t rank)>;

  /// `reader` is a rank whose desk is near.
  job(const terms& agreed, std::span<const desk> desks, std::size_t reader, workspace& room,
      const staged_inputs* stages = nullptr) noexcept;
  /// For a group of `total` ranks, of which this process has those from `first` on. Only they can
  /// receive, and the others' inputs can be read only after `read_from`.
  job(const terms& agreed, std::span<const desk> local, workspace& room, std::size_t first,
      std::size_t total) noexcept;

  /// Fences its streamed stores. So a job that writes other workers' buffers must end inside
  /// `reach_out`, before anyone is told that the writes are over.
  ~job();
  job(const job&) = delete;
  job& operator=(const job&) = delete;

  /// From now on inputs come from `stages`, whose copies begin at an item, or else from the desks.
  void read_from(const staged_inputs* stages, std::size_t first_item) noexcept {
    stages_ = stages;
    first_staged_ = first_item;
  }

  /// Does one of `parts` even parts of the whole job, or of an `all_to_all` within the process.
  void run_part(std::size_t part, std::size_t parts) const;

  /// Writes what `items` bring to `receivers`.
  void run(range items, range receivers) const;

  /// One of `parts` even parts of `items`, which begins at a cache line if they do.
  range slice(range items, std::size_t parts, std::size_t part) const noexcept;

  const terms& agreed() const noexcept { return agreed_; }
  const collective_call& call() const noexcept { return *agreed_.call; }
  range ranks() const noexcept { return {0, total_}; }
  range local_ranks() const noexcept { return {first_, first_ + desks_.size()}; }
  const buffers& buffers_of(std::size_t rank) const noexcept { return desks_[rank - first_].own; }
  workspace& room() const noexcept { return room_; }
  bool is_streaming() const noexcept { return is_streaming_; }

  /// Makes writes to the outputs bypass the cache, as they do anyway when the outputs are long.
  void stream() noexcept { is_streaming_ = true; }

  const std::byte* input(std::size_t rank, std::size_t item) const {
    if (stages_ != nullptr) return (*stages_)(rank) + (item - first_staged_) * call().bytes;
    return buffers_of(rank).in + item * call().bytes;
  }
  std::byte* output(std::size_t rank, std::size_t item) const noexcept {
    return buffers_of(rank).out + item * call().bytes;
  }

  /// Those of `items` that any of `receivers` gets.
  range wanted(range items, range receivers) const noexcept;

  /// Calls `visit(range, out)` for each place in the receivers' outputs where some of `items` go.
  template <class Visit>
  void for_each_place(range items, range receivers, const Visit& visit) const {
    const pattern shape = agreed_.shape();
    if (shape == pattern::scatter || shape == pattern::reduce_scatter) {
      return for_each_block(wanted(items, receivers), [&](std::size_t rank, range part) {
        visit(part, output(rank, part.start() - offset(rank)));
      });
    }
    const bool is_for_root = shape == pattern::gather || shape == pattern::reduce;
    if (is_for_root) receivers = overlap(receivers, {agreed_.root, agreed_.root + 1});
    for (const std::size_t rank : receivers) {
      if (is_for_root || rank != agreed_.root) visit(items, output(rank, items.start()));
    }
  }

  /// Copies finished items to all those places.
  void deliver(const std::byte* finished, range items, range receivers) const;
  void copy(std::byte* out, const std::byte* in, std::size_t items) const noexcept;

  /// The items of some ranks' blocks.
  range blocks_of(range some) const noexcept { return {offset(some.start()), offset(some.stop())}; }

  /// For `all_to_all`: where a block lies in a local sender's input, or a local receiver's output.
  range block_sent(std::size_t from, std::size_t to) const noexcept;
  range block_received(std::size_t from, std::size_t to) const noexcept;
  bool is_in_place(std::size_t rank) const noexcept {
    return buffers_of(rank).in == buffers_of(rank).out;
  }

  /// For an uneven one: throws `error` unless each of `receivers` expects what local ranks send, or
  /// unless `to` expects one block. Without `ids_in_run`, the error has the ids in the group.
  void check_counts(range receivers, std::span<const std::size_t> ids_in_run) const;
  void check_block(std::size_t from, std::size_t to, std::size_t sent, bool is_sent_in_place,
                   std::span<const std::size_t> ids_in_run) const;

 private:
  std::size_t offset(std::size_t rank) const noexcept {
    return agreed_.is_uneven ? offsets_[rank] : rank * agreed_.block;
  }
  std::size_t owner_of(std::size_t item) const noexcept;

  template <class Visit>
  void for_each_block(range items, const Visit& visit) const {
    if (items.empty()) return;
    for (std::size_t rank = owner_of(items.start()); offset(rank) < items.stop(); ++rank) {
      const range part = overlap(items, {offset(rank), offset(rank + 1)});
      if (!part.empty()) visit(rank, part);
    }
  }

  void exchange(range receivers, std::size_t part, std::size_t parts) const;

  const terms& agreed_;
  std::span<const desk> desks_;
  std::span<const std::size_t> offsets_;
  workspace& room_;
  const staged_inputs* stages_;
  std::size_t first_staged_ = 0;
  std::size_t first_ = 0;
  std::size_t total_;
  bool is_streaming_;
};

}  // namespace lockstep::detail
