#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lockstep/detail/function_ref.hpp>
#include <lockstep/detail/rank_record.hpp>
#include <lockstep/detail/wait.hpp>

namespace lockstep::detail {

/// How far each rank of a group has come in one series of calls: its ordinary ones, or its
/// asynchronous ones. A call ends only after all have made it, so this says who waits for whom.
class ledger {
 public:
  enum class series : std::uint8_t { blocking, asynchronous };

  ledger(std::vector<std::size_t> ids_in_run, series calls)
      : ids_(std::move(ids_in_run)), entries_(ids_.size()), series_(calls) {}

  std::size_t size() const noexcept { return ids_.size(); }
  std::span<const std::size_t> ids_in_run() const noexcept { return ids_; }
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

 private:
  struct alignas(line_pair) entry {
    rank_record record;
    std::atomic<std::uint64_t> awaited = 0;
  };

  std::vector<std::size_t> ids_;
  std::vector<entry> entries_;
  series series_;
};

std::string describe(const rank_record& record);

}  // namespace lockstep::detail
