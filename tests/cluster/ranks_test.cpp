// Dealing, mail, groups and asynchronous calls over any transport.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <iterator>
#include <thread>

#include <lockstep/distributed_array.hpp>
#include <lockstep/mailbox.hpp>

#include "cluster/processes.hpp"
#include "support/bracketing.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

constexpr std::array<shape, 5> some_shapes = {
    {{2, 2, 1}, {2, 4, 2}, {4, 8, 1}, {3, 7, 2}, {2, 13, 3}}};

TEST_CASE("ranks are dealt in blocks, or one to each worker of each process") {
  const outcomes ids = in_processes(3, [](process_group& processes) {
    runtime rt(with_workers(processes.id() + 1));
    std::atomic<unsigned> here = 0;
    const auto body = [&](rank& self) { here |= 1U << self.id() | 1U << self.size(); };
    rt.run(7, body, {.across = &processes});
    const unsigned dealt = here.exchange(0);
    rt.run(body, {.across = &processes});
    return std::to_string(dealt) + " " + std::to_string(here);
  });
  const auto masks = [](unsigned a, unsigned b) {
    return std::to_string(a) + " " + std::to_string(b);
  };
  CHECK(ids == outcomes{masks(0b1000'0111, 0b100'0001), masks(0b1001'1000, 0b100'0110),
                        masks(0b1110'0000, 0b111'1000)});
}

