#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <lockstep/detail/function_ref.hpp>
#include <lockstep/detail/pair_line.hpp>
#include <lockstep/rank.hpp>
#include <lockstep/run_options.hpp>

#include "collective/reduction_tree.hpp"
#include "rank/crew.hpp"
#include "rank/post_office.hpp"
#include "rank/roll_call.hpp"
#include "workers/alarm.hpp"
#include "workers/pool.hpp"

namespace lockstep::detail {

/// The ranks of one `runtime::run`, their meeting places, and what happens when one fails.
class team {
 public:
  /// Runs `body` as `ranks` ranks, and throws the first failure.
  static void run(pool& workers, std::size_t ranks, function_ref<void(rank&)> body,
                  const run_options& options);

  post_office& post() noexcept { return post_; }

  /// Starts `body`, which must not throw, beside a rank.
  void spawn_fiber(const rank& parent, std::function<void()> body);
  void spawn_thread(std::function<void()> body);

 private:
  friend rank;
  using visit = reduction_tree::visit;

  struct outsider {
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };

  team(pool& workers, std::size_t ranks, const run_options& options);
  void work(std::size_t worker, function_ref<void(rank&)> body) noexcept;
  void play(crew& local, std::size_t id, function_ref<void(rank&)> body) noexcept;

  /// For the last of a crew to arrive: meets the other crews, and says whether all went well.
  bool represent(crew& local, std::size_t id, const visit& mine);
  bool meet_crews(crew& local, std::size_t id, const visit& mine);
  bool deliver(crew& local, std::size_t id);
  template <class Step>
  bool or_fail(crew& local, std::size_t id, const Step& step);

  void fail(std::exception_ptr cause, std::string summary) noexcept;
  void fail_by_exception(std::size_t id);
  void fail_by_mismatch(std::size_t witness);

  /// Lets go of everything that a crew was waiting in, once the run has failed.
  void disband(crew& local) noexcept;

  pool& workers_;
  std::size_t crews_;
  std::size_t stack_size_;
  std::vector<stack> stacks_;  // by rank, if they are fibers
  alarm alarm_;
  // A mismatch may only be a symptom: a rank threw, and one of its destructors made the odd call.
  first_failure root_cause_;
  std::atomic<bool> is_mismatch_ = false;
  pair_line pair_;
  roll_call ranks_;
  reduction_tree tree_;
  post_office post_;
  std::mutex outsiders_mutex_;
  std::list<outsider> outsiders_;
};

}  // namespace lockstep::detail
