// Random task graphs. Each node fills an array from those of the nodes that it comes after, so a
// chunk that runs early, twice or never changes the result. Other threads call the same runtime.

#include <algorithm>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "soak/checks.hpp"
#include "soak/scenarios.hpp"
#include "soak/setting.hpp"
#include "support/threads.hpp"

namespace lockstep::soak {
namespace {

struct cell {
  std::vector<std::size_t> sources;
  std::size_t grain;
  std::vector<std::uint64_t> words;
};

// Returns a digest of the chunk.
std::uint64_t fill_chunk(std::vector<cell>& cells, std::size_t which, std::uint64_t seed,
                         range chunk) {
  std::uint64_t digest = 0;
  for (const std::size_t i : chunk) {
    std::uint64_t word = cells[which].words[i] + seed;
    for (const std::size_t source : cells[which].sources) {
      word = hash_of(word, cells[source].words[i % cells[source].words.size()]);
    }
    digest += cells[which].words[i] = hash_of(word, i);
  }
  return digest;
}

std::uint64_t fill_serially(std::vector<cell>& cells, std::size_t which, std::uint64_t seed) {
  const std::size_t size = cells[which].words.size();
  std::vector<std::uint64_t> digests;
  for (std::size_t start = 0; start < size; start += cells[which].grain) {
    digests.push_back(
        fill_chunk(cells, which, seed, {start, std::min(start + cells[which].grain, size)}));
  }
  return fold(digests, test::bracket);
}

std::vector<cell> any_cells(dice& roll) {
  std::vector<cell> cells(roll.size_up_to(12));
  for (std::size_t which = 0; which < cells.size(); ++which) {
    cells[which].words.resize(roll.size_up_to(10'000));
    cells[which].grain = roll.size_up_to(500);
    for (std::size_t source = 0; source < which; ++source) {
      if (roll.one_in(3)) cells[which].sources.push_back(source);
    }
  }
  return cells;
}

void run_a_graph(runtime& rt, dice roll) {
  const std::uint64_t seed = roll.next();
  std::vector<cell> serial = any_cells(roll);
  std::vector<cell> cells = serial;
  std::optional<std::size_t> culprit;
  std::optional<std::stop_source> stop;  // with one, the culprit cancels instead of throwing

  superstep step(rt);
  std::vector<node> nodes;
  std::map<std::size_t, value_node<std::uint64_t>> reductions;
  for (std::size_t which = 0; which < cells.size(); ++which) {
    const std::string name = std::to_string(which);
    const std::size_t size = cells[which].words.size();
    const chunking chunks{.grain = cells[which].grain};
    const auto fill = [&, which, size](range chunk) {
      if (culprit == which && chunk.contains(seed % size) && may_inject()) {
        if (!stop) throw injected();
        stop->request_stop();
      }
      dice own(hash_of(seed, which, chunk.start(), cells[which].words[chunk.start()]));
      if (chunk.start() == 0) dawdle(own);
      return fill_chunk(cells, which, for_parallel(seed), chunk);
    };
    if (roll.one_in(3)) {
      const auto added = step.reduce(name, size, std::uint64_t{0}, &test::bracket, fill, chunks);
      nodes.push_back(reductions.emplace(which, added).first->second);
    } else if (roll.one_in(3)) {
      nodes.push_back(step.task(name, [&rt, size, fill] { rt.for_each(size, fill); }));
    } else {
      nodes.push_back(step.for_each(name, size, fill));
    }
    for (const std::size_t source : cells[which].sources) nodes.back().after(nodes[source]);
  }

  for (std::size_t runs = roll.size_up_to(60); runs > 0; --runs) {
    if (roll.one_in(10)) {
      culprit = roll.below(cells.size());
      if (roll.one_in(2)) {
        expect_error<injected>("injected", [&] { step.run(); });
      } else {
        // A request during the last chunk may come too late for that run, but not for the next.
        const std::stop_token token = stop.emplace().get_token();
        expect_error<cancelled>("", [&] { step.run_until([] { return false; }, 2, token); });
      }
      culprit.reset();
      stop.reset();
      cells = serial;
    }
    step.run();
    for (std::size_t which = 0; which < cells.size(); ++which) {
      const std::uint64_t digest = fill_serially(serial, which, seed);
      expect_same(cells[which].words, serial[which].words, "a node's array");
      if (reductions.contains(which))
        expect_same(reductions.at(which).value(), digest, "a reduce node");
    }
  }
}

}  // namespace

void run_supersteps(dice& roll) {
  runtime rt(any_runtime(roll));
  const std::uint64_t seed = roll.next();
  if (roll.one_in(2)) return run_a_graph(rt, dice(seed));
  test::on_threads(roll.from(2, 3),
                   [&](std::size_t caller) { run_a_graph(rt, dice(seed + caller)); });
}

}  // namespace lockstep::soak
