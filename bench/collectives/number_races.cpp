// What a narrow type saves in an all-reduce, and what an exact sum costs.

#include <cmath>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include <lockstep/narrow.hpp>

#include "lockstep_round.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

constexpr std::size_t exact_count = 1 << 20;

// Terms whose float sums need rounding, but whose double sums do not.
struct exact_problem {
  explicit exact_problem(std::size_t ranks) : terms(ranks, std::vector<float>(exact_count)) {
    std::mt19937 random(1);
    std::uniform_int_distribution<int> mantissa(1 - (1 << 24), (1 << 24) - 1);
    std::uniform_int_distribution<int> exponent(-40, -24);
    for (std::size_t i = 0; i < exact_count; ++i) {
      double total = 0;
      std::vector<float> level;
      for (std::vector<float>& own : terms) {
        const int scale = exponent(random);
        own[i] = std::ldexp(static_cast<float>(mantissa(random)), scale);
        total += own[i];
        level.push_back(own[i]);
      }
      for (std::size_t gap = 1; gap < ranks; gap *= 2) {
        for (std::size_t at = 0; at + gap < ranks; at += 2 * gap) level[at] += level[at + gap];
      }
      exact_sums.push_back(static_cast<float>(total));
      tree_sums.push_back(level.front());
    }
  }

  std::vector<std::vector<float>> terms;  // by rank
  std::vector<float> exact_sums;
  std::vector<float> tree_sums;
};

// A step's input is the terms times a power of two, which changes no rounding.
struct scaled_terms {
  static float scale_of(unsigned step) { return std::ldexp(1.0F, static_cast<int>(step)); }

  void write(unsigned step) {
    const float scale = scale_of(step);
    for (std::size_t i = 0; i < exact_count; ++i) in[i] = terms[i] * scale;
  }
  std::uint64_t count_wrong(unsigned step) const {
    const float scale = scale_of(step);
    std::uint32_t wrong = 0;
    for (std::size_t i = 0; i < exact_count; ++i) wrong += out[i] != sums[i] * scale ? 1U : 0U;
    return wrong;
  }

  std::span<const float> terms;
  std::span<const float> sums;
  std::vector<float> in = std::vector<float>(exact_count);
  std::vector<float> out = std::vector<float>(exact_count);
};

template <class Operation>
outcome sum_round(const exact_problem& problem, std::span<const float> sums, Operation operation) {
  std::vector<scaled_terms> data;
  data.reserve(problem.terms.size());
  for (const std::vector<float>& terms : problem.terms) data.push_back({terms, sums});
  return round_on_fibers(on_two_cores(), data.size(), {}, data, [&](rank& self) {
    self.all_reduce(data[self.id()].in, data[self.id()].out, operation);
  });
}

}  // namespace

race narrow_race(score_sheet& sheet) {
  const std::string name = "bfloat16/16M";
  const auto line_up = [name, &sheet] {
    constexpr job work{pattern::all_reduce, 16 << 20};
    const auto narrow = std::make_shared<payload_pair<bfloat16>>(work);
    const auto wide = std::make_shared<payload_pair<float>>(work);
    return std::vector{sheet.enter(name, {narrow->bytes(), work.count}, "bfloat16",
                                   on_buffers(narrow, lockstep_round<bfloat16>)),
                       sheet.enter(name, {wide->bytes(), work.count}, "float32",
                                   on_buffers(wide, lockstep_round<float>), 1.5)};
  };
  return {name, line_up, 21};
}

race exact_race(std::size_t ranks, score_sheet& sheet) {
  const std::string name = "exact_sum/" + std::to_string(ranks) + "ranks";
  const auto line_up = [name, ranks, &sheet] {
    const auto problem = std::make_shared<const exact_problem>(ranks);
    const double bus_factor = 2 - 2 / static_cast<double>(ranks);
    const message size{exact_count * sizeof(float), exact_count, bus_factor};
    const auto plain = [problem](unsigned) { return sum_round(*problem, problem->tree_sums, sum); };
    const auto exact = [problem](unsigned) {
      return sum_round(*problem, problem->exact_sums, exact_sum);
    };
    return std::vector{sheet.enter(name, size, "sum", plain),
                       sheet.enter(name, size, "exact_sum", exact)};
  };
  return {name, line_up, 21};
}

}  // namespace lockstep::bench
