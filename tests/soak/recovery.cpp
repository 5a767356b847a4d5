// One computation is run in legs, on other workers and processes each time. A leg rolls back after
// exceptions, and ends by a request to stop or by a process's death. The last leg must give the
// bits of a serial run.

#include <atomic>
#include <csignal>
#include <optional>
#include <set>
#include <vector>

#include <lockstep/recovery.hpp>

#include "soak/checks.hpp"
#include "soak/peers.hpp"
#include "soak/scenarios.hpp"
#include "soak/setting.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::soak {
namespace {

// In a step, each rank mixes its word with the sum of all, and with the word that its neighbour
// sent in the step before. So there is mail under way at every cut.
struct relay {
  std::uint64_t seed;
  std::size_t ranks;
  std::uint64_t steps;
  std::uint64_t every_steps;
  std::string folder;

  std::vector<std::uint64_t> serial_words() const {
    std::vector<std::uint64_t> words(ranks);
    for (std::size_t id = 0; id < ranks; ++id) words[id] = hash_of(seed, id);
    for (std::uint64_t step = 0; step < steps; ++step) {
      const std::vector<std::uint64_t> before = words;
      std::uint64_t total = 0;
      for (const std::uint64_t word : before) total += word;
      for (std::size_t id = 0; id < ranks; ++id) {
        words[id] = hash_of(before[id], total, before[(id + ranks - 1) % ranks]);
      }
    }
    return words;
  }
};

struct leg {
  std::uint64_t seed;
  range start;            // where it may resume
  std::uint64_t cut_off;  // the step in which it is stopped or killed, if it gets there
  std::optional<std::size_t> victim = std::nullopt;
};

void run_leg(const relay& whole, const leg& part, process_group* processes) {
  const std::size_t process = processes != nullptr ? processes->id() : 0;
  dice roll(part.seed);
  dice own(hash_of(part.seed, process, 0));
  const std::size_t culprit = roll.below(whole.ranks);
  std::set<std::uint64_t> bad_steps;  // only the culprit uses it
  const std::size_t failures = roll.below(3);
  while (bad_steps.size() < failures) bad_steps.insert(part.start.start() + roll.below(10));
  // In the step that is cut off, a failure would rightly stop the run at an earlier step, or be
  // reported in place of the death.
  bad_steps.erase(bad_steps.lower_bound(part.cut_off), bad_steps.end());

  runtime rt(any_runtime(own));
  recovery guard(rt, {.folder = whole.folder,
                      .resume = true,
                      .every_steps = whole.every_steps,
                      .retries = failures,
                      .across = processes});
  const std::vector<std::uint64_t> serial = whole.serial_words();
  std::atomic<bool> has_started = false;
  const auto outcome = guard.run(whole.ranks, [&](rank& self, rank_state& state) {
    mailbox<std::uint64_t> mail(self);
    std::uint64_t word = hash_of(for_parallel(whole.seed), self.id());
    state.keep("word", word);
    mail.send((self.id() + 1) % self.size(), word);
    std::uint64_t step = state.start();
    if (!has_started.exchange(true)) {
      expect(part.start.contains(step), "wrong result: resumed from step " + std::to_string(step));
    }
    for (; step < whole.steps; ++step) {
      self.sync();
      word = hash_of(word, self.all_reduce(word, sum), mail[0]);
      if (self.id() == culprit && bad_steps.erase(step) != 0) throw injected();
      mail.send((self.id() + 1) % self.size(), word);
      if (step == part.cut_off && may_inject()) {
        if (part.victim == process) raise(SIGKILL);
        if (!part.victim) guard.request_stop();
      }
      if (!state.cut()) return;
    }
    expect_same(word, serial[self.id()], "a rank's state after recovery");
  });
  expect(outcome.stopped == (part.cut_off < whole.steps), "missing error: the run did not stop");
}

}  // namespace

void recover(dice& roll) {
  const test::scratch_folder scratch;
  const relay whole{.seed = roll.next(),
                    .ranks = 3 + roll.size_up_to(40),
                    .steps = roll.from(10, 40),
                    .every_steps = roll.from(2, 10),
                    .folder = scratch.path()};
  for (range start(0, 1); true;) {
    // A stop may take effect at the cut after the next, so none is asked for near the end.
    const std::uint64_t cut_off = start.stop() - 1 + roll.below(whole.steps);
    const bool is_last = cut_off + 3 > whole.steps;
    leg part{.seed = roll.next(), .start = start, .cut_off = is_last ? whole.steps : cut_off};
    if (roll.one_in(2)) {
      run_leg(whole, part, nullptr);
    } else {
      const peers job(roll, /*has_victim=*/!is_last && roll.one_in(2));
      part.victim = job.victim();
      job.run([&](process_group& processes) { run_leg(whole, part, &processes); });
    }
    if (is_last) return;
    start = part.victim ? range(start.start(), cut_off + 1) : range(cut_off + 1, cut_off + 3);
  }
}

}  // namespace lockstep::soak
