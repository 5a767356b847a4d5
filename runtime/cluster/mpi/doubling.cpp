#include "cluster/mpi/doubling.hpp"

#include <algorithm>

#include "cluster/mpi/routes.hpp"

namespace lockstep::detail::mpi {
namespace {

/// An empty step is a letter too.
std::size_t pieces_of(std::size_t bytes) {
  return std::max<std::size_t>(1, (bytes + letter::longest - 1) / letter::longest);
}

}  // namespace

std::size_t doubling::blocks_in(std::size_t step) const noexcept {
  const std::size_t gap = std::size_t{1} << step;
  return std::min(gap, processes_ - gap);
}

range doubling::incoming(std::size_t step) const noexcept {
  const std::size_t gap = std::size_t{1} << step;
  return {offsets_[gap], offsets_[gap + blocks_in(step)]};
}

void doubling::begin(function_ref<std::size_t(std::size_t)> length_from) {
  offsets_.resize(processes_ + 1);
  for (std::size_t behind = 0, origin = place_; behind < processes_; ++behind) {
    offsets_[behind + 1] = offsets_[behind] + (length_from(origin) + 15) / 16 * 16;
    origin = (origin == 0 ? processes_ : origin) - 1;
  }
  std::fill_n(blocks_.at_least(offsets_.back()), offsets_[1], std::byte{});
  pieces_due_.resize(doubling_steps(processes_));
  for (std::size_t step = 0; step < pieces_due_.size(); ++step) {
    pieces_due_[step] = pieces_of(incoming(step).size());
  }
  steps_sent_ = 0;
}

bool doubling::take(const letter& arrived) {
  const std::size_t step = arrived.head().step;
  if (step >= pieces_due_.size() || pieces_due_[step] == 0) return false;
  const range bytes = incoming(step);
  const std::size_t first = bytes.start() + arrived.head().piece * letter::longest;
  if (first > bytes.stop() || arrived.bytes != std::min(letter::longest, bytes.stop() - first)) {
    return false;
  }
  std::copy_n(arrived.body(), arrived.bytes, blocks_.data() + first);
  --pieces_due_[step];
  return true;
}

void doubling::advance(function_ref<void(const piece&)> send) {
  for (; steps_sent_ < pieces_due_.size(); ++steps_sent_) {
    if (steps_sent_ > 0 && pieces_due_[steps_sent_ - 1] > 0) return;
    const std::size_t bytes = offsets_[blocks_in(steps_sent_)];
    for (std::size_t index = 0; index < pieces_of(bytes); ++index) {
      const std::size_t first = index * letter::longest;
      send({.to = (place_ + (std::size_t{1} << steps_sent_)) % processes_,
            .step = steps_sent_,
            .index = index,
            .data = blocks_.data() + first,
            .bytes = std::min(letter::longest, bytes - first)});
    }
  }
}

std::optional<std::size_t> doubling::awaited() const noexcept {
  for (std::size_t step = 0; step < pieces_due_.size(); ++step) {
    if (pieces_due_[step] > 0) return (place_ + processes_ - (std::size_t{1} << step)) % processes_;
  }
  return std::nullopt;
}

}  // namespace lockstep::detail::mpi
