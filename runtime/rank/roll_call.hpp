#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <lockstep/detail/rank_record.hpp>
#include <lockstep/detail/wait.hpp>

#include "workers/watchdog.hpp"

namespace lockstep::detail {

/// Every rank's record, and the messages that say who is where.
class roll_call final : public watchdog::subject {
 public:
  explicit roll_call(std::size_t ranks) : entries_(ranks) {}

  std::size_t size() const noexcept { return entries_.size(); }
  rank_record& operator[](std::size_t id) noexcept { return entries_[id].record; }

  /// The rank's body has ended, one way or another.
  void sign_off(std::size_t id) noexcept { entries_[id].has_ended = true; }

  /// Who did what, among the ranks that have reached the same call as `witness`.
  std::string describe_mismatch(std::size_t witness) const;

  std::uint64_t progress() const noexcept override;
  std::optional<stall> diagnose() const override;

 private:
  struct alignas(line_pair) entry {
    rank_record record;
    std::atomic<bool> has_ended = false;
  };

  std::string describe_call(std::uint64_t number) const;

  std::vector<entry> entries_;
};

}  // namespace lockstep::detail