TEST_CASE("mail arrives in sender order, from every process") {
  const auto body = [](rank& self) {
    std::string faults;
    mailbox<std::size_t> mail(self);
    mailbox<std::uint64_t> folded(self, bracket);
    mailbox<std::span<const std::size_t>> lists(self);
    const std::size_t size = self.size();
    for (const std::size_t length : {3U, 0U, 100'000U, 1U}) {
      std::vector<std::size_t> due;
      std::uint64_t due_folded = 0;
      for (const std::size_t other : range(0, size)) {
        mail.send(other, self.id());
        if (self.id() % 2 == 0) self.yield();
        mail.send(other, length + other);
        folded.send(other, self.id());
        due.insert(due.end(), {other, length + self.id()});
        if (other > 0) due_folded = bracket(due_folded, other);
      }
      if (self.id() == 0) lists.send(size - 1, std::vector(length, length));
      self.barrier();
      self.sync();
      EXPECT(faults, std::ranges::equal(mail, due) && mail.sender_of(2 * size - 1) == size - 1);
      EXPECT(faults, folded.size() == 1 && folded[0] == due_folded);
      EXPECT(faults, lists.size() == (self.id() == size - 1 ? 1U : 0U));
      for (const auto list : lists)
        EXPECT(faults, std::ranges::equal(list, std::vector(length, length)));
    }
    self.sync();
    EXPECT(faults, mail.empty());
    return faults;
  };
  for (const shape& layout : some_shapes) CHECK(faults_of(layout, body) == "none");
}

TEST_CASE("gets see no puts, and the highest rank's put wins") {
  const auto body = [](rank& self) {
    std::string faults;
    const std::size_t last = self.size() - 1;
    distributed_array<std::size_t> cells(self, 50'000, self.id());
    for (const std::size_t owner : range(0, self.size())) cells.put(owner, 0, self.id() + 100);
    std::vector<std::size_t> seen(self.size());
    for (const std::size_t owner : range(0, self.size())) cells.get(owner, 0, seen[owner]);
    self.sync();
    EXPECT(faults, std::ranges::equal(seen, range(0, self.size())) && cells[0] == last + 100);

    // The processes that neither ask nor answer must meet again too.
    for (const std::size_t asker : range(0, self.size())) {
      const std::size_t owner = (asker + 1) % self.size();
      std::vector<std::size_t> most(self.id() == asker ? cells.size() - 1 : 0);
      if (self.id() == asker) cells.get(owner, 1, most);
      self.sync();
      EXPECT(faults, most == std::vector(most.size(), owner));
    }
    return faults;
  };
  for (const shape& layout : some_shapes) CHECK(faults_of(layout, body) == "none");
}

TEST_CASE("groups lie within processes or span any of them") {
  const auto body = [](rank& self) {
    std::string faults;
    const auto check = [&](group& part, const auto& is_member) {
      std::vector<std::size_t> due;
      std::ranges::copy_if(range(0, self.size()), std::back_inserter(due), is_member);
      std::vector<std::size_t> ids(part.size());
      part.all_gather(std::array{self.id()}, ids);
      EXPECT(faults, ids == due && ids[part.id()] == self.id() && part.rank_of(0) == due[0]);
      EXPECT(faults, part.all_reduce(std::uint64_t{part.id()}, bracket) == bracketed(due.size()));
    };
    for (const std::size_t run : {1U, 2U, 3U}) {
      const auto colour_of = [&](std::size_t id) {
        return -static_cast<std::int64_t>(id / run % 3);
      };
      const auto is_alike = [&](std::size_t id) { return colour_of(id) == colour_of(self.id()); };
      group part = self.split(colour_of(self.id()));
      check(part, is_alike);
      group half = part.split(self.id() < self.size() / 2 ? 0 : 1);
      check(half, [&](std::size_t id) {
        return is_alike(id) && (id < self.size() / 2) == (self.id() < self.size() / 2);
      });
    }
    return faults;
  };
  for (const shape& layout : some_shapes) CHECK(faults_of(layout, body) == "none");
}

TEST_CASE("a NUMA node's group takes in the processes of one machine") {
  CHECK(faults_of({2, 8, 4}, [](rank& self) {
          const unsigned members = self.split_by_numa().all_reduce(1U << self.id(), bit_or);
          return members == (self.id() % 4 < 2 ? 0x33U : 0xCCU) ? "" : "other members";
        }) == "none");
}

TEST_CASE("a group that waits for another process lets the worker's other groups go on") {
  // Rank 0 waits for rank 3, which first needs ranks 1 and 2 to have talked for a while.
  const auto body = [](rank& self) {
    const bool is_outer = self.id() == 0 || self.id() == 3;
    group pair = self.split(is_outer ? 0 : 1);
    group neighbours = self.split(self.id() < 2 ? 0 : 1);
    std::size_t total = 0;
    for (int turn = 0; turn < 20 && !is_outer; ++turn) total += pair.all_reduce(self.id(), sum);
    if (self.id() >= 2) total = neighbours.all_reduce(total, sum);
    if (is_outer) total = pair.all_reduce(total, sum);
    return total == 60 ? "" : "another total";
  };
  CHECK(faults_of({2, 4, GENERATE(1U, 2U)}, body) == "none");
}

TEST_CASE("asynchronous calls may be started and waited for in any order") {
  const auto body = [](rank& self) {
    std::string faults;
    group all = self.split(0);
    std::vector<std::vector<std::size_t>> data(40);
    std::vector<pending> started;
    for (const std::size_t call : range(0, data.size())) {
      data[call].assign(100 * call + 1, call);
      started.push_back(self.async().all_reduce(data[call], sum));
    }
    // Half of the ranks finish the other group's call before a blocking one, and half after.
    std::array<std::size_t, 1> one = {1};
    pending other = all.async().all_reduce(one, sum);
    if (self.id() < self.size() / 2) other.wait();
    self.sync();
    while (!other.test()) std::this_thread::yield();
    EXPECT(faults, one[0] == self.size());

    if (self.id() % 2 == 1) std::ranges::reverse(started);
    for (pending& each : started) each.wait();
    for (const std::size_t call : range(0, data.size())) {
      EXPECT(faults, data[call] == std::vector(100 * call + 1, call * self.size()));
    }
    return faults;
  };
  for (const shape& layout : some_shapes) CHECK(faults_of(layout, body) == "none");
  CHECK(faults_of({2, 5, 3}, body, {.collectives = {.progress_worker = true}}) == "none");
}

TEST_CASE("a process group splits, and its parts run ranks of their own") {
  const outcomes totals = in_processes(4, [](process_group& processes) {
    process_group part = processes.split(processes.id() == 1 ? 0 : 1);
    std::atomic<std::size_t> total = 0;
    const auto body = [&](rank& self) { total = self.all_reduce(processes.id(), sum); };
    runtime(with_workers(2)).run(2 * part.size(), body, {.across = &part});
    processes.barrier();
    return std::to_string(part.id()) + ": " + std::to_string(total);
  });
  CHECK(totals == outcomes{"0: 10", "0: 2", "1: 10", "2: 10"});
}

}  // namespace
}  // namespace lockstep::test
