// The device may be the CPU, so its kernel has one thread, and the host leaves a core for it.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include <fmt/core.h>

#include <lockstep/lockstep.hpp>

#include "harness/busy_work.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

constexpr int steps_in_a_round = 8;
constexpr std::size_t chain_items = (1 << 20) / sizeof(std::uint32_t);

// The test of the result is never true, and keeps the loop.
constexpr const char* spin_source = R"(
  __kernel void spin(__global uint* runs, ulong steps) {
    ulong value = runs[0] | 1;
    for (ulong step = 0; step < steps; ++step) value *= value;
    runs[0] += value == 0 ? 0 : 1;
  })";

class overlap_course {
 public:
  overlap_course(overlap_shape shape, double seconds) : shape_(shape), seconds_(seconds) {
    std::ranges::fill(on_host_, 0);
    work_.copy(on_host_, on_device_);
    work_.wait();
    for (int attempt = 0; attempt < 5; ++attempt) {
      const double scale = seconds / time(false, true);
      device_steps_ = static_cast<std::uint64_t>(static_cast<double>(device_steps_) * scale);
    }
  }

  double time(bool has_host, bool has_device) {
    runtime_options options;
    if (shape_ != overlap_shape::sleeping_workers) options.workers = 1;
    runtime rt(options);
    superstep step(rt);
    if (has_host) add_host_work(step, rt.workers());
    if (has_device) add_device_work(step);
    step.run();

    const double seconds =
        seconds_for([&] { step.run_until([] { return false; }, steps_in_a_round); });
    if (has_device) kernels_run_ += steps_in_a_round + 1;
    if (shape_ != overlap_shape::chain) work_.copy(on_device_.slice(0, 1), on_host_.slice(0, 1));
    work_.wait();
    verify(on_host_[0] == kernels_run_, "the count of kernels");
    return seconds / steps_in_a_round;
  }

 private:
  void add_host_work(superstep& step, std::size_t workers) const {
    const std::uint64_t steps = steps_for(seconds_);
    if (shape_ == overlap_shape::busy_worker) {
      step.task("compute", [steps] { busy_work(steps); });
    } else if (shape_ == overlap_shape::chain) {
      step.for_each("compute", steps, [](range some) { busy_work(some.size()); });
    } else {
      const std::chrono::duration<double> nap(seconds_);
      step.for_each("sleep", workers, [nap](range) { std::this_thread::sleep_for(nap); },
                    {.grain = 1});
    }
  }

  void add_device_work(superstep& step) const {
    node spin = step.launch("spin", spin_, grid{}, on_device_, device_steps_);
    if (shape_ != overlap_shape::chain) return;
    spin.after(step.copy("upload", on_host_, on_device_));
    step.copy("download", on_device_, on_host_).after(spin);
  }

  overlap_shape shape_;
  double seconds_;
  device device_{first_device};
  stream work_{device_};
  kernel spin_ = device_.compile(spin_source).kernel("spin");
  pinned_buffer<std::uint32_t> on_host_{device_, chain_items};
  device_buffer<std::uint32_t> on_device_{device_, chain_items};
  std::uint64_t device_steps_ = 100'000;
  std::uint32_t kernels_run_ = 0;
};

}  // namespace

race overlap(overlap_shape shape, double seconds) {
  const auto line_up = [=] {
    const auto course = std::make_shared<overlap_course>(shape, seconds);
    const auto host = [course] { return course->time(true, false); };
    const auto device = [course] { return course->time(false, true); };
    return std::vector<contender>{
        {"both in one superstep", [course] { return course->time(true, true); }},
        {"the longer alone", [=] { return std::max(host(), device()); }, "", within_a_fifth},
        {"the shorter alone", [=] { return std::min(host(), device()); }}};
  };
  const char* const name = shape == overlap_shape::chain         ? "chain"
                           : shape == overlap_shape::busy_worker ? "busy worker"
                                                                 : "sleeping workers";
  return {fmt::format("overlap/{}/{} ms", name, seconds * 1e3), line_up, 21};
}

}  // namespace lockstep::bench
