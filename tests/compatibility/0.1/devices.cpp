#include <algorithm>
#include <array>
#include <vector>

#include <lockstep/lockstep.hpp>

#include "expect.hpp"

namespace user {
namespace {

using lockstep::device;
using lockstep::device_error;
using floats = lockstep::device_buffer<float>;

void describing(lockstep::runtime& rt, const device& host) {
  const lockstep::device_list all = lockstep::list_devices();
  for (const lockstep::device_list::unusable_plugin& one : all.unusable) {
    expect(!one.path.empty() && !one.reason.empty());
  }
  expect(std::ranges::count(all.devices, host.id(), &lockstep::device_info::id) == 1);
  const lockstep::device_info& info = host.info();
  expect(info.plugin == "host" && !info.name.empty() && info.pci_address.empty());
  expect(info.largest_allocation <= info.memory_bytes && info.compute_units > 0);
  expect(lockstep::nearest_workers(rt.layout(), info).size() == rt.workers());

  using reason = device_error::reason;
  expect(thrown_by<device_error>([] { device("absent"); }).cause() == reason::unavailable);
  static_assert(differ(reason::failed, reason::unsupported, reason::invalid, reason::out_of_memory,
                       reason::compile_failed, reason::lost));

  using verdict = lockstep::device_check::verdict;
  for (const lockstep::device_check& one : lockstep::check_device(host, host)) {
    expect(!one.name.empty() && one.outcome != verdict::failed);
    expect(one.outcome == verdict::passed ||
           (one.outcome == verdict::skipped && !one.reason.empty()));
  }
}

void queueing(lockstep::runtime& rt, const device& host) {
  const lockstep::pinned_buffer<float> pinned(host, 4);
  std::fill(pinned.begin(), pinned.end(), 1.F);
  const floats ones(host, 4);
  const floats sums(host, 4);
  lockstep::stream first(host);
  lockstep::stream second(first.where());
  first.copy(pinned, ones);
  second.after(first);
  second.reduce({ones, ones}, sums, lockstep::sum);
  second.copy(sums.slice(0, 1), pinned.slice(1, 1));
  second.wait();
  expect(*pinned.data() == 1 && pinned[1] == 2 && ones.where() == host && ones.size() == 4);

  std::array<float, 4> back{};
  lockstep::superstep step(rt);
  const auto work = step.on_device("work", host, [&](auto& queue) { queue.copy(sums, ones); });
  step.copy("back", ones, back).after(work);
  step.run();
  expect(back[3] == 2);
}

void kernels(lockstep::runtime& rt, const device& where) {
  const std::string source = "__kernel void add(__global float* x, float y) { x[0] += y; }";
  const lockstep::program code = where.compile_portable(source, "-DUNUSED=1");
  const lockstep::kernel add = code.kernel("add");
  expect(add.where() == where && where.info().largest_group > 0 && where.info().has_double);
  thrown_by<device_error>([&] { where.compile("not a program", ""); });
  thrown_by<device_error>([&] { where.load(std::as_bytes(std::span(source))); });

  std::array value{3.F};
  const floats x(where, 1);
  lockstep::stream queue(where);
  const lockstep::device_matrix three{
      .items = floats(where, 1), .rows = 1, .columns = 1, .stride = 1, .is_transposed = false};
  queue.copy(value, three.items);
  queue.multiply(three, three.transposed(), {x, 1, 1});
  queue.launch(add, lockstep::grid::covering(1, 1), x, 2.F);
  queue.wait();
  lockstep::superstep step(rt);
  const lockstep::grid one{.groups = {1, 1, 1}, .threads = {1, 1, 1}};
  step.copy("back", x, value).after(step.launch("add", add, one, x, 4.F));
  step.run();
  expect(value[0] == 15);
}

void collecting(lockstep::rank& self) {
  static_assert(differ(lockstep::device_order::fixed, lockstep::device_order::vendor));
  lockstep::device_group two(self, lockstep::device_order::fixed);
  const device own("host:" + std::to_string(self.id()));
  const floats both(own, 2);
  const floats one(own, 1);
  std::vector pair{1.F, 2.F};
  lockstep::stream queue(own);
  queue.copy(pair, both);
  queue.wait();
  two.all_reduce(both, both, lockstep::sum);
  two.all_reduce(both, lockstep::sum);
  two.broadcast(both, 0);
  two.reduce_scatter(both, one, lockstep::max);
  two.gather(one, both, 0);
  two.all_gather(one, both);
  queue.copy(both, pair);
  queue.wait();
  expect(pair == std::vector{4.F, 8.F});
}

}  // namespace

void use_devices() {
  lockstep::runtime rt;
  const device host("host:0");
  describing(rt, host);
  queueing(rt, host);
  rt.run(2, collecting);
  for (const lockstep::device_info& info : lockstep::list_devices().devices) {
    if (info.id == "opencl:0" && info.language == "opencl") kernels(rt, device(info.id));
  }
}

}  // namespace user
