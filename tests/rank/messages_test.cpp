#include <algorithm>
#include <atomic>
#include <numeric>

#include <lockstep/lockstep.hpp>

#include "support/bracketing.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

struct shape {
  std::size_t ranks;
  std::size_t workers;
};

shape each_mail_shape() {
  return GENERATE(shape{1, 1}, shape{2, 2}, shape{2, 1}, shape{3, 3}, shape{3, 2}, shape{13, 1},
                  shape{13, 4});
}

struct letter {
  std::size_t sender;
  std::size_t recipient;
  std::uint64_t value;
};

// What every rank sends in a superstep, by sender. Any rank can work it out.
std::vector<letter> script(std::size_t ranks, std::size_t step) {
  std::minstd_rand random(static_cast<unsigned>(step + 1));
  std::vector<letter> all;
  for (std::size_t sender = 0; sender < ranks; ++sender) {
    for (std::size_t count = random() % 9 * (step % 4); count > 0; --count) {
      all.push_back({sender, random() % ranks, random()});
    }
  }
  return all;
}

}  // namespace

TEST_CASE("mail arrives at the next sync, in sender order, however fibers take turns") {
  const shape team = each_mail_shape();
  CAPTURE(team.ranks, team.workers);
  runtime rt({.workers = team.workers});
  std::atomic<int> faults = 0;
  rt.run(team.ranks, [&](rank& self) {
    mailbox<std::uint64_t> plain(self);
    mailbox<std::uint64_t> combined(self, bracket);
    mailbox<std::span<const char>> text(self);
    std::minstd_rand random(static_cast<unsigned>(self.id() + 1));
    const auto text_of = [](const letter& each) {
      return std::string(each.value % 21, static_cast<char>(each.value));
    };

    for (std::size_t step = 0; step < 24; ++step) {
      std::vector<letter> expected;
      for (const letter& each : script(self.size(), step)) {
        if (each.recipient == self.id()) expected.push_back(each);
        if (each.sender != self.id()) continue;
        if (step % 3 == 0 && random() % 4 == 0) self.yield();
        plain.send(each.recipient, each.value);
        combined.send(each.recipient, each.value);
        text.send(each.recipient, text_of(each));
      }
      const std::size_t old_mail = plain.size();
      faults += step % 5 == 0 && (self.all_reduce(1, max) != 1 || plain.size() != old_mail);
      dawdle(random);
      self.sync();

      if (plain.size() != expected.size() || text.size() != expected.size())
        throw error("lost mail");
      std::uint64_t folded = 0;
      for (std::size_t i = 0; i < expected.size(); ++i) {
        faults += plain[i] != expected[i].value || plain.sender_of(i) != expected[i].sender;
        faults += !std::ranges::equal(text[i], text_of(expected[i])) ||
                  text.sender_of(i) != expected[i].sender;
        folded = i == 0 ? plain[i] : bracket(folded, plain[i]);
      }
      faults +=
          expected.empty() ? !combined.empty() : combined.size() != 1 || combined[0] != folded;
      const std::size_t sender = step % self.size();
      faults +=
          std::ssize(plain.from(sender)) != std::ranges::count(expected, sender, &letter::sender);
    }
  });
  CHECK(faults == 0);
}

TEST_CASE("mailboxes come and go, and mail for a dead one reaches no other") {
  const shape team = each_mail_shape();
  runtime rt({.workers = team.workers});
  std::atomic<int> faults = 0;
  rt.run(team.ranks, [&](rank& self) {
    for (int step = 0; step < 9; ++step) {
      if (step % 2 == 0) self.sync();
      mailbox<int> mail(self);
      for (int i = 0; i < 5000; ++i) mail.send(0, step);
      self.sync();
      faults += std::ranges::count(mail, step) != std::ssize(mail);
      faults += mail.size() != (self.id() == 0 ? 5000 * self.size() : 0);
      mail.send(0, -1);
    }
  });
  CHECK(faults == 0);
}

