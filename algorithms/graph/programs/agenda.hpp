#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/range.hpp>

#include "block_map.hpp"
#include "mail.hpp"
#include "routing_state.hpp"

namespace lockstep::detail::pregel {

/// A block that has work in this superstep, with its stretches of the mail.
struct job {
  std::size_t block = 0;
  range letters;
  range notices;
  std::uint64_t cost_before = 0;
};

/// One superstep's jobs, dealt out to tasks of about equal cost.
class agenda {
 public:
  agenda(const block_map& map, std::size_t most_tasks) : map_(map), most_tasks_(most_tasks) {}

  /// Lists the blocks that have mail or a vertex awake, in time for those alone; or `every_block`.
  void draw_up(std::span<const active_block> active, const mail& letters, const mail& notices,
               bool every_block);

  /// By ascending block.
  std::span<const job> jobs() const noexcept { return jobs_; }
  std::size_t tasks() const noexcept { return tasks_; }
  range jobs_of(std::size_t task) const { return {first_job(task), first_job(task + 1)}; }

 private:
  std::size_t first_job(std::size_t task) const;

  const block_map& map_;
  std::size_t most_tasks_;
  std::vector<job> jobs_;
  std::uint64_t cost_ = 0;
  std::size_t tasks_ = 0;
};

}  // namespace lockstep::detail::pregel
