// One group's asynchronous collectives, in a ring of slots.
//
// Each rank leaves its arguments in the slot of its next ticket. The last to do so checks that all
// agree, and cuts the job into pieces. From then on any worker may claim the next piece of the
// oldest such job, and whoever finishes the last one marks the slot as done. If the group spans
// processes, a courier does the jobs instead, each as one piece.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <lockstep/pending.hpp>

#include "collective/job.hpp"
#include "rank/ledger.hpp"

namespace lockstep::detail {

class courier;
class gateway;
class station;
class team;

class async_queue : public std::enable_shared_from_this<async_queue> {
 public:
  async_queue(team& players, const ledger& group, std::size_t crews);
  ~async_queue();
  async_queue(const async_queue&) = delete;
  async_queue& operator=(const async_queue&) = delete;

  /// For a group that spans processes: before its first call, and when its run has ended.
  void go_abroad(std::shared_ptr<gateway> group);
  void dismiss_courier() noexcept;

  /// These are for the rank in a seat, and do as its collectives do once the run has failed.
  pending start(std::size_t id, const request& asked);
  void wait(std::size_t id, std::uint64_t ticket);
  bool test(std::size_t id, std::uint64_t ticket);

  /// Returns once no worker will touch the call's buffers again. Any thread may call it.
  void settle(std::size_t id, std::uint64_t ticket) noexcept;

  bool is_done(std::uint64_t ticket) const noexcept { return slots_[ticket % depth].done > ticket; }
  bool is_dealt(std::uint64_t ticket) const noexcept { return cursor_ >> piece_bits > ticket; }
  bool has_work() const noexcept { return cursor_ >> piece_bits < ready_; }

  /// Does one piece, and says whether there was any.
  bool advance(station& worker) noexcept;

 private:
  friend courier;

  // Enough to keep the workers busy, and each costs a desk for every rank.
  static constexpr std::size_t depth = 32;
  static constexpr int piece_bits = 16;

  struct entry {
    terms agreed;
    call_site site;
    std::size_t count = 0;
  };

  struct alignas(line_pair) slot {
    std::atomic<std::size_t> started = 0;
    std::atomic<std::size_t> pieces = 0;
    std::atomic<std::size_t> unfinished = 0;
    std::atomic<std::uint64_t> done = 0;  // one more than the ticket of its last finished call
    std::size_t opener = 0;
    std::vector<entry> entries;
    std::vector<desk> desks;
  };

  std::size_t rank_of(std::size_t id) const noexcept { return starts_->ids_in_run()[id]; }
  void check_caller(std::size_t id) const;
  bool await(std::size_t id, std::uint64_t ticket) noexcept;
  void open(std::size_t id, std::uint64_t ticket);
  static std::string deed_of(const slot& call, std::size_t id);
  bool check_agreement(const slot& call, std::size_t witness);
  void look_for_leavers(std::size_t witness, std::uint64_t ticket);
  std::size_t pieces_of(const slot& call) const noexcept;

  team& players_;
  std::weak_ptr<const void> run_;  // expires with `players_`, which a `pending` may outlive
  std::shared_ptr<ledger> starts_;
  std::size_t crews_;
  std::array<slot, depth> slots_;
  alignas(line_pair) std::atomic<std::uint64_t> ready_ = 0;  // calls that all have started
  std::atomic<std::uint64_t> cursor_ = 0;  // the next piece, under its call's ticket
  std::atomic<deadline> next_look_ = deadline();
  std::unique_ptr<courier> courier_;
};

}  // namespace lockstep::detail
