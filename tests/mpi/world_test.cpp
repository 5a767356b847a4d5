// Cases that every process of one job runs, in order. There are enough of them for relays. They use
// CHECK, since a process that skipped the rest of a case would leave the others waiting.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <thread>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/mpi.hpp>

#include "mpi/launching.hpp"
#include "transport/process_access.hpp"

namespace {

using lockstep::process_group;
using lockstep::detail::process_access;
using lockstep::detail::transport;
using lockstep::test::says;

constexpr std::size_t world_size = 10;

/// The user's own barrier. MPI_Barrier would spin, and there are more processes than cores.
void meet_outside() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int has_ended = 0; has_ended == 0;
       std::this_thread::sleep_for(std::chrono::microseconds(200))) {
    MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE);
  }
}

process_group join_world(lockstep::mpi::options chosen = {}) {
  chosen.divide_cpus = false;
  return lockstep::mpi::join(MPI_COMM_WORLD, chosen);
}

struct plain_lookout final : lockstep::detail::lookout {
  std::chrono::nanoseconds look(const transport&, std::chrono::nanoseconds) override {
    return std::chrono::milliseconds(1);
  }
  std::string describe_call() const override { return "a test's round"; }
};

void cross(transport& wire) {
  plain_lookout watch;
  wire.begin(1, watch);
  wire.start();
  wire.finish();
}

}  // namespace

TEST_CASE("a job of ten processes passes") { lockstep::test::check_job(world_size, "world"); }

TEST_CASE("relays carry collectives of every length", "[.][world]") {
  process_group all = join_world();
  REQUIRE(all.size() == world_size);
  for (const std::size_t count : {1U, 3000U, 600'000U}) {
    CAPTURE(count);
    std::vector<std::uint32_t> data(count);
    std::vector<std::uint32_t> wanted(count);
    std::iota(wanted.begin(), wanted.end(), 5);
    if (all.id() == 7) data = wanted;
    all.broadcast(std::span(data), 7);
    CHECK((data == wanted));

    for (std::uint32_t& each : data) each += static_cast<std::uint32_t>(all.id());
    for (std::uint32_t& each : wanted) each = 10 * each + 45;
    all.all_reduce(std::span(data), lockstep::sum);
    CHECK((data == wanted));
  }
}

TEST_CASE("the user's communicator keeps its order and its traffic", "[.][world]") {
  const int id = static_cast<int>(join_world().id());
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, id % 2, -id, &half);
  int message = 0;
  MPI_Request wildcard = MPI_REQUEST_NULL;
  MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &wildcard);

  process_group some = lockstep::mpi::join(half, {.divide_cpus = false});
  CHECK(static_cast<int>(some.id()) == 4 - id / 2);
  CHECK(some.all_reduce(id, lockstep::sum) == (id % 2 == 0 ? 20 : 25));
  MPI_Send(&id, 1, MPI_INT, static_cast<int>(some.id() + 1) % 5, 0, half);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  CHECK(message == (id + 2) % 10);

  MPI_Comm between = MPI_COMM_NULL;
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, id % 2 == 0 ? 9 : 8, 0, &between);
  CHECK_THROWS_WITH(lockstep::mpi::join(between), says("MPI_Intercomm_merge"));
  CHECK_THROWS_WITH(lockstep::mpi::join(MPI_COMM_NULL), says("MPI_COMM_NULL"));
  MPI_Comm_free(&between);
  MPI_Comm_free(&half);
  CHECK(some.broadcast(id, 0) == 8 + id % 2);
}

TEST_CASE("threads use split groups at once", "[.][world]") {
  process_group all = join_world();
  std::array<process_group, 3> groups = {all.split(0), all.split(all.id() % 2 == 0 ? 1 : 0),
                                         all.split(all.id() < 5 ? 1 : 0)};
  std::array<std::size_t, 3> totals = {};
  std::vector<std::jthread> threads;
  for (std::size_t which = 0; which < groups.size(); ++which) {
    threads.emplace_back([&, which] {
      for (std::size_t step = 0; step < 20; ++step) {
        totals[which] += groups[which].all_reduce(step + which, lockstep::sum);
      }
    });
  }
  threads.clear();
  CHECK(totals == std::array<std::size_t, 3>{1900, 1050, 1150});
}

TEST_CASE("a different call is described to all, through relays", "[.][world]") {
  process_group all = join_world();
  const auto call = [&] {
    all.id() == 6 ? all.barrier() : void(all.all_reduce(1.0, lockstep::sum));
  };
  CHECK_THROWS_WITH(call(), says("different calls") && says("process 6 (pid ") && says("barrier") &&
                                says("all_reduce"));
}

TEST_CASE("one that leaves is named to all, through relays", "[.][world]") {
  std::optional<process_group> all = join_world();
  if (all->id() == 3) {
    all.reset();
  } else {
    CHECK_THROWS_WITH(all->barrier(), says("process 3 (pid ") && says("left"));
  }
}