TEST_CASE("gets see the values from before the puts, and the highest rank's put wins") {
  const shape team = each_mail_shape();
  CAPTURE(team.ranks, team.workers);
  runtime rt({.workers = team.workers});
  std::atomic<int> faults = 0;
  rt.run(team.ranks, [&](rank& self) {
    const std::size_t n = self.size();
    const std::size_t next = (self.id() + 1) % n;
    distributed_array<std::size_t> array(self, 4, 77);
    faults += array[3] != 77;
    for (std::size_t step = 0; step < 12; ++step) {
      const bool gets = step % 3 != 0 && (step % 2 == 0 || self.id() == 0);
      std::vector<std::size_t> got(2);
      if (gets) {
        array.get(next, 0, got);
        array.get(next, 3, array[3]);  // rotates, although each is read and written
      }
      std::vector<std::size_t> sent{5, self.id()};
      array.put(next, 1, sent);
      sent.assign(2, 0);  // a put has taken its copy
      array.put(0, 0, 99);
      array.put(0, 0, 1000 + self.id());
      std::ranges::fill(array, step * 100 + self.id());
      self.sync();

      faults += gets && got != std::vector(2, step * 100 + next);
      faults += array[0] != (self.id() == 0 ? 1000 + n - 1 : step * 100 + self.id());
      faults += array[1] != 5 || array[2] != (self.id() + n - 1) % n;
      faults += array[3] != step * 100 + (gets ? next : self.id());
    }
  });
  CHECK(faults == 0);
}

TEST_CASE("a failure at any rank and superstep of a program with mail ends it by that name") {
  const shape team = each_mail_shape();
  runtime rt({.workers = team.workers});
  for (std::size_t failure = 0; failure < 3 * team.ranks; ++failure) {
    const std::string name = "failure " + std::to_string(failure);
    const auto body = [&](rank& self) {
      mailbox<int> mail(self);
      distributed_array<int> array(self, 1);
      const std::shared_ptr<void> farewell(nullptr, [&](void*) { mail.send(0, 0); });
      for (std::size_t step = 0; step < 3; ++step) {
        mail.send(self.size() - 1, 1);
        array.get(0, 0, array[0]);
        if (step * self.size() + self.id() == failure) throw std::runtime_error(name);
        self.sync();
      }
    };
    REQUIRE(message_of([&] { rt.run(team.ranks, body); }) == name);
  }
}

TEST_CASE("a combiner that throws empties its own mailbox and no other") {
  runtime rt({.workers = 1});
  rt.run([](rank& self) {
    mailbox<int> failing(self, [](int, int) -> int { throw std::domain_error("combiner"); });
    mailbox<int> plain(self);
    failing.send(0, 1);
    failing.send(0, 2);
    plain.send(0, 3);
    CHECK_THROWS_AS(self.sync(), std::domain_error);
    CHECK(failing.from(0).empty());
    REQUIRE(plain.from(0).size() == 1);
    CHECK(plain[0] == 3);
  });
}

TEST_CASE("misuse of mailboxes and arrays is named") {
  runtime rt({.workers = GENERATE(1U, 2U)});
  const auto on_two = [&](const std::function<void(rank&)>& body) {
    return message_of([&] { rt.run(2, body); });
  };
  CHECK_THAT(on_two([](rank& self) { mailbox<int>(self).send(2, 0); }), says("reach rank 2"));
  CHECK_THAT(on_two([](rank& self) { mailbox<int>(self).from(2); }), says("mail from rank 2"));
  CHECK_THAT(on_two([](rank& self) { return mailbox<int>(self)[0]; }), says("but it holds 0"));
  CHECK_THAT(on_two([](rank& self) { distributed_array<int>(self, 3).put(1, 3, 0); }),
             says("at index 3"));
  CHECK_THAT(on_two([](rank& self) {
               std::vector<int> into(2);
               distributed_array<int>(self, 3).get(1, 2, into);
             }),
             says("2 elements at index 2"));
  CHECK_THAT(on_two([&](rank& self) {
               mailbox<int> mail(self);
               rt.for_each(1, [&](range) { mail.send(0, 0); });
             }),
             says("inside a loop or task"));
  CHECK_THAT(on_two([](rank& self) {
               std::optional<mailbox<float>> mail;
               if (self.id() == 1) mail.emplace(self);
               self.sync();
             }),
             says("ranks disagree") && says("mailbox<float>"));
  CHECK_THAT(on_two([](rank& self) {
               const distributed_array<int> array(self, 1 + self.id());
               self.sync();
             }),
             says("ranks disagree") && says("sizes"));

  std::optional<mailbox<int>> survivor;
  rt.run(1, [&](rank& self) { survivor.emplace(self); });
  CHECK_THROWS_WITH(survivor->send(0, 1), says("after its run had ended"));
}

}  // namespace lockstep::test
