// The ceiling. It is still a collective: a thread touches the other's buffers only while both are
// in the call, and when it returns its output is complete and its input free.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <vector>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "harness/cores.hpp"
#include "peers.hpp"

namespace lockstep::bench {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t line_items = 64 / sizeof(float);

// Asking for the other core's lines this many items early saves up to a quarter. More saves less.
constexpr std::size_t lookahead = 256;

// Writes the sum of the sources to every target. A copy is the case of one each.
template <bool Streaming = false, std::size_t Sources, std::size_t Targets>
void pour(const float* const (&sources)[Sources], float* const (&targets)[Targets],
          std::size_t count) {
  const auto from = std::to_array(sources);
  const auto to = std::to_array(targets);
  const hn::CappedTag<float, line_items> tag;
  std::size_t i = 0;
  for (; i + line_items <= count; i += line_items) {
    if (i + lookahead < count) {
      for (const float* source : from) __builtin_prefetch(source + i + lookahead);
      if constexpr (!Streaming) {
        for (float* target : to) __builtin_prefetch(target + i + lookahead, 1);
      }
    }
    for (std::size_t at = i; at < i + line_items; at += hn::Lanes(tag)) {
      auto total = hn::LoadU(tag, from[0] + at);
      if constexpr (Sources == 2) total = hn::Add(total, hn::LoadU(tag, from[1] + at));
      for (float* target : to) {
        if constexpr (Streaming) {
          hn::Stream(total, tag, target + at);
        } else {
          hn::StoreU(total, tag, target + at);
        }
      }
    }
  }
  for (; i < count; ++i) {
    const float total = Sources == 2 ? from.front()[i] + from.back()[i] : from.front()[i];
    for (float* target : to) target[i] = total;
  }
  if constexpr (Streaming) hwy::FlushStream();
}

// The first few items share the flag's cache line.
struct alignas(128) mailbox {
  std::atomic<unsigned> meeting = 0;
  alignas(32) std::array<float, most_staged_bytes / sizeof(float)> items{};
};

// By rank, and then two that are used in turn.
using mailboxes = std::array<std::array<mailbox, 2>, 2>;

class bare_rank {
 public:
  bare_rank(std::size_t rank, mailboxes& boxes, payload_pair<float>& data)
      : rank_(rank),
        boxes_(boxes),
        shape_(data.work.shape),
        count_(data.work.count),
        in_{data[0].in().data(), data[1].in().data()},
        out_{data[0].out().data(), data[1].out().data()} {}

  void staged() {
    const bool sends =
        shape_ == pattern::all_reduce || rank_ == (shape_ == pattern::gather ? 1 : 0);
    if (sends) copy_to(next_box().items.data(), in_[rank_]);
    post();
    if (shape_ == pattern::gather && !sends) copy_to(out_[0], in_[0]);
    const float* theirs = await().items.data();
    if (shape_ == pattern::all_reduce) {
      pour({in_[rank_], theirs}, {out_[rank_]}, count_);
    } else if (!sends) {
      copy_to(out_[rank_] + (shape_ == pattern::gather ? count_ : 0), theirs);
    }
  }

  void pulled() {
    post();
    if (shape_ == pattern::gather && rank_ == 0) pour({in_[0]}, {out_[0]}, count_);
    await();
    if (shape_ == pattern::all_reduce) pour({in_[0], in_[1]}, {out_[rank_]}, count_);
    if (shape_ == pattern::broadcast && rank_ == 1) pour({in_[0]}, {out_[1]}, count_);
    if (shape_ == pattern::gather && rank_ == 0) pour({in_[1]}, {out_[0] + count_}, count_);
    meet();
  }

  template <bool Streaming>
  void sliced() {
    const std::size_t half = count_ / 2 / line_items * line_items;
    const std::size_t start = rank_ * half;
    const std::size_t length = rank_ == 0 ? half : count_ - half;
    meet();
    if (shape_ == pattern::all_reduce) {
      pour<Streaming>({in_[0] + start, in_[1] + start}, {out_[0] + start, out_[1] + start}, length);
    } else if (shape_ == pattern::broadcast) {
      pour<Streaming>({in_[0] + start}, {out_[1] + start}, length);
    } else {
      // Streaming stores must be aligned.
      const std::size_t head = std::min(count_, (0 - rank_ * count_) % line_items);
      float* block = out_[0] + rank_ * count_;
      pour({in_[rank_]}, {block}, head);
      pour<Streaming>({in_[rank_] + head}, {block + head}, count_ - head);
    }
    meet();
  }

 private:
  void copy_to(float* target, const float* source) const {
    std::memcpy(target, source, count_ * sizeof(float));
  }

  mailbox& next_box() { return boxes_[rank_][(meetings_ + 1) % 2]; }

  void post() {
    mailbox& own = next_box();
    own.meeting.store(++meetings_, std::memory_order_release);  // for the acquire in `await`
  }

  const mailbox& await() const {
    const mailbox& theirs = boxes_[1 - rank_][meetings_ % 2];
    while (theirs.meeting.load(std::memory_order_acquire) != meetings_) {
    }
    return theirs;
  }

  void meet() {
    post();
    await();
  }

  std::size_t rank_;
  mailboxes& boxes_;
  pattern shape_;
  std::size_t count_;
  std::array<const float*, 2> in_;
  std::array<float*, 2> out_;
  unsigned meetings_ = 0;
};

}  // namespace

outcome bare_round(payload_pair<float>& data, bare_method method, unsigned round) {
  // A line's latency depends on its address, so the rounds use different ones.
  std::vector<mailboxes> instances(16);
  course track(course::iterations_for(data.bytes()));
  on_pinned_threads(2, [&](std::size_t rank) {
    bare_rank self(rank, instances[round % instances.size()], data);
    switch (method) {
      case bare_method::staged:
        return track.run(rank, data[rank], [&] { self.staged(); });
      case bare_method::pulled:
        return track.run(rank, data[rank], [&] { self.pulled(); });
      case bare_method::sliced:
        return track.run(rank, data[rank], [&] { self.sliced<false>(); });
      case bare_method::streamed:
        return track.run(rank, data[rank], [&] { self.sliced<true>(); });
    }
  });
  return track.result();
}

outcome memcpy_round(payload_pair<float>& data) {
  course track(course::iterations_for(data.bytes()));
  on_pinned_threads(2, [&](std::size_t rank) {
    payload<float>& own = data[rank];
    track.run(rank, own, [&] { std::memcpy(own.out().data(), own.in().data(), data.bytes()); });
  });
  return track.result();
}

}  // namespace lockstep::bench