TEST_CASE("a failure spoils no call that has ended somewhere", "[.][world]") {
  for (std::size_t culprit = 0; culprit < world_size; culprit += 3) {
    process_group all = join_world();
    std::vector<float> data(100'000, 1);
    CHECK_NOTHROW(all.all_reduce(std::span(data), lockstep::sum));
    if (all.id() == culprit) all.fail("out of cheese");
    CHECK_THROWS_WITH(all.barrier(), says("out of cheese"));
  }
}

TEST_CASE("a failed round lets go of the caller's memory, and a new family works", "[.][world]") {
  process_group all = join_world();
  const std::unique_ptr<transport> run = process_access::open_run(all);
  const std::size_t bytes = run->about().most_to_one;
  std::vector<std::byte> mine(bytes, std::byte{1});
  plain_lookout watch;
  run->begin(1, watch);
  if (all.id() < 2) {
    if (all.id() == 0) run->expect(1, 0, bytes, mine.data());
    if (all.id() == 1) run->send(0, mine.data(), bytes);
    run->start();
  }
  meet_outside();  // the transfer is now under way
  if (all.id() == 9) run->fail("a rank threw");
  if (all.id() >= 2 && all.id() < 9) run->start();
  if (all.id() < 9) CHECK_THROWS_WITH(run->finish(), "a rank threw");

  const auto own_mark = static_cast<std::byte>(2 + all.id());
  std::ranges::fill(mine, own_mark);
  CHECK_NOTHROW(cross(*process_access::open_run(all)));
  CHECK(all.all_reduce(1, lockstep::sum) == 10);
  CHECK(std::ranges::count(mine, own_mark) == std::ssize(mine));
}

TEST_CASE("behind relays, all come to blame the one that is missing", "[.][world]") {
  constexpr std::size_t absent = 4;
  struct accuser final : lockstep::detail::lookout {
    std::chrono::nanoseconds look(const transport& wire, std::chrono::nanoseconds) override {
      if (!has_named && wire.missing() == std::vector{absent}) {
        has_named = true;
        MPI_Send(nullptr, 0, MPI_BYTE, absent, 0, MPI_COMM_WORLD);
      }
      return std::chrono::milliseconds(1);
    }
    std::string describe_call() const override { return {}; }
    bool has_named = false;
  } watch;

  process_group all = join_world();
  const std::unique_ptr<transport> run = process_access::open_run(all);
  for (std::size_t heard = 1; all.id() == absent && heard < world_size; ++heard) {
    MPI_Recv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  run->begin(1, watch);
  run->start();
  run->finish();
  CHECK((watch.has_named || all.id() == absent));
}

TEST_CASE("the network's all-reduce is used where it is sound, and only there", "[.][world]") {
  using lockstep::detail::format;
  using lockstep::detail::opcode;
  process_group all = join_world({.network_all_reduce = true});
  const std::unique_ptr<transport> run = process_access::open_run(all);
  CHECK(run->has_own_all_reduce(format::float32, opcode::sum));
  process_group usual = join_world();
  CHECK(!process_access::open_run(usual)->has_own_all_reduce(format::float32, opcode::sum));

  const auto reduced = [&](auto value, auto operation) {
    std::vector data(140'000, value);  // vectorised in MPI, and more than one round
    all.all_reduce(std::span(data), operation);
    CHECK((std::ranges::count(data, data.front()) == std::ssize(data) ||
           std::isnan(static_cast<double>(data.back()))));
    return data.front();
  };
  const std::uint64_t before = all.bytes_sent();
  CHECK(reduced(static_cast<float>(all.id()), lockstep::sum) == 45);
  CHECK(all.bytes_sent() - before == 140'000 * sizeof(float));  // handed to MPI once
  CHECK(reduced(static_cast<float>(all.id()), lockstep::mean) == 4.5F);
  CHECK(reduced(static_cast<std::int32_t>(all.id()) - 3, lockstep::min) == -3);
  CHECK(reduced(std::uint64_t{1} << all.id(), lockstep::bit_or) == 1023);

  CHECK(reduced(all.id() == 2 ? std::uint64_t{5} : ~std::uint64_t{0}, lockstep::min) == 5);
  CHECK(reduced(std::uint16_t{60'000}, lockstep::sum) == 600'000 % 65'536);
  CHECK(std::isnan(reduced(all.id() == 2 ? NAN : 1.0F, lockstep::min)));

  const auto mismatch = [&] {
    all.id() == 0 ? reduced(1.0F, lockstep::product) : reduced(1.0F, lockstep::sum);
  };
  CHECK_THROWS_WITH(mismatch(), says("different calls") && says("product"));
}

TEST_CASE("a failure ends a wait for the network's all-reduce", "[.][world]") {
  process_group all = join_world({.network_all_reduce = true});
  const std::unique_ptr<transport> run = process_access::open_run(all);
  plain_lookout watch;
  run->begin(1, watch);
  run->start();
  run->finish();
  std::vector<float> data(50'000, 1);
  const auto reduce = [&] {
    const auto bytes = std::as_writable_bytes(std::span(data));
    run->own_all_reduce(lockstep::detail::format::float32, lockstep::detail::opcode::sum,
                        bytes.data(), bytes.data(), data.size());
  };
  meet_outside();
  if (all.id() == 5) {
    run->fail("a rank threw");
  } else {
    CHECK_THROWS_WITH(reduce(), "a rank threw");
  }
  CHECK(all.all_reduce(1.0F, lockstep::sum) == 10);
  CHECK(std::ranges::count(data, 1.0F) == std::ssize(data));
}

TEST_CASE("processes that choose differently are refused", "[.][world]") {
  const bool is_odd = join_world().id() == 8;
  CHECK_THROWS_WITH(join_world({.network_all_reduce = is_odd}),
                    says("and 8") && says("network_all_reduce"));
}
