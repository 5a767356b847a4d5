#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <lockstep/detail/byte_buffer.hpp>

#include "transport/gateway.hpp"

namespace lockstep::detail {

/// The keys of a group's branches. Those of the groups that are split from it count up from the
/// last.
enum class branch_key : std::uint8_t { courier, first_split };

/// What a group has more if it spans processes. Only the thread that is talking uses it.
class frontier {
 public:
  explicit frontier(std::shared_ptr<gateway> way)
      : gate(std::move(way)), told_(gate->processes()), heard_(gate->processes()) {}

  /// A barrier at which each process tells all the others the same bytes.
  void tell_all(std::uint64_t signature, std::span<const std::byte> bytes, lookout& watch) {
    std::ranges::fill(told_, bytes);
    gate->exchange(signature, told_, heard_, watch);
  }

  /// What a process told. For this one, it is a view of what was passed.
  template <class T>
  std::span<const T> told_by(std::size_t process) const noexcept {
    const std::span<const std::byte> bytes =
        process == gate->id() ? told_[process]
                              : std::span(heard_[process].data(), heard_[process].size());
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  std::shared_ptr<gateway> gate;
  std::uint64_t next_key = static_cast<std::uint64_t>(branch_key::first_split);

 private:
  std::vector<std::span<const std::byte>> told_;
  std::vector<byte_buffer> heard_;
};

}  // namespace lockstep::detail
