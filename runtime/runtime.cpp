// The runtime's own calls: one-shot loops, first touch and ranks.

#include <optional>

#include <lockstep/runtime.hpp>
#include <lockstep/stop_scope.hpp>

#include "rank/team.hpp"
#include "superstep/scheduler.hpp"

namespace lockstep {
namespace {

using detail::pool;

class one_shot_loop final : public detail::watchdog::subject {
 public:
  one_shot_loop(const pool& workers, std::size_t extent) : workers_(workers), extent_(extent) {}

  std::uint64_t progress() const noexcept override { return workers_.beats(); }

  std::optional<stall> diagnose() const override {
    return stall{.message = "a loop over " + std::to_string(extent_) +
                            " indexes is waiting for its body to return",
                 .missing = {}};
  }

 private:
  const pool& workers_;
  std::size_t extent_;
};

}  // namespace

runtime::runtime() : runtime(runtime_options{}) {}
runtime::runtime(const runtime_options& options) : scheduler_(detail::scheduler::make(options)) {}
runtime::~runtime() = default;

const layout& runtime::layout() const noexcept { return scheduler_->workers().places(); }

std::optional<std::string> runtime::unpinned_reason() const {
  return scheduler_->workers().unpinned_reason();
}

void runtime::run_loop(std::size_t extent, const chunking& chunks, detail::loop_body& body) {
  pool& workers = scheduler_->workers();
  detail::first_failure failure;
  const std::stop_callback on_stop(stop_scope::token(), [&] {
    failure.guard([] { throw cancelled("the loop was cancelled"); });
  });
  workers.call(pool::length::maybe_short, [&](pool::access access) {
    const one_shot_loop subject(workers, extent);
    std::optional<detail::watchdog::watch> watch;
    if (access == pool::access::outermost) watch.emplace(workers.dog(), subject);
    scheduler_->run_once(access, detail::chunk_plan(extent, chunks), body, failure);
  });
  failure.rethrow();
}

void runtime::run_ranks(std::optional<std::size_t> ranks, function_ref<void(rank&)> body,
                        const run_options& options) {
  detail::team::run(scheduler_->workers(), ranks, body, options);
}

void detail::runtime_access::at_home(runtime& rt, std::size_t extent, const chunking& chunks,
                                     function_ref<void(range)> body) {
  pool& workers = rt.scheduler_->workers();
  workers.call(pool::length::maybe_short, [&](pool::access access) {
    // Inside other work the owners may be busy, so whoever is free stands in.
    if (access != pool::access::outermost) return rt.for_each(extent, body, chunks);

    const chunk_plan plan(extent, chunks);
    const lot_plan lots(plan.size(), workers.size());
    first_failure failure;
    workers.on_every_worker([&](std::size_t worker) {
      const range own = lots.chunks_in(lots.lots_of({worker, worker + 1}));
      failure.guard([&] { body({plan.start(own.start()), plan.start(own.stop())}); });
    });
    failure.rethrow();
  });
}

}  // namespace lockstep
