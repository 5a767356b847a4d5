// Two programs whose results depend on every bit of their state, and which can be disturbed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lockstep/distributed_array.hpp>
#include <lockstep/mailbox.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/process_group.hpp>
#include <lockstep/recovery.hpp>

namespace lockstep::test {

inline std::uint64_t stir(std::uint64_t state, std::uint64_t value) {
  state = (state ^ value) * 0x9E37'79B9'7F4A'7C15 + 1;
  return state ^ state >> 29;
}

struct trial {
  recovery_options options = {};
  std::size_t workers = 2;
  std::uint64_t steps = 20;
  std::size_t cells = 100;
  std::size_t ranks = 5;
  /// Called in the middle of each step, with its number from 1.
  std::function<void(std::uint64_t step)> disturb = [](std::uint64_t) {};
};

struct ending {
  std::uint64_t hash = 0;
  recovery::outcome outcome;
  std::vector<recovery_notice> notices;
};

inline recovery_options noting(recovery_options options, ending& end) {
  options.on_notice = [&end](const recovery_notice& notice) { end.notices.push_back(notice); };
  return options;
}

/// A graph with two arrays that swap, a vector that grows and shrinks, a node whose value the next
/// run reads, and state with a save and a load.
inline ending run_graph(const trial& plan) {
  ending end;
  runtime rt({.workers = plan.workers, .placement = placement::none});
  numa_array<std::uint64_t> now(rt, plan.cells);
  numa_array<std::uint64_t> next(rt, plan.cells);
  std::vector<std::uint64_t> history;
  std::vector<std::string> words;
  std::uint64_t step = 0;

  superstep graph(rt);
  const auto total = graph.reduce("total", plan.cells, std::uint64_t{0}, sum, [&](range cells) {
    std::uint64_t part = 0;
    for (const std::size_t i : cells) part += next[i];
    return part;
  });
  const auto mix = graph.for_each("mix", plan.cells, [&](range cells) {
    for (const std::size_t i : cells) next[i] = stir(now[(i + 1) % plan.cells] + i, total.value());
  });
  total.after(mix);
  const auto settle = [&] {
    std::swap(now, next);
    history.push_back(total.value());
    if (history.size() == 7) history = {stir(history[0], history[6])};
    plan.disturb(++step);
    words.push_back(std::to_string(history.front() % 1000));
  };
  graph.task("settle", settle).after(total);

  recovery guard(rt, noting(plan.options, end));
  guard.depends_on("cells", plan.cells);
  guard.keep("now", now);
  guard.keep("history", history);
  guard.keep("step", step);
  guard.keep("total", total);
  guard.keep(
      "words",
      [&](state_writer& out) {
        out.put(words.size());
        for (const std::string& word : words) out.put(word);
      },
      [&](state_reader& in) {
        words.clear();
        for (auto count = in.get<std::size_t>(); count > 0; --count) {
          words.push_back(in.get<std::string>());
        }
      });
  end.outcome = guard.run_until(graph, [] { return false; }, plan.steps);

  for (const std::uint64_t each : now) end.hash = stir(end.hash, each);
  for (const std::uint64_t each : history) end.hash = stir(end.hash, each);
  for (const std::string& word : words) end.hash = stir(end.hash, std::hash<std::string>()(word));
  return end;
}

/// Ranks that come to each cut with unread mail of three kinds, undelivered mail and puts, and mail
/// of a mailbox that is gone.
inline ending run_ranks(const trial& plan) {
  ending end;
  runtime rt({.workers = plan.workers, .placement = placement::none});
  std::vector<std::uint64_t> cells(plan.cells);
  std::vector<std::uint64_t> results(plan.ranks);
  recovery guard(rt, noting(plan.options, end));
  guard.keep("cells", cells);

  end.outcome = guard.run(plan.ranks, [&](rank& self, rank_state& own) {
    mailbox<std::uint64_t> mail(self);
    mailbox<std::uint64_t> folded(self, stir);
    mailbox<std::span<const std::uint16_t>> lists(self);
    distributed_array<std::uint64_t> board(self, 4);
    std::uint64_t hash = self.id();
    for (const std::size_t i : self.block(cells.size())) cells[i] = i;
    mail.send(0, 99);
    own.keep("hash", hash);

    const auto read_mail = [&] {
      for (std::size_t i = 0; i < mail.size(); ++i) hash = stir(hash + mail.sender_of(i), mail[i]);
      for (const std::uint64_t each : folded) hash = stir(hash, each);
      for (std::size_t i = 0; i < lists.size(); ++i) {
        hash = stir(hash + lists.sender_of(i), lists[i].size());
        for (const std::uint16_t each : lists[i]) hash = stir(hash, each);
      }
      for (const std::uint64_t each : board) hash = stir(hash, each);
    };
    const auto send_mail = [&] {
      for (int count = 0; count < 3; ++count) {
        const std::size_t other = (hash = stir(hash, 1)) % self.size();
        mail.send(other, hash);
        folded.send(other, hash + 1);
        lists.send(other, std::vector(hash % 7, static_cast<std::uint16_t>(hash)));
        board.put(other, hash / 8 % 4, hash);
      }
    };

    for (std::uint64_t step = own.start(); step < plan.steps; ++step) {
      read_mail();
      send_mail();
      for (const std::size_t i : self.block(cells.size())) cells[i] = stir(cells[i], hash);
      if (self.id() == step % self.size()) plan.disturb(step + 1);
      {
        mailbox<std::uint64_t> passing(self);
        self.sync();
        hash += passing.size();
        passing.send(0, 1);
      }
      send_mail();
      if (!own.cut()) return;
    }
    self.sync();
    read_mail();
    results[self.id()] = hash;
  });

  if (plan.options.across != nullptr) plan.options.across->all_reduce(results, sum);
  for (const std::uint64_t each : results) end.hash = stir(end.hash, each);
  for (const std::uint64_t each : cells) end.hash = stir(end.hash, each);
  return end;
}

}  // namespace lockstep::test
