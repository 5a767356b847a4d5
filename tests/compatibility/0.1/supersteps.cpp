#include <array>
#include <filesystem>
#include <numeric>

#include <lockstep/lockstep.hpp>

#include "expect.hpp"

namespace user {
namespace {

void machines() {
  using lockstep::topology;
  const topology made_up = topology::synthetic("pack:2 numa:1 l3:1 core:2 pu:2");
  const topology::part_counts parts = made_up.counts();
  expect(parts.packages == 2 && parts.numa_nodes == 2 && parts.l3 == 2);
  expect(parts.cores == 4 && parts.pus == 8 && made_up.default_workers() == 4);
  expect(!made_up.is_this_machine() && !made_up.quota());
  expect(made_up.restricted_to(std::array{0U, 1U}).cpus().size() == 2);
  thrown_by<lockstep::error>([] { topology::from_xml("absent.xml"); });

  const lockstep::layout apart(made_up, 2, lockstep::placement::spread);
  const lockstep::cpu second = apart.cpus()[1];
  expect(second.id == 4 && second.core == 2 && second.l3 == 1 && second.package == 1);
  expect(second.numa_node != lockstep::cpu::none && second.kind == 0);
  const lockstep::domain& whole = apart.tree();
  expect(!whole.name.empty() && whole.workers.size() == 2 && whole.children.size() == 2);
  expect(apart.workers() < lockstep::layout::max_workers && apart.machine().cpus().size() == 8);

  const topology here = topology::this_machine();
  const lockstep::runtime rt(
      {.workers = 2,
       .placement = lockstep::placement::none,
       .topology = here,
       .cpus = {here.cpus()[0].id},
       .pin_caller = false,
       .stall = lockstep::stall_options{.timeout = std::chrono::minutes(1),
                                        .handler = [](const lockstep::stall& wait) {
                                          expect(!wait.message.empty() || wait.missing.empty());
                                        }}});
  expect(rt.workers() == 2 && rt.layout().workers() == 2 && rt.unpinned_reason().has_value());
}

void loops(lockstep::runtime& rt) {
  constexpr lockstep::range part = lockstep::even_part(10, 3, 1);
  static_assert(part == lockstep::range(4, 7) && part.start() == 4 && part.stop() == 7);
  static_assert(part.contains(4) && !part.empty() && *part.begin() == 4 && *part.end() == 7);
  static_assert(std::forward_iterator<lockstep::range::iterator> && lockstep::line_pair >= 64);
  static_assert(std::is_same_v<lockstep::numa_array<int>::value_type, int>);
  static_assert(differ(lockstep::page_placement::by_owner, lockstep::page_placement::on_demand));

  const lockstep::chunking chunks{.grain = 10, .cost_before = [](std::size_t i) { return 2 * i; }};
  lockstep::numa_array<int> values(
      rt, 100,
      lockstep::array_options{.chunks = chunks, .pages = lockstep::page_placement::interleaved});
  const auto fill = [&](lockstep::range r) {
    for (const std::size_t i : r) values[i] = 1;
  };
  rt.for_each(values.size(), fill, chunks);
  expect(!values.empty() && *values.data() == 1);
  expect(std::accumulate(values.begin(), values.end(), 0) == 100);
  expect(rt.reduce(100, 0, lockstep::sum, [](lockstep::range r) { return r.size(); }) == 100);

  const lockstep::function_ref<void(lockstep::range)> borrowed = fill;
  expect(borrowed && !lockstep::function_ref<void()>());
  borrowed({0, 1});

  const std::stop_source stopper;
  const lockstep::stop_scope scope(stopper.get_token());
  stopper.request_stop();
  expect(lockstep::stop_scope::token().stop_requested());
  thrown_by<lockstep::cancelled>([&] { rt.for_each(100, fill); });
}

void task_graphs(lockstep::runtime& rt) {
  lockstep::superstep step(rt);
  std::size_t runs = 0;
  const lockstep::node count = step.task("count", [&] { ++runs; });
  const lockstep::node idle = step.for_each("idle", 4, [](lockstep::range) {}, {.grain = 1});
  const lockstep::value_node<std::size_t> total = step.reduce(
      "total", [&] { return runs; }, 0, lockstep::sum, [](lockstep::range r) { return r.size(); });
  idle.after(count);
  total.after(count, idle);
  const auto twice = step.task("twice", [&] { return 2 * total.value(); }).after(total);

  lockstep::trace recording("trace.json", lockstep::trace_options{.slices = 100});
  step.run(std::stop_token());
  const lockstep::superstep::outcome end = step.run_until([&] { return twice.value() == 6; }, 9);
  recording.finish();
  expect(end.steps == 2 && end.converged && step.dot().starts_with("digraph"));
  expect(std::filesystem::file_size("trace.json") > 0);
}

}  // namespace

void use_supersteps() {
  expect(lockstep::version() >= "0.1.0");
  machines();
  lockstep::runtime rt(lockstep::runtime_options{.placement = lockstep::placement::compact});
  loops(rt);
  task_graphs(rt);
}

}  // namespace user
