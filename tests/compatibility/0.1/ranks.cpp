#include <array>
#include <numeric>
#include <vector>

#include <lockstep/lockstep.hpp>

#include "collectives.hpp"
#include "expect.hpp"

namespace user {
namespace {

void single_values(lockstep::group& two) {
  const int mine = 5 + static_cast<int>(two.id());
  expect(two.all_reduce(mine, lockstep::product) == 30);
  expect(two.all_reduce(mine, lockstep::min) == 5 && two.all_reduce(mine, lockstep::max) == 6);
  expect(two.all_reduce(mine, lockstep::bit_and) == 4);
  expect(two.all_reduce(mine, lockstep::bit_or) == 7);
  expect(two.all_reduce(mine, lockstep::bit_xor) == 3);
  expect(two.all_reduce(mine, [](int left, int right) { return 10 * left + right; }) == 56);
  expect(two.all_reduce(1.0 * mine, lockstep::mean) == 5.5);
  expect(two.all_reduce(1.0 * mine, lockstep::exact_sum) == 11);
  const lockstep::float8_e4m3 large(448.F);
  expect(two.all_reduce(large, lockstep::saturating(lockstep::sum)) == 448.F);
  expect(two.broadcast(mine, 1) == 6 && two.scan(1, lockstep::sum) == mine - 4);
  expect(two.exclusive_scan(1, 0, lockstep::sum) == mine - 5);

  lockstep::sparse_vector<float> few(1000);
  few.assign(std::array{two.id()}, std::array{2.F});
  two.all_reduce(few, lockstep::sum);
  expect(few.size() == 1000 && few[1] == 2 && !few.is_dense() && few.pair_bytes() > 4);
  few.for_each([](std::size_t index, float value) { expect(index < 2 && value == 2); });

  std::array data{mine};
  lockstep::pending work = two.async().all_reduce(data, lockstep::sum);
  work.wait();
  expect(work.test() && data[0] == 11);
}

void messages(lockstep::rank& self) {
  lockstep::mailbox<int> plain(self);
  lockstep::mailbox<int> summed(self, lockstep::sum);
  lockstep::mailbox<std::span<const int>> lists(self);
  lockstep::distributed_array<int> cells(self, 2, 7);
  static_assert(std::is_same_v<decltype(plain)::value_type, decltype(cells)::value_type>);
  const std::array pair{1, 2};
  std::array<int, 2> got{};
  const std::size_t next = (self.id() + 1) % self.size();
  plain.send(next, 3);
  summed.send(0, 1);
  lists.send(next, pair);
  cells.get(next, 0, got);
  cells.get(next, 1, got[1]);
  cells.put(next, 0, pair);
  cells.put(next, 1, 9);
  self.yield();
  self.sync();
  expect(plain.size() == 1 && plain[0] == 3 && plain.from(plain.sender_of(0)).size() == 1);
  expect(self.id() == 0 ? *summed.begin() == 4 : summed.empty());
  expect(lists[0][1] == 2 && lists.end() - lists.begin() == 1 && got[0] == 7);
  expect(cells.size() == 2 && cells[0] == *cells.data());
  expect(std::accumulate(cells.begin(), cells.end(), 0) == 10);
}

void spawning(lockstep::rank& self) {
  lockstep::dynamic_barrier gate;
  for (const auto where : {lockstep::spawn_on::fiber, lockstep::spawn_on::thread}) {
    const lockstep::spawned guest =
        lockstep::spawn(self, gate.join("guest"), [](auto& as) { as.arrive_and_wait(); }, where);
    expect(guest.wait() == nullptr && guest.has_ended());
  }
  expect(gate.phase() == 2);
}

}  // namespace

void use_ranks() {
  using lockstep::collective_algorithm;
  static_assert(differ(collective_algorithm::automatic, collective_algorithm::staged,
                       collective_algorithm::tree, collective_algorithm::hierarchical));
  constexpr lockstep::call_site site = lockstep::call_site::here("file", 3);
  static_assert(*site.file == 'f' && site.line == 3);

  const lockstep::run_options options{
      .stack_size = 1 << 20,
      .stop = {},
      .collectives = lockstep::collective_options{.algorithm = collective_algorithm::sliced,
                                                  .chunk_bytes = 4096,
                                                  .progress_worker = false},
      .probe =
          lockstep::stall_probe{.progress = [] { return 0U; }, .explain = [](lockstep::stall&) {}},
      .across = nullptr};
  const auto body = [](lockstep::rank& self) {
    lockstep::group two = self.split(static_cast<std::int64_t>(self.id() / 2));
    two.barrier();
    expect(two.rank_of(two.id()) == self.id() && self.block(8).size() == 2);
    expect(self.split_by_numa().size() <= 4);
    call_each_collective(two, two.id());
    call_each_collective(two.async(), two.id());
    single_values(two);
    messages(self);
    spawning(self);
  };
  lockstep::runtime rt({.workers = 2});
  rt.run(4, body, options);
  rt.run([](lockstep::rank& self) { expect(self.size() == 2); });
}

}  // namespace user
