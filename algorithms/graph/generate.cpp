// Every random edge is a function of the seed and of its own index, through the counter-based
// generator Philox, so it does not matter which worker draws it.

#include <array>
#include <charconv>
#include <string>
#include <vector>

#include <Random123/philox.h>

#include <lockstep/graph/generate.hpp>

#include "graph_builder.hpp"
#include "size_limit.hpp"

namespace lockstep::graph {
namespace {

constexpr std::uint64_t edges_per_vertex = 16;
constexpr unsigned largest_scale = 30;
constexpr unsigned longest_side = 46340;

/// Four random words for each pair of a stream and an index.
class random_words {
 public:
  explicit random_words(std::uint64_t seed) : key_{{low(seed), low(seed >> 32)}} {}

  r123::Philox4x32::ctr_type operator()(std::uint32_t stream, std::uint64_t index) const {
    return r123::Philox4x32()({{low(index), low(index >> 32), stream, 0}}, key_);
  }

 private:
  static std::uint32_t low(std::uint64_t word) { return static_cast<std::uint32_t>(word); }

  r123::Philox4x32::key_type key_;
};

/// A Kronecker edge picks a quadrant of the adjacency matrix, then a quadrant of that, and so on.
/// Walker's alias method makes five such picks at once, from one random word.
class quadrant_table {
 public:
  static constexpr unsigned levels = 5;

  quadrant_table() {
    constexpr std::array<std::uint64_t, 4> percent = {57, 19, 19, 5};
    constexpr std::uint64_t full = 10'000'000'000;  // 100 to the power of `levels`
    std::array<std::uint64_t, outcomes> weight{};
    std::vector<std::uint32_t> light;
    std::vector<std::uint32_t> heavy;
    for (std::uint32_t outcome = 0; outcome < outcomes; ++outcome) {
      weight[outcome] = outcomes;
      for (unsigned level = 0; level < levels; ++level) {
        weight[outcome] *= percent[(outcome >> (levels + level) & 1) * 2 + (outcome >> level & 1)];
      }
      (weight[outcome] < full ? light : heavy).push_back(outcome);
      columns_[outcome] = {0, outcome};
    }
    while (!light.empty()) {
      const std::uint32_t taker = light.back();
      const std::uint32_t giver = heavy.back();
      light.pop_back();
      columns_[taker] = {static_cast<std::uint32_t>((weight[taker] << coin_bits) / full), giver};
      weight[giver] -= full - weight[taker];
      if (weight[giver] < full) {
        heavy.pop_back();
        light.push_back(giver);
      }
    }
  }

  /// Five more bits for each end of an edge.
  edge draw(std::uint32_t word) const {
    const std::uint32_t own = word % outcomes;
    const auto [threshold, alias] = columns_[own];
    const std::uint32_t outcome = word / outcomes < threshold ? own : alias;
    return {outcome >> levels, outcome % (1U << levels)};
  }

 private:
  static constexpr std::uint32_t outcomes = 1U << (2 * levels);
  static constexpr unsigned coin_bits = 32 - 2 * levels;

  struct column {
    std::uint32_t threshold;
    std::uint32_t alias;
  };
  std::array<column, outcomes> columns_{};
};

/// A keyed permutation of the numbers below 2^scale, which hides the hubs' places without a table.
/// Adding, multiplying by an odd number and folding the high half down are each one-to-one.
class vertex_shuffle {
 public:
  vertex_shuffle(unsigned scale, const random_words& random)
      : mask_((vertex{1} << scale) - 1), fold_(scale / 2 + 1), keys_(random(key_stream, 0)) {}

  vertex operator()(vertex v) const {
    for (std::size_t round = 0; round < 3; ++round) {
      v = (v + keys_[round]) * 0x9e3779b1U & mask_;
      v ^= v >> fold_;
    }
    return v;
  }

 private:
  static constexpr std::uint32_t key_stream = ~0U;

