#include <atomic>
#include <cstring>
#include <random>

#include <lockstep/device_group.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/superstep.hpp>

#include "mock.hpp"
#include "placed_buffer.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using places = std::vector<std::string>;

template <class T>
std::vector<T> numbers_for(std::size_t seed, std::size_t count) {
  std::minstd_rand random(static_cast<std::uint32_t>(seed + 1));
  std::vector<T> numbers(count);
  for (T& each : numbers) each = T(static_cast<float>(random()) * 0x1p-29F - 2);
  return numbers;
}

/// Makes each call on the devices and on the CPU, apart and in place, and counts the calls whose
/// bits differ on some rank.
template <class T, class Operation>
int differences(runtime& rt, const places& where, std::size_t block, Operation operation,
                device_order order = device_order::fixed) {
  std::atomic<int> count = 0;
  rt.run(where.size(), [&](rank& self) {
    device_group devices(self, order);
    const std::size_t whole = block * self.size();
    const std::size_t own = block * self.id();
    const std::size_t root = self.size() / 2;
    const std::size_t at_root = self.id() == root ? whole : 0;
    const auto compare = [&](const auto& call) {
      std::vector<T> due = numbers_for<T>(self.id(), 2 * whole + 1);
      placed_buffer<T> found(where[self.id()], due);
      call(self, [&](std::size_t at, std::size_t n) { return std::span(due).subspan(at, n); });
      found.visit([&](const auto& part) { call(devices, part); });
      if (std::memcmp(found.read().data(), due.data(), due.size() * sizeof(T)) != 0) ++count;
    };
    compare([&](auto& all, auto part) { all.all_reduce(part(1, whole), operation); });
    compare([&](auto& all, auto part) {
      all.all_reduce(part(0, block), part(whole, block), operation);
    });
    compare([&](auto& all, auto part) {
      all.reduce_scatter(part(0, whole), part(whole, block), operation);
    });
    compare([&](auto& all, auto part) {
      all.reduce_scatter(part(0, whole), part(own, block), operation);
    });
    compare([&](auto& all, auto part) { all.broadcast(part(1, whole), root); });
    compare([&](auto& all, auto part) { all.gather(part(0, block), part(whole, at_root), root); });
    compare([&](auto& all, auto part) { all.gather(part(own, block), part(0, at_root), root); });
    compare([&](auto& all, auto part) { all.all_gather(part(0, block), part(whole, whole)); });
    compare([&](auto& all, auto part) { all.all_gather(part(own, block), part(0, whole)); });
  });
  return count;
}

}  // namespace

TEST_CASE_METHOD(with_mock, "device collectives give the CPU's bits, wherever the buffers are") {
  const places where = GENERATE(places{"mock:0"}, places{"mock:0", "mock:1"},
                                places{"host:0", "host:1", "cpu"}, places{"cpu", "cpu", "cpu"},
                                places{"cpu", "mock:0", "mock:0", "host:0", "mock:1", "mock:2",
                                       "cpu", "mock:3", "host:1", "mock:1", "mock:0"});
  runtime rt({.workers = where.size() == 3 ? 3U : 2U});
  CAPTURE(where);
  for (const std::size_t block : {0U, 1U, 1001U}) {
    CHECK(differences<float>(rt, where, block, sum) == 0);
    CHECK(differences<float16>(rt, where, block, mean) == 0);
    CHECK(differences<bfloat16>(rt, where, block, product) == 0);
  }
}

