#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lockstep/detail/rank_record.hpp>
#include <lockstep/detail/wait.hpp>
#include <lockstep/function_ref.hpp>
#include <lockstep/range.hpp>

namespace lockstep::detail {

/// A group's ranks.
struct roster {
  std::vector<std::size_t> members;  ///< Their ids in the run.
  range own;                         ///< Which of those are in this process.
  /// If it spans processes, the same in each, and no other group's. Others are mixed from the
  /// world's and small numbers, so that must be far from any: `mix(n, n)` is always zero.
  std::uint64_t key = 0x243F'6A88'85A3'08D3;

  bool spans_processes() const noexcept { return own.size() < members.size(); }
};

/// How far each rank of a group has come in one series of calls: its ordinary ones, or its
/// asynchronous ones. A call ends only after all have made it, so this says who waits for whom.
/// Only this process's ranks have entries, which are numbered from zero.
class ledger {
 public:
  enum class series : std::uint8_t { blocking, asynchronous };

  ledger(roster ranks, series calls)
      : ranks_(std::move(ranks)), entries_(ranks_.own.size()), series_(calls) {}

  std::size_t size() const noexcept { return entries_.size(); }
  std::span<const std::size_t> ids_in_run() const noexcept {
    return members().subspan(ranks_.own.start(), size());
  }
  std::span<const std::size_t> members() const noexcept { return ranks_.members; }
  range own_members() const noexcept { return ranks_.own; }
  const roster& ranks() const noexcept { return ranks_; }
  bool is_asynchronous() const noexcept { return series_ == series::asynchronous; }
  rank_record& operator[](std::size_t id) noexcept { return entries_[id].record; }
  const rank_record& operator[](std::size_t id) const noexcept { return entries_[id].record; }

  /// Notes that a rank will not go on until all have started so many asynchronous calls.
  void await(std::size_t id, std::uint64_t calls) noexcept { entries_[id].awaited = calls; }

  /// The rank is blocked unless every rank has made so many calls.
  std::uint64_t needed_by(std::size_t id) const noexcept {
    return is_asynchronous() ? entries_[id].awaited.load() : entries_[id].record.calls();
  }

  /// "ranks 0-2 called sync at main.cpp:12; rank 3 returned". Those with no deed are left out.
  std::string list(function_ref<std::string(std::size_t id)> deed_of) const;

  /// What the ledger cannot see: a call that all its ranks have made waits for other processes.
  struct absence {
    std::uint64_t call = 0;  ///< Counted from 1, and zero for none.
    std::vector<std::size_t> ranks = {};
    std::string processes = {};
  };
  void note(absence latest) noexcept {
    const std::lock_guard lock(mutex_);
    absent_ = std::move(latest);
  }
  absence absent() const {
    const std::lock_guard lock(mutex_);
    return absent_;
  }

  /// Of a blocking series: whether the group has an asynchronous one too.
  std::atomic<bool> has_twin = false;

 private:
  struct alignas(line_pair) entry {
    rank_record record;
    std::atomic<std::uint64_t> awaited = 0;
  };

  roster ranks_;
  std::vector<entry> entries_;
  series series_;
  mutable std::mutex mutex_;
  absence absent_;
};

std::string describe(const rank_record& record);

}  // namespace lockstep::detail
