// What the rest of the runtime needs of a `process_group`.
#pragma once

#include <memory>
#include <utility>

#include <lockstep/process_group.hpp>

#include "transport/transport.hpp"

namespace lockstep::detail {

struct process_access {
  static process_group make(std::unique_ptr<transport> wire, const process_group_options& options) {
    return {std::move(wire), options};
  }

  /// A collective call of the group: a transport among the same processes, in a family of its own.
  /// So a run can fail, and leave the group usable.
  static std::unique_ptr<transport> open_run(process_group& processes);

  /// While it lasts, the group is a run's and refuses calls of its own. `processes` may be null.
  class loan {
   public:
    explicit loan(process_group* processes) noexcept;
    ~loan();
    loan(const loan&) = delete;
    loan& operator=(const loan&) = delete;

   private:
    process_group::state* lent_;
  };
};

}  // namespace lockstep::detail