TEST_CASE_METHOD(with_mock, "long device collectives go through many chunks and slices") {
  runtime rt({.workers = 2});
  CHECK(differences<float>(rt, {"mock:0", "cpu", "mock:1"}, 800'001, sum) == 0);
}

#ifdef LOCKSTEP_HAS_OPENCL
TEST_CASE("two OpenCL devices, a host device and a CPU rank reduce to the CPU's bits") {
  runtime rt({.workers = 2});
  const places where{"opencl:0", "cpu", "opencl:1", "host:0"};
  CHECK(differences<float>(rt, where, 140'001, sum) == 0);
  CHECK(differences<float16>(rt, where, 1001, mean) == 0);
  CHECK(differences<bfloat16>(rt, where, 1001, product) == 0);
}
#endif

TEST_CASE_METHOD(with_mock, "the vendor's order uses the plug-in's collectives, or says why not") {
  runtime rt({.workers = 2});
  const auto natively = [&](const places& where) {
    return differences<float16>(rt, where, 100, mean, device_order::vendor);
  };
  mock.vendor_calls = 0;
  CHECK(natively({"mock:2", "mock:0", "mock:1"}) == 0);
  CHECK(mock.vendor_calls == 9);
  CHECK_THROWS_WITH(natively({"mock:0", "cpu"}), says("no host memory, which member 1 passed"));
  CHECK_THROWS_WITH(natively({"mock:0", "mock:0"}), says("mock:0 holds several ranks' buffers"));
  CHECK_THROWS_WITH(natively({"mock:0", "host:0"}), says("host:0 is another plug-in's"));
  CHECK_THROWS_WITH(natively({"host:0", "host:1"}), says("the plug-in has none"));
}

TEST_CASE_METHOD(with_mock, "a misused device collective is an error that names the ranks") {
  runtime rt({.workers = 2});
  using buffer = device_buffer<float>;
  const auto failure_of =
      [&](const std::function<void(rank&, device_group&, const buffer&)>& call) {
        return message_of([&] {
          rt.run(2, [&](rank& self) {
            device_group devices(self);
            call(self, devices, buffer(device("mock:0"), 8));
          });
        });
      };
  const auto refuses = [&](const char* reason, const auto& call) {
    CHECK_THAT(failure_of(call), says(reason));
  };
  refuses("with 5 items", [](rank& self, auto& all, const buffer& data) {
    all.all_reduce(data.slice(0, 4 + self.id()), sum);
  });
  refuses("and root 1",
          [](rank& self, auto& all, const buffer& data) { all.broadcast(data, self.id()); });
  refuses("ranks disagree", [](rank& self, auto& all, const buffer& data) {
    self.id() == 0 ? all.all_reduce(data, sum) : all.all_reduce(data, max);
  });
  refuses("called a device all_reduce", [](rank& self, auto& all, const buffer& data) {
    self.id() == 0 ? all.all_reduce(data, sum) : self.barrier();
  });
  refuses("rank 1", [](rank& self, auto& all, const buffer& data) {
    if (self.id() == 0) all.all_reduce(data, sum);
  });
  refuses("root 2, but", [](rank&, auto& all, const buffer& data) { all.broadcast(data, 2); });
  refuses("blocks add up to 6 items", [](rank&, auto& all, const buffer& data) {
    all.all_gather(data.slice(0, 3), data.slice(3, 5));
  });
  refuses("partly overlap", [](rank&, auto& all, const buffer& data) {
    all.all_reduce(data.slice(0, 4), data.slice(1, 4), sum);
  });
  refuses("an output on the host", [](rank&, auto& all, const buffer& data) {
    std::vector<float> out(8);
    all.all_reduce(data, out, sum);
  });
}

// Each of the plug-in's calls fails in turn, until the job gets by without reaching the failure.
TEST_CASE_METHOD(with_mock, "whichever call fails, the error names a device and nothing leaks") {
  runtime rt({.workers = 2});
  const auto ranks = [&] {
    const places where{"mock:0", "cpu", "mock:1"};
    rt.run(3, [&](rank& self) {
      placed_buffer<float> data(where[self.id()], std::vector<float>(40'000));
      data.visit([&](const auto& part) {
        device_group all(self);
        all.all_reduce(part(0, 100), sum);
        all.reduce_scatter(part(0, 30'000), part(30'000, 10'000), sum);
        all.broadcast(part(0, 40'000), 0);
      });
    });
  };
  const auto nodes = [&] {
    std::vector<int> values(100'000);
    const device_buffer<int> near(device("mock:0"), values.size());
    const device_buffer<int> far(device("mock:1"), values.size());
    superstep step(rt);
    const auto add = step.launch("add", mock_kernel(near.where(), "add"), {}, near, 1);
    const auto across =
        step.copy("across", near, far).after(add.after(step.copy("up", values, near)));
    step.copy("down", far, values).after(across);
    step.task("beside", [] {});
    step.run();
  };
  const std::function<void()> job = GENERATE(false, true) ? std::function<void()>(ranks) : nodes;
  mock.failure = GENERATE(as<lockstep_status>(), LOCKSTEP_OUT_OF_MEMORY, LOCKSTEP_DEVICE_LOST);

  for (std::int64_t call = 1;; ++call) {
    CAPTURE(call);
    mock.calls_until_failure = call;
    const std::string message = message_of(job);
    REQUIRE(mock.live_objects == 0);
    REQUIRE(mock.queued_work == 0);
    if (mock.calls_until_failure > 0) {
      CHECK(message.empty());
      CHECK(call > 20);
      break;
    }
    REQUIRE_THAT(message, says("mock:") && says("the mock was told to fail"));
  }
}

}  // namespace lockstep::test
