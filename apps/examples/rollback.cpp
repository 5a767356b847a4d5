// Ranks pass a token round a ring, and one of them fails twice. The run goes back to its last
// snapshot each time, with the token that was in the mail, and ends as if nothing had happened.
// Give the options a `folder` and `resume`, and it survives being killed too.

#include <atomic>
#include <cstdint>
#include <stdexcept>

#include "example.hpp"

namespace {

constexpr std::size_t ranks = 4;
constexpr std::uint64_t steps = 1000;

bool rollback(lockstep::runtime& rt) {
  const auto show = [](const lockstep::recovery_notice& notice) {
    std::puts(notice.message.c_str());
  };
  lockstep::recovery guard(rt, {.every_steps = 100, .retries = 3, .on_notice = show});
  std::atomic<int> faults = 2;
  std::uint64_t total = 0;

  guard.run(ranks, [&](lockstep::rank& self, lockstep::rank_state& own) {
    lockstep::mailbox<std::uint64_t> mail(self);
    std::uint64_t seen = 0;
    own.keep("seen", seen);
    if (self.id() == 0) mail.send(0, 1);

    for (auto step = own.start(); step < steps; ++step) {
      self.sync();
      for (const std::uint64_t token : mail) {
        seen += token;
        if (token == 750 && faults-- > 0) throw std::runtime_error("the token was dropped");
        mail.send((self.id() + 1) % ranks, token + 1);
      }
      if (!own.cut()) return;
    }
    seen = self.all_reduce(seen, lockstep::sum);
    if (self.id() == 0) total = seen;
  });

  std::printf("the tokens add up to %ju\n", std::uintmax_t{total});
  return total == steps * (steps + 1) / 2;
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, rollback); }
