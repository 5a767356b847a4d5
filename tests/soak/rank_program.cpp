#include "soak/rank_program.hpp"

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <stop_token>
#include <vector>

#include "soak/buffer_call.hpp"
#include "soak/setting.hpp"

namespace lockstep::soak {
namespace {

// Each kind of step calls this once, at its most awkward moment.
using trap = std::function<void()>;

void reduce_values(rank& self, dice& roll, const trap& here) {
  here();
  for (std::size_t calls = roll.size_up_to(50); calls > 0; --calls) {
    const std::uint64_t seed = roll.next();
    const std::uint64_t got =
        self.all_reduce(hash_of(for_parallel(seed), self.id()), &test::bracket);
    std::vector<std::uint64_t> values(self.size());
    for (std::size_t id = 0; id < values.size(); ++id) values[id] = hash_of(seed, id);
    expect_same(got, fold(values, test::bracket), "the all_reduce of one value");
  }
}

void call_once(group& members, std::uint64_t seed) {
  buffer_call call(seed, members.id(), members.size());
  call.make(members);
  call.check();
}

void call_and_wait(rank& self, dice& roll, const trap& here) {
  here();
  call_once(self, roll.next());
}

void overlap_calls(group& members, dice& roll, const trap& here) {
  std::deque<buffer_call> calls;
  std::vector<pending> under_way;
  for (std::size_t count = roll.size_up_to(4); count > 0; --count) {
    under_way.push_back(
        calls.emplace_back(roll.next(), members.id(), members.size()).make(members.async()));
  }
  here();
  if (roll.one_in(2)) call_once(members, roll.next());
  for (; !under_way.empty(); under_way.pop_back(), calls.pop_back()) {
    if (!under_way.back().test()) under_way.back().wait();
    calls.back().check();
  }
}

void call_asynchronously(rank& self, dice& roll, const trap& here) {
  overlap_calls(self, roll, here);
}

void call_in_groups(rank& self, dice& roll, const trap& here) {
  const std::uint64_t seed = roll.next();
  const std::size_t colours = roll.size_up_to(4);
  const auto colour_of = [&](std::size_t id) { return hash_of(seed, id) % colours; };
  group part = self.split(static_cast<std::int64_t>(colour_of(self.id())));

  std::vector<std::size_t> got;
  std::vector<std::size_t> serial;
  for (std::size_t member = 0; member < part.size(); ++member) got.push_back(part.rank_of(member));
  for (std::size_t id = 0; id < self.size(); ++id) {
    if (colour_of(id) == colour_of(self.id())) serial.push_back(id);
  }
  expect_same(got, serial, "the members of a group");
  dice ours(hash_of(seed, colour_of(self.id()), 0));
  call_once(part, ours.next());
  overlap_calls(part, ours, here);
}

// Whole numbers, so that the order of adding does not matter.
void add_sparse_vectors(rank& self, dice& roll, const trap& here) {
  const std::uint64_t seed = roll.next();
  const std::size_t size = roll.size_up_to(1 << 20);
  const std::size_t entries = roll.size_up_to(1 + 20'000 / (self.size() * self.size()));
  std::vector<std::size_t> indexes;
  std::vector<float> values;
  std::map<std::size_t, float> serial;
  for (std::size_t entry = 0; entry < entries; ++entry) {
    values.push_back(static_cast<float>(1 + entry % 7));
    indexes.push_back(hash_of(for_parallel(seed), self.id(), entry) % size);
    for (std::size_t id = 0; id < self.size(); ++id)
      serial[hash_of(seed, id, entry) % size] += values.back();
  }
  sparse_vector<float> vector(size);
  vector.assign(indexes, values);
  here();
  self.all_reduce(vector, sum);
  std::map<std::size_t, float> got;
  vector.for_each([&](std::size_t index, float value) { got[index] = value; });
  expect_same(got, serial, "a sparse sum");
}

void exchange_mail(rank& self, dice& roll, const trap& here) {
  mailbox<std::uint64_t> mail(self);
  for (std::size_t left = roll.size_up_to(8); left > 0; --left) {
    const std::uint64_t seed = roll.next();
    const std::size_t letters = roll.size_up_to(1 + 50'000 / (self.size() * self.size()));
    for (std::size_t letter = 0; letter < letters; ++letter) {
      const std::uint64_t word = hash_of(for_parallel(seed), self.id(), letter);
      mail.send(word % self.size(), word);
      if (word % 97 == 0) self.yield();
    }
    if (left == 1) here();
    self.sync();
    std::vector<std::uint64_t> serial;
    for (std::size_t sender = 0; sender < self.size(); ++sender) {
      for (std::size_t letter = 0; letter < letters; ++letter) {
        const std::uint64_t word = hash_of(seed, sender, letter);
        if (word % self.size() == self.id()) serial.push_back(word);
      }
    }
    expect_same(std::vector(mail.begin(), mail.end()), serial, "a mailbox");
  }
}

void put_and_get(rank& self, dice& roll, const trap& here) {
  const std::uint64_t seed = roll.next();
  const auto partner_of = [&](std::size_t id) { return hash_of(seed, id) % self.size(); };
  distributed_array<std::uint64_t> cells(self, 1);
  cells[0] = hash_of(for_parallel(seed), self.id(), 0);
  std::uint64_t got = 0;
  cells.get(partner_of(self.id()), 0, got);
  cells.put(partner_of(self.id()), 0, hash_of(for_parallel(seed), self.id(), 1));
  here();
  self.sync();
  expect_same(got, hash_of(seed, partner_of(self.id()), 0), "a get");
  std::uint64_t serial = hash_of(seed, self.id(), 0);
  for (std::size_t id = 0; id < self.size(); ++id) {
    if (partner_of(id) == self.id()) serial = hash_of(seed, id, 1);
  }
  expect_same(cells[0], serial, "a put");
}

constexpr std::array kinds_of_step{reduce_values,       call_and_wait,  call_and_wait,
                                   call_asynchronously, call_in_groups, add_sparse_vectors,
                                   exchange_mail,       put_and_get};

struct early_return {};

}  // namespace

void run_rank_program(runtime& rt, std::size_t ranks, run_options options, std::uint64_t seed,
                      mishap trouble) {
  dice roll(seed);
  const std::size_t steps = roll.size_up_to(16);
  const std::size_t fatal_step = roll.below(steps);
  const std::size_t culprit = roll.below(ranks);
  std::stop_source stop;
  options.stop = stop.get_token();
  bool has_culprit = options.across == nullptr;

  const auto body = [&](rank& self) {
    if (self.id() == culprit) has_culprit = true;
    dice own(hash_of(seed, self.id(), 0));
    try {
      for (std::size_t step = 0; step < steps; ++step) {
        dice shared(hash_of(seed, step, 1));
        kinds_of_step[shared.below(kinds_of_step.size())](self, shared, [&] {
          dawdle(own);
          if (self.id() != culprit || step != fatal_step || !may_inject()) return;
          if (trouble == mishap::throws) throw injected();
          if (trouble == mishap::returns) throw early_return();
          if (trouble == mishap::differs) (void)self.all_reduce(std::int16_t{1}, bit_xor);
          if (trouble == mishap::cancels) stop.request_stop();
        });
      }
    } catch (const early_return&) {
      return;
    }
    // A mishap in a group of its own is noticed no later than here.
    self.barrier();
  };
  const auto run = [&] {
    try {
      rt.run(ranks, body, options);
    } catch (const injected&) {
      expect(has_culprit && trouble == mishap::throws, "wrong error: an exception of no rank here");
      throw error("rank " + std::to_string(culprit) + " failed");  // as the other processes hear
    }
  };

  if (trouble == mishap::none) return run();
  if (trouble == mishap::cancels) return expect_error<cancelled>("", run);
  if (trouble == mishap::throws)
    return expect_error<error>("rank " + std::to_string(culprit) + " failed", run);
  expect_error<error>(trouble == mishap::returns ? "returned" : "bit_xor", run);
}

}  // namespace lockstep::soak
