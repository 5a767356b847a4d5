#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include <lockstep/detail/collective_call.hpp>

#include "device/queue.hpp"

namespace lockstep::detail {

/// Devices joined by their plug-in's own collectives, such as NCCL. One thread calls for them all.
class clique {
 public:
  /// Throws `device_error` unless they are different devices of one plug-in that has such.
  explicit clique(std::span<const device> members);

  bool joins(std::span<const device> members) const noexcept;

  /// The lists have a region for each member, empty where the call uses none. It returns, or
  /// throws, only when no work is left running.
  void run(pattern shape, arithmetic how, std::size_t root, std::span<const region> inputs,
           std::span<const region> outputs);

 private:
  std::deque<queue> queues_;
  owned<lockstep_clique, &lockstep_plugin::destroy_clique> handle_;
};

}  // namespace lockstep::detail