  vertex mask_;
  unsigned fold_;
  r123::Philox4x32::ctr_type keys_;
};

/// It depends on the two ends alone, so an edge that is drawn twice has one weight.
double weight_of(edge ends, const random_words& random) {
  constexpr std::uint32_t weight_stream = ~1U;
  const auto [low, high] = std::minmax(ends.from, ends.to);
  return 1 + random(weight_stream, std::uint64_t{low} << 32 | high)[0] % 255;
}

template <class EdgeAt>
csr_graph tabulate(runtime& rt, std::uint64_t vertices, std::uint64_t edge_count,
                   generate_options options, EdgeAt edge_at) {
  if (const auto reason = why_too_large(vertices, edge_count, 0, options.weighted)) {
    throw error(*reason + "; generate a smaller graph");
  }
  numa_array<edge> edges(rt, edge_count);
  rt.for_each(edge_count, [&](range chunk) {
    for (std::size_t i : chunk) edges[i] = edge_at(i);
  });
  edge_pieces pieces;
  numa_array<double> weights(rt, options.weighted ? edge_count : 0);
  if (options.weighted) {
    const random_words random(options.seed);
    rt.for_each(edge_count, [&](range chunk) {
      for (std::size_t i : chunk) weights[i] = weight_of(edges[i], random);
    });
    pieces.merged_by = merging::min;
  }
  pieces.append({edges.data(), edges.size()}, {weights.data(), weights.size()});
  pieces.weight_storage.push_back(std::move(weights));
  pieces.storage.push_back(std::move(edges));
  return graph_builder::build(rt, vertices, std::move(pieces), options.direction);
}

csr_graph kronecker(runtime& rt, unsigned scale, generate_options options) {
  const random_words random(options.seed);
  const quadrant_table quadrants;
  const vertex_shuffle shuffle(scale, random);
  const std::uint64_t vertices = std::uint64_t{1} << scale;
  constexpr unsigned levels = quadrant_table::levels;
  return tabulate(rt, vertices, vertices * edges_per_vertex, options, [&](std::size_t i) {
    // The levels are independent, so any drawn beyond the scale can simply be dropped.
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    for (std::uint32_t stream = 0; stream * 4 * levels < scale; ++stream) {
      for (const std::uint32_t word : random(stream, i)) {
        const edge bits = quadrants.draw(word);
        from = from << levels | bits.from;
        to = to << levels | bits.to;
      }
    }
    return edge{shuffle(static_cast<vertex>(from & (vertices - 1))),
                shuffle(static_cast<vertex>(to & (vertices - 1)))};
  });
}

csr_graph uniform(runtime& rt, unsigned scale, generate_options options) {
  const random_words random(options.seed);
  const std::uint64_t vertices = std::uint64_t{1} << scale;
  const auto mask = static_cast<vertex>(vertices - 1);
  return tabulate(rt, vertices, vertices * edges_per_vertex, options, [&](std::size_t i) {
    const auto words = random(0, i);
    return edge{words[0] & mask, words[1] & mask};
  });
}

csr_graph lattice(runtime& rt, unsigned side, generate_options options) {
  const std::uint64_t each_way = std::uint64_t{side} * (side - 1);
  return tabulate(rt, std::uint64_t{side} * side, 2 * each_way, options, [&](std::size_t i) {
    const auto k = static_cast<vertex>(i / 2);
    if (i % 2 == 0) return edge{k, k + side};
    const vertex left = k + k / (side - 1);  // steps over each row's last vertex
    return edge{left, left + 1};
  });
}

}  // namespace

csr_graph generate(runtime& rt, std::string_view recipe, generate_options options) {
  const std::size_t colon = recipe.find(':');
  const std::string_view family = recipe.substr(0, colon);
  const auto size_up_to = [&](unsigned largest) {
    const std::string digits(recipe.substr(std::min(family.size() + 1, recipe.size())));
    unsigned size = 0;
    const char* const end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, size).ptr != end || size < 1 || size > largest) {
      throw bad_recipe("'" + std::string(recipe) + "' needs a size from 1 to " +
                       std::to_string(largest) + ", as in " + std::string(family) + ":20");
    }
    return size;
  };
  if (family == "kron") return kronecker(rt, size_up_to(largest_scale), options);
  if (family == "uniform") return uniform(rt, size_up_to(largest_scale), options);
  if (family == "grid") return lattice(rt, size_up_to(longest_side), options);
  throw bad_recipe("'" + std::string(recipe) +
                   "' is not a recipe; use kron:S or uniform:S for 2^S vertices, or grid:N");
}

}  // namespace lockstep::graph
