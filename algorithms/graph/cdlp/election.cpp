#include "election.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

namespace lockstep::graph::voting {
namespace {

/// A label and its votes in one number, which is greater for the label that wins. Zero is none.
using standing = std::uint64_t;
constexpr standing one_vote = standing{1} << 32U;
constexpr standing without_votes(vertex label) { return static_cast<vertex>(~label); }
constexpr vertex label_of(standing s) { return ~static_cast<vertex>(s); }

/// Counts `votes` in a hash table just large enough for them, which so stays in the nearest cache.
/// Returns the leader, and leaves every label's standing in `table`.
standing count_votes(std::span<const vertex> votes, std::vector<standing>& table) {
  // A sparser table mispredicts fewer collisions, and takes longer to clear.
  constexpr std::size_t slots_per_vote = 4;
  table.assign(std::bit_ceil(slots_per_vote * votes.size()), 0);
  standing* const slots = table.data();
  const std::size_t mask = table.size() - 1;
  const int shift = std::countl_zero(std::uint64_t{mask});

  standing leader = 0;
  for (const vertex label : votes) {
    std::size_t slot = label * 0x9e3779b97f4a7c15U >> shift;  // Fibonacci hashing
    // One branch for "taken, and by another label": either half alone cannot be predicted.
    while (std::min<standing>(slots[slot], label_of(slots[slot]) ^ label) != 0) {
      slot = (slot + 1) & mask;
    }
    slots[slot] = (slots[slot] | without_votes(label)) + one_vote;
    leader = std::max(leader, slots[slot]);
  }
  return leader;
}

/// After a few rounds most vertices have a majority, and any one vote is likely to be for it.
vertex many_votes_winner(std::span<const vertex> votes, std::vector<standing>& table) {
  const vertex guess = votes[votes.size() / 2];
  std::uint32_t agreeing = 0;
  for (const vertex label : votes) agreeing += label == guess ? 1U : 0U;
  return agreeing > votes.size() / 2 ? guess : label_of(count_votes(votes, table));
}

vertex* collect_votes(std::span<const vertex> voters, const vertex* labels, vertex* votes) {
  // The random reads keep the hardware's prefetcher from running far enough ahead in the voters.
  constexpr std::size_t lead = 256;
  for (const vertex& voter : voters) {
    __builtin_prefetch(&voter + lead);
    *votes++ = labels[voter];
  }
  return votes;
}

// A hub would hold up a round on a few hundred cores, and has enough votes to share out.
constexpr std::size_t hub_share = 256;
constexpr std::size_t least_hub_votes = 1 << 17;
constexpr std::size_t votes_per_hub_piece = 1 << 12;

}  // namespace

election::election(runtime& rt, const csr_graph& graph)
    : rt_(rt),
      voters_(graph),
      hub_votes_(std::max<std::size_t>(least_hub_votes,
                                       voters_.count_before(graph.vertex_count()) / hub_share)) {
  // A hub's votes cover a multiple of `hub_votes_`, so only the owners of those can be hubs.
  const std::size_t n = graph.vertex_count();
  for (std::uint64_t vote = 0; vote < voters_.count_before(n); vote += hub_votes_) {
    std::size_t owner = 0;
    for (std::size_t step = std::bit_floor(n); step != 0; step /= 2) {
      if (owner + step < n && voters_.count_before(owner + step) <= vote) owner += step;
    }
    const auto v = static_cast<vertex>(owner);
    if (voters_.count(v) >= hub_votes_ && (hubs_.empty() || hubs_.back() != v)) hubs_.push_back(v);
  }
  if (!hubs_.empty()) hub_tallies_ = {rt, n, {.pages = page_placement::interleaved}};
}

vertex election::first_winner(vertex v) const {
  const auto [out, in] = voters_.of(v);
  if (in.empty()) return out.empty() ? v : out.front();
  if (out.empty()) return in.front();
  // Only a neighbour in both lists has two votes.
  for (std::size_t i = 0, o = 0; i < in.size() && o < out.size();) {
    if (in[i] == out[o]) return in[i];
    const auto behind = static_cast<std::size_t>(in[i] < out[o]);
    i += behind;
    o += 1 - behind;
  }
  return std::min(in.front(), out.front());
}

void election::hold(std::span<const vertex> labels, std::span<const std::uint8_t> due,
                    std::span<vertex> next) {
  const auto in_chunk = [&](range vertices) {
    pool_.with([&](scratch& own) { hold_in(vertices, labels.data(), due, next.data(), own); });
  };
  constexpr std::size_t vertex_cost = 4;  // in votes
  const auto cost_before = [&](std::size_t v) { return voters_.count_before(v) + vertex_cost * v; };
  rt_.for_each(labels.size(), in_chunk, {.cost_before = cost_before});

  for (const vertex hub : hubs_) {
    if (due.empty() || due[hub] != 0) next[hub] = hub_winner(hub, labels.data());
  }
}

// The votes of a batch of vertices are collected before any is counted, so that many cache misses
// overlap and no vector load waits for the stores that fill it.
void election::hold_in(range vertices, const vertex* labels, std::span<const std::uint8_t> due,
                       vertex* next, scratch& own) const {
  constexpr std::size_t batch_vertices = 256;
  constexpr std::size_t batch_votes = 2048;  // well within the L1 cache
  struct ballot {
    vertex at;
    std::uint32_t votes;
  };
  std::array<ballot, batch_vertices> batch{};

  for (auto v = static_cast<vertex>(vertices.start()); v < vertices.stop();) {
    std::size_t size = 0;
    std::size_t collected = 0;
    for (; v < vertices.stop() && size < batch_vertices && collected < batch_votes; ++v) {
      next[v] = labels[v];
      if (!due.empty() && due[v] == 0) continue;
      const auto [out, in] = voters_.of(v);
      const std::size_t count = out.size() + in.size();
      if (count == 0 || count >= hub_votes_) continue;
      if (own.votes.size() < collected + count + vote_slack) {
        own.votes.resize(batch_votes + count + vote_slack);
      }
      collect_votes(in, labels, collect_votes(out, labels, &own.votes[collected]));
      collected += count;
      batch[size++] = {v, static_cast<std::uint32_t>(count)};
    }

    const vertex* votes = own.votes.data();
    for (const auto [at, count] : std::span(batch).first(size)) {
      next[at] = count <= few_.most_votes ? few_.winner(votes, count)
                                          : many_votes_winner({votes, count}, own.table);
      votes += count;
    }
  }
}

// Each piece adds its own counts to the shared ones. Whichever adds last to a label sees its total,
// so the greatest standing that any piece sees is the winner's.
vertex election::hub_winner(vertex hub, const vertex* labels) {
  standing leader = 0;
  for (const std::span<const vertex> voters : voters_.of(hub)) {
    const auto count_piece = [&](range piece) {
      standing best = 0;
      pool_.with([&](scratch& own) {
        own.votes.resize(std::max(own.votes.size(), piece.size()));
        collect_votes(voters.subspan(piece.start(), piece.size()), labels, own.votes.data());
        count_votes(std::span(own.votes).first(piece.size()), own.table);
        for (const standing entry : own.table) {
          if (entry == 0) continue;
          const auto votes = static_cast<std::uint32_t>(entry / one_vote);
          const standing earlier = std::atomic_ref(hub_tallies_[label_of(entry)]).fetch_add(votes);
          best = std::max(best, entry + earlier * one_vote);
        }
      });
      return best;
    };
    leader = std::max(
        leader, rt_.reduce(voters.size(), 0, max, count_piece, {.grain = votes_per_hub_piece}));
  }

  for (const std::span<const vertex> voters : voters_.of(hub)) {
    rt_.for_each(voters.size(), [&](range piece) {
      for (const std::size_t i : piece) {
        // Relaxed: the end of the loop publishes it. Reading first spares a popular label's line.
        const std::atomic_ref tally(hub_tallies_[labels[voters[i]]]);
        if (tally.load(std::memory_order_relaxed) != 0) tally.store(0, std::memory_order_relaxed);
      }
    });
  }
  return label_of(leader);
}

}  // namespace lockstep::graph::voting
