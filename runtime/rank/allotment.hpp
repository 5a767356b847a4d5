#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include <lockstep/range.hpp>
#include <lockstep/run_options.hpp>

#include "transport/gateway.hpp"

namespace lockstep::detail {

/// Which of a run's ranks this process has, and its way to the others.
struct allotment {
  std::size_t total = 0;
  range own;
  std::shared_ptr<gateway> gate = nullptr;        ///< Null in a run of one process.
  std::shared_ptr<gateway> spare_gate = nullptr;  ///< For an inquest. It fails apart from `gate`.
  std::size_t machine = 0;                        ///< The first process with this one's host name.
  bool shares_trace_path = false;                 ///< With another process.

  /// "ranks 4-7 of process 1 (pid 4711)", if there is a gateway.
  std::string name() const;
};

/// With no number, each process gets a rank for each of its `workers`. It is a collective call of
/// `across`, if there is one. Throws `error`, in all the processes, for an impossible number or if
/// they differ in it.
allotment allot_ranks(std::optional<std::size_t> ranks, std::size_t workers, process_group* across);

}  // namespace lockstep::detail
