#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <lockstep/detail/loop_body.hpp>
#include <lockstep/runtime_options.hpp>

#include "superstep/loop_shares.hpp"
#include "superstep/side_threads.hpp"
#include "topology/combining_tree.hpp"
#include "workers/pool.hpp"

namespace lockstep::detail {

class flow_stage;

/// Owns a runtime's pool, and brings its workers to loops.
///
/// A loop that has the pool to itself is offered to the helpers directly. One that runs beside
/// other work recruits them with oneTBB tasks, so that it gets only those that are free.
class scheduler final : private pool::errand {
 public:
  /// If its threads cannot be stopped when its last owner goes, it is never destroyed.
  static std::shared_ptr<scheduler> make(const runtime_options& options);

  explicit scheduler(const runtime_options& options);
  ~scheduler();

  pool& workers() noexcept { return workers_; }
  side_threads& sides() noexcept { return sides_; }

  /// Call inside `pool::call`. What the body throws goes to `failure`.
  void run(loop& work, const chunk_plan& plan, loop_body& body, first_failure& failure,
           const tracing::tag& traced);

  /// The same for a loop that is no node of a graph.
  void run_once(pool::access access, const chunk_plan& plan, loop_body& body,
                first_failure& failure);

  /// A series on these workers, which has no stages yet.
  tracing::description describe(tracing::series_kind kind, std::string name) const;

  /// Takes a flow graph off a superstep's hands. Destroying one enters the arena, which only the
  /// leader can do without oneTBB starting a thread.
  void retire(std::unique_ptr<flow_stage> stage);
  void destroy_retired();

 private:
  bool has_work_for(std::size_t worker) const noexcept override;
  void join(std::size_t worker) noexcept override;
  void run_with_helpers(loop& work);
  void run_with_tasks(const loop& work, loop_shares& shares, std::size_t self);

  pool workers_;
  side_threads sides_{workers_};
  combining_tree tree_;
  loop_shares offered_;
  tracing::source traced_loops_;
  std::uint64_t loops_ = 0;  // that have led the pool
  std::mutex retired_mutex_;
  std::vector<std::unique_ptr<flow_stage>> retired_;
};

}  // namespace lockstep::detail
