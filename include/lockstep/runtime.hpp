#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <lockstep/chunking.hpp>
#include <lockstep/detail/loop_body.hpp>
#include <lockstep/error.hpp>
#include <lockstep/function_ref.hpp>
#include <lockstep/layout.hpp>
#include <lockstep/operations.hpp>
#include <lockstep/rank.hpp>
#include <lockstep/run_options.hpp>
#include <lockstep/runtime_options.hpp>

namespace lockstep {
namespace detail {
class scheduler;
struct runtime_access;
}  // namespace detail

/// A pool of pinned workers, which run loops, superstep graphs, ranks and any oneTBB tasks that
/// those start. It uses no CPU when idle, and several can live at once.
///
/// Any thread may call it, and concurrent calls take turns. The caller is worker 0 while its call
/// lasts, and gets its affinity back afterwards. Loops and supersteps may be nested in other work;
/// ranks may not. After `fork()`, every call in the child throws `error`.
class runtime {
 public:
  /// One worker for each usable core. Both throw `error` for a `LOCKSTEP_` variable that is
  /// unusable.
  runtime();

  /// Throws `error` if the options cannot be met. A refusal to pin is not an error.
  explicit runtime(const runtime_options& options);

  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;

  /// No call may be under way.
  ~runtime();

  std::size_t workers() const noexcept { return layout().workers(); }
  const lockstep::layout& layout() const noexcept;

  /// Why the workers are not pinned, or nothing if they are.
  std::optional<std::string> unpinned_reason() const;

  /// Calls `body(range)` for each chunk of the indexes below `extent`, on several workers at once.
  /// If it throws, chunks that have not started are skipped and the exception comes out here.
  template <class Body>
  void for_each(std::size_t extent, const Body& body, const chunking& chunks = {}) {
    detail::for_each_body<const Body&> loop(body);
    run_loop(extent, chunks, loop);
  }

  /// Combines what `body(range)` returns for each chunk with an associative `operation`, in a fixed
  /// binary tree over the chunks. The result has the body's type, and is `identity` for no indexes.
  template <class Operation, class Body, class Identity = detail::chunk_result<Body>>
  auto reduce(std::size_t extent, Identity identity, const Operation& operation, const Body& body,
              const chunking& chunks = {}) -> detail::chunk_result<Body> {
    using value = detail::chunk_result<Body>;
    detail::reduce_body<value, const Operation&, const Body&> loop(
        detail::as_identity<value>(std::move(identity)), operation, body);
    run_loop(extent, chunks, loop);
    return *std::move(loop.result());  // NOLINT(bugprone-unchecked-optional-access): never empty
  }

  /// Calls `body(rank&)` once for each of `ranks` ranks, side by side. More ranks than workers run
  /// as fibers, dealt to the workers in blocks; a fiber never moves to another thread.
  ///
  /// Returns once all ranks, and all members that they spawned, have ended. Throws the first
  /// failure of any rank, or `cancelled`, and stays usable. Throws `error` for no ranks, or for
  /// more stacks than the system allows.
  template <class Body>
  void run(std::size_t ranks, const Body& body, const run_options& options = {}) {
    run_ranks(ranks, as_rank_body(body), options);
  }

  /// One rank for each worker, but for a progress worker. With `across`, in each process.
  template <class Body>
    requires(!std::is_integral_v<Body>)
  void run(const Body& body, const run_options& options = {}) {
    run_ranks(std::nullopt, as_rank_body(body), options);
  }

 private:
  friend detail::runtime_access;

  template <class Body>
  static auto as_rank_body(const Body& body) {
    static_assert(
        std::is_invocable_v<const Body&, rank&>,
        "the body takes a lockstep::rank&, and cannot be `mutable` because all ranks share it");
    return [&body](rank& self) { body(self); };
  }

  void run_loop(std::size_t extent, const chunking& chunks, detail::loop_body& body);
  void run_ranks(std::optional<std::size_t> ranks, function_ref<void(rank&)> body,
                 const run_options& options);

  std::shared_ptr<detail::scheduler> scheduler_;
};

namespace detail {

struct runtime_access {
  static const std::shared_ptr<scheduler>& scheduler_of(runtime& rt) noexcept {
    return rt.scheduler_;
  }

  /// Has each worker call `body` with the indexes that are its own in a loop over `extent`.
  static void at_home(runtime& rt, std::size_t extent, const chunking& chunks,
                      function_ref<void(range)> body);
};

}  // namespace detail
}  // namespace lockstep
