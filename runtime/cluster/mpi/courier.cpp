#include "cluster/mpi/courier.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cluster/mpi/library.hpp"

namespace lockstep::detail::mpi {
namespace {

enum tag : int { short_tag, long_tag };

/// MPI keeps the short letters that find no receive. Long ones wait for one, so more receives let
/// more transfers overlap, and fewer keep their memory in the cache.
constexpr std::size_t short_slots = 4;
constexpr std::size_t most_long_slots = 8;

int on_the_wire(const letter& whole) { return static_cast<int>(sizeof(heading) + whole.bytes); }

}  // namespace

courier::courier(MPI_Comm own, std::size_t processes)
    : comm_(own),
      slots_(short_slots + std::min(processes - 1, most_long_slots)),
      requests_(slots_, MPI_REQUEST_NULL),
      errands_(slots_),
      posted_to_(processes) {}

void courier::listen(std::size_t slot) {
  const bool is_short = slot < short_slots;
  letter& empty = errands_[slot].carried;
  if (!empty.start) empty = paper_->blank(is_short ? letter::longest_short : letter::longest);
  check(MPI_Irecv(empty.start.get(), on_the_wire(empty), MPI_BYTE, MPI_ANY_SOURCE,
                  is_short ? short_tag : long_tag, comm_, &requests_[slot]));
}

letter courier::take(std::size_t slot, const MPI_Status& status) {
  int length = 0;
  check(MPI_Get_count(&status, MPI_BYTE, &length));
  const std::size_t bytes = static_cast<std::size_t>(length) - sizeof(heading);
  letter& filled = errands_[slot].carried;
  // With letters from a thousand peers, none may keep much more memory than it needs.
  if (posted_to_.size() > most_long_slots && bytes < filled.bytes / 4) {
    letter copy = paper_->blank(bytes, filled.head());
    std::memcpy(copy.body(), filled.body(), bytes);
    return copy;
  }
  return {std::move(filled.start), bytes};
}

void courier::post(int to, const letter& sent, const docket& purpose) {
  if (requests_.size() == requests_.capacity()) requests_.reserve(2 * requests_.size());
  errands_.push_back({sent, to, purpose});
  requests_.push_back(MPI_REQUEST_NULL);
  check(MPI_Isend(sent.start.get(), on_the_wire(sent), MPI_BYTE, to,
                  sent.bytes <= letter::longest_short ? short_tag : long_tag, comm_,
                  &requests_.back()));
  ++posted_to_[static_cast<std::size_t>(to)];
}

void courier::poll(function_ref<void(letter&&)> deliver) {
  // Only now, so that this process's next letter is announced before it accepts the other's. Over
  // TCP the answer to it would otherwise queue behind that transfer, and the two would take turns.
  for (std::size_t slot = 0; slot < slots_; ++slot) {
    if (requests_[slot] == MPI_REQUEST_NULL) listen(slot);
  }
  completed_.resize(requests_.size());
  statuses_.resize(requests_.size());
  int count = 0;
  check(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count,
                     completed_.data(), statuses_.data()));
  if (count <= 0) return;

  std::size_t kept = slots_;
  for (std::size_t at = slots_; at < requests_.size(); ++at) {
    if (requests_[at] == MPI_REQUEST_NULL) continue;
    std::swap(requests_[kept], requests_[at]);
    std::swap(errands_[kept++], errands_[at]);
  }
  requests_.resize(kept);
  errands_.resize(kept);

  for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
    const auto slot = static_cast<std::size_t>(completed_[i]);
    if (slot >= slots_) continue;
    ++received_;
    deliver(take(slot, statuses_[i]));
  }
}

std::vector<int> courier::addressees(const docket& purpose) const {
  std::vector<int> peers;
  for (const errand& each : errands_) {
    if (each.purpose == purpose) peers.push_back(each.peer);
  }
  return peers;
}

bool courier::wind_up() {
  if (comm_ == MPI_COMM_NULL) return true;
  if (!std::exchange(is_reckoning_, true)) {
    check(MPI_Ireduce_scatter_block(posted_to_.data(), &due_, 1, MPI_UINT64_T, MPI_SUM, comm_,
                                    &reckoning_));
  }
  poll([](const letter&) {});
  int is_reckoned = 0;
  check(MPI_Test(&reckoning_, &is_reckoned, MPI_STATUS_IGNORE));
  if (is_reckoned == 0 || received_ < due_ || requests_.size() > slots_) return false;

  for (MPI_Request& unmatched : requests_) {
    if (unmatched != MPI_REQUEST_NULL) check(MPI_Cancel(&unmatched));
  }
  check(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
  check(MPI_Comm_free(&comm_));
  return true;
}

}  // namespace lockstep::detail::mpi
