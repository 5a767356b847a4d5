#include <memory>
#include <numeric>
#include <thread>
#include <vector>

#include <lockstep/stream.hpp>

#include "mock.hpp"
#include "support/threads.hpp"

namespace lockstep::test {

TEST_CASE_METHOD(with_mock, "queued work keeps its buffers, kernel and device alive") {
  std::vector<int> values{1, 2, 3};
  {
    stream work(device("mock:0"));
    {
      const device_buffer<int> buffer(work.where(), 3);
      const pinned_buffer<int> start(work.where(), 3);
      std::ranges::copy(values, start.begin());
      work.copy(start, buffer);
      const kernel add = mock_kernel(work.where(), "add");
      for (int times = 0; times < 500; ++times) work.launch(add, grid::covering(3, 1), buffer, 2);
      work.copy(buffer, values);
    }
    CHECK(mock.live_objects == 6);
    CHECK(values[0] == 1);
  }
  CHECK(values == std::vector{1001, 1002, 1003});
}

TEST_CASE_METHOD(with_mock, "a copy from a temporary is over before the temporary is") {
  const device_buffer<int> buffer(device("mock:0"), 2);
  stream work(buffer.where());
  work.copy(std::vector{4, 5}, buffer);
  int back[2] = {};
  work.copy(buffer, back);
  work.wait();
  CHECK(back[1] == 5);
}

TEST_CASE_METHOD(with_mock, "a staged copy downloads each byte once, through bounded memory") {
  std::vector<int> values(6'000'001);
  std::iota(values.begin(), values.end(), 0);
  const device_buffer<int> from(device("mock:0"), values.size());
  const device_buffer<int> to(device(GENERATE("mock:1", "host:0")), values.size());
  stream work(from.where());
  work.copy(values, from);
  mock.bytes_downloaded = mock.pinned_bytes = 0;
  work.copy(from, to);
  CHECK(mock.bytes_downloaded == 24'000'004);
  const std::int64_t pinned = mock.pinned_bytes;
  CHECK(pinned < mock.bytes_downloaded / 4);
  work.copy(from, to);
  CHECK(mock.pinned_bytes == pinned);

  std::vector<int> back(values.size());
  stream other(to.where());
  other.copy(to, back);
  other.wait();
  CHECK((back == values));
}

TEST_CASE_METHOD(with_mock, "a reduction of many inputs works through them in batches") {
  constexpr std::size_t items = 30'000;  // with so many inputs, two batches and four passes
  constexpr std::size_t count = 2'500;
  std::vector<float> values(items + count);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i);
  const device_buffer<float> all(device("mock:0"), values.size());
  const device_buffer<float> out(all.where(), items);
  std::vector<device_buffer<float>> inputs(count, all.slice(0, items));
  inputs[count - 3] = all.slice(7, items);
  stream work(all.where());
  work.copy(values, all);
  work.reduce(inputs, out, max);
  std::vector<float> back(items);
  work.copy(out, back);
  work.wait();
  CHECK(std::ranges::equal(back, std::span(values).subspan(7, items)));
}

TEST_CASE_METHOD(with_mock, "a stream refuses bad arguments, and does nothing for empty ones") {
  const device here("mock:0");
  const device there("mock:1");
  const device_buffer<float> buffer(here, 8);
  const device_buffer<float> remote(there, 8);
  const kernel add = mock_kernel(here, "add");
  std::vector<float> short_one(7);
  stream work(here);

  CHECK_THROWS_WITH(buffer.slice(6, 3), "a buffer of 8 items has no slice of 3 from item 6");
  CHECK_THROWS_WITH(buffer.slice(1, SIZE_MAX), says("no slice of -1"));
  CHECK_THROWS_WITH(device_buffer<float>(here, SIZE_MAX), says("allocate -1 items"));
  CHECK_THROWS_WITH(work.copy(short_one, buffer), says("28 bytes and the destination 32"));
  CHECK_THROWS_WITH(work.copy(buffer.slice(0, 4), buffer.slice(3, 4)), says("overlap"));
  CHECK_THROWS_WITH(work.copy(remote.slice(0, 7), short_one), says("neither buffer"));
  CHECK_THROWS_WITH(work.launch(add, {}, remote, 1),
                    "mock:0 failed to launch \"add\": argument 1 is on mock:1");
  CHECK_THROWS_WITH(work.launch(add, {}, buffer.slice(1, 2), 1), says("starts inside"));
  CHECK_THROWS_WITH(work.launch(mock_kernel(there, "add"), {}), says("made for mock:1"));
  CHECK_THROWS_WITH(work.launch(add, {.threads = {64, 64, 1}}), says("at most 1024 threads"));
  CHECK_THROWS_WITH(grid::covering(SIZE_MAX), says("no grid"));
  CHECK_THROWS_WITH(work.reduce({}, buffer, sum), says("no input"));
  CHECK_THROWS_WITH(work.reduce({buffer, remote}, buffer, sum), says("input 1 is on mock:1"));
  CHECK_THROWS_WITH(work.reduce({buffer.slice(0, 2)}, buffer, sum), says("differ in length"));
  CHECK_THROWS_WITH(work.reduce({buffer.slice(0, 4)}, buffer.slice(1, 4), sum), says("partly"));

  const device_buffer<float> empty(here, 0);
  work.copy(empty, device_buffer<float>(there, 0));
  work.copy(std::vector<float>(), empty);
  work.reduce({empty, empty}, empty, mean);
  work.launch(add, grid::covering(0), empty, 1);
  CHECK(mock.queued_work == 0);
}

#ifdef LOCKSTEP_HAS_OPENCL
// A program's statics are destroyed after the main thread's thread-locals, too.
TEST_CASE("a plug-in can fail after its thread-locals have been destroyed") {
  const device gpu("opencl:0");
  const auto refusal_of = [&](std::size_t bytes) {
    return message_of([&] { device_buffer<char>(gpu, bytes); });
  };
  std::string message;
  std::thread([&] {
    thread_local const std::shared_ptr<void> destroyed_last(
        nullptr, [&](void*) { message = refusal_of(1'000'000'000'000'000'000); });
    refusal_of(1'000'000'000'000'000);
  }).join();
  CHECK_THAT(message, says("cannot allocate 1000000000000000000 bytes"));
}
#endif

}  // namespace lockstep::test
