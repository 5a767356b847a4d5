#include <optional>

#include "programs.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

using namespace lockstep;
using namespace lockstep::test;

TEST_CASE("hundreds of ranks, and a pair, resume on other workers") {
  const std::size_t ranks = GENERATE(1U, 2U, 300U);
  const scratch_folder folder;
  run_ranks({.options = {.folder = folder.path(), .every_steps = 3}, .steps = 4, .ranks = ranks});
  const ending end = run_ranks({.options = {.folder = folder.path(), .resume = true},
                                .workers = 3,
                                .steps = 6,
                                .ranks = ranks});
  CHECK(end.notices.at(0).step == 3);
  CHECK(end.hash == run_ranks({.workers = 1, .steps = 6, .ranks = ranks}).hash);
}

TEST_CASE("a checkpoint of other ranks, or of other mailboxes, is refused") {
  const scratch_folder folder;
  runtime rt({.workers = 2, .placement = placement::none});
  const auto run = [&]<class T>(std::size_t ranks, std::size_t length, T message) {
    recovery(rt, {.folder = folder.path(), .resume = true, .every_steps = 1})
        .run(ranks, [&](rank& self, rank_state& own) {
          mailbox<T> mail(self);
          const distributed_array<int> array(self, length);
          own.start();
          mail.send(0, message);
          (void)own.cut();
        });
  };
  run(3, 4, 'x');
  CHECK_THROWS_WITH(run(4, 4, 'x'), says("ranks is '3' there and '4' here"));
  CHECK_THROWS_WITH(run(3, 5, 'x'), says("holds #0 mailbox, #1 distributed_array of 5"));
  CHECK_THROWS_WITH(run(3, 4, 1.0), says("mail of another type"));
  CHECK_THROWS_WITH(run(3, 4, std::span<const char>()), says("mail of another type"));
}

TEST_CASE("a cut that could not be restored is refused, whether or not a snapshot is due") {
  runtime rt({.workers = 2, .placement = placement::none});
  const auto run = [&](const std::function<void(rank&, rank_state&)>& body) {
    recovery(rt, {}).run(3, body);
  };
  const auto early = [](rank&, rank_state& own) { (void)own.cut(); };
  const auto late_mailbox = [](rank& self, rank_state& own) {
    own.start();
    const mailbox<int> mail(self);
    (void)own.cut();
  };
  const auto pending_get = [](rank& self, rank_state& own) {
    distributed_array<int> array(self, 1);
    int value = 0;
    own.start();
    if (self.id() == 2) array.get(0, 0, value);
    (void)own.cut();
  };
  const auto skipped = [](rank& self, rank_state& own) {
    own.start();
    if (self.id() != 1) (void)own.cut();
  };
  CHECK_THROWS_WITH(run([](rank&, rank_state&) {}), says("never called `start`"));
  CHECK_THROWS_WITH(run(early), says("before `start`"));
  CHECK_THROWS_WITH(run(late_mailbox), says("other mailboxes or arrays"));
  CHECK_THROWS_WITH(run(pending_get), says("`get` was under way"));
  CHECK_THROWS_WITH(run(skipped), says("called cut") && says("rank 1 returned"));
}
