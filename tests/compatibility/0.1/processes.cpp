#include <array>
#include <future>

#include <unistd.h>

#include <lockstep/lockstep.hpp>

#include "collectives.hpp"
#include "expect.hpp"

namespace user {
namespace {

// A thread stands for each of two processes.
void take_part(std::size_t id) {
  lockstep::process_group* joined = nullptr;
  const auto while_waiting = [&](std::chrono::duration<double>) {
    if (joined != nullptr) expect(!joined->describe_wait().empty());
  };
  lockstep::process_group two(
      "compatibility-" + std::to_string(getpid()), id, 2,
      lockstep::process_group_options{
          .join_timeout = std::chrono::minutes(1), .stall = {}, .while_waiting = while_waiting});
  joined = &two;
  two.barrier();
  joined = nullptr;
  call_each_collective(two, two.id());
  expect(two.all_reduce(1, lockstep::sum) == 2 && two.broadcast(id, 1) == 1);
  expect(two.split(static_cast<std::int64_t>(id)).size() == 1 && two.bytes_sent() > 0);

  using lockstep::named_collective;
  const std::array<std::int32_t, 2> in{1, 2};
  std::array<std::int32_t, 2> out{};
  lockstep::collective_arguments given{
      .in = std::as_bytes(std::span(in)), .out = std::as_writable_bytes(std::span(out)), .root = 0};
  two.call(named_collective::reduction("all_reduce", "i4", "int32", "sum"), given);
  expect(out[1] == 4);
  const std::array<std::size_t, 2> each{1, 1};
  given.counts = given.receive_counts = each;
  two.call(named_collective::movement("all_to_all", "i4", 4), given);
  expect(out[0] == in[id]);

  lockstep::runtime rt({.workers = 1});
  rt.run(4, [](lockstep::rank& self) { expect(self.all_reduce(1, lockstep::sum) == 4); },
         {.across = &two});
  lockstep::process_group alone = two.split(static_cast<std::int64_t>(id));
  alone.fail("enough");
  thrown_by<lockstep::error>([&] { alone.barrier(); });
}

}  // namespace

void use_processes() {
  auto other = std::async(std::launch::async, take_part, 1);
  take_part(0);
  other.get();
}

}  // namespace user
