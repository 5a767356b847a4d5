#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include <lockstep/sparse_vector.hpp>

#include "lockstep_round.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

constexpr double density = 0.01;

struct pairs {
  std::vector<std::size_t> indexes;  // ascending
  std::vector<float> values;
};

struct sparse_problem {
  std::array<pairs, 2> inputs;
  pairs total;
};

sparse_problem draw_problem(std::size_t count, std::mt19937& random) {
  std::geometric_distribution<std::size_t> gap(density);
  std::uniform_int_distribution<int> whole(1, 1 << 20);
  sparse_problem made;
  std::map<std::size_t, float> total;
  for (pairs& input : made.inputs) {
    for (std::size_t index = gap(random); index < count; index += 1 + gap(random)) {
      input.indexes.push_back(index);
      input.values.push_back(static_cast<float>(whole(random)));
      total[index] += input.values.back();
    }
  }
  for (const auto& [index, value] : total) {
    made.total.indexes.push_back(index);
    made.total.values.push_back(value);
  }
  return made;
}

// Steps take them in turn. There are too many for a branch predictor to learn the merge.
using problem_set = std::vector<sparse_problem>;
constexpr std::size_t problems_in_set = 8;

enum class timed { all_reduce, assign, both };

class sparse_rank {
 public:
  sparse_rank(const problem_set& problems, std::size_t count, timed part, rank& self)
      : problems_(problems), part_(part), self_(self), vector_(count) {}

  void write(unsigned step) {
    now_ = &problems_[step % problems_.size()];
    if (part_ == timed::all_reduce) assign();
  }

  void call() {
    if (part_ != timed::all_reduce) assign();
    if (part_ != timed::assign) self_.all_reduce(vector_, sum);
  }

  std::uint64_t count_wrong(unsigned /*step*/) const {
    const auto& expected = part_ == timed::assign ? now_->inputs[self_.id()] : now_->total;
    std::size_t seen = 0;
    std::size_t right = 0;
    vector_.for_each([&](std::size_t index, float value) {
      if (seen < expected.values.size() && expected.indexes[seen] == index &&
          expected.values[seen] == value) {
        ++right;
      }
      ++seen;
    });
    return std::max(seen, expected.values.size()) - right;
  }

 private:
  void assign() {
    const pairs& own = now_->inputs[self_.id()];
    vector_.assign(own.indexes, own.values);
  }

  const problem_set& problems_;
  timed part_;
  rank& self_;
  sparse_vector<float> vector_;
  const sparse_problem* now_ = nullptr;
};

outcome sparse_round(const problem_set& problems, std::size_t count, timed part) {
  course track(24);
  runtime(on_two_cores()).run([&](rank& self) {
    sparse_rank own(problems, count, part, self);
    track.run(self.id(), own, [&] { own.call(); });
  });
  return track.result();
}

std::vector<contender> line_up(const std::string& name, std::size_t count, score_sheet& sheet) {
  std::mt19937 random(1);
  const auto problems = std::make_shared<problem_set>();
  while (problems->size() < problems_in_set) problems->push_back(draw_problem(count, random));

  const auto sparse = [&](const char* label, timed part) {
    return sheet.enter(name, {}, label,
                       [=](unsigned) { return sparse_round(*problems, count, part); });
  };
  // A dense sum's time does not depend on how many of its values are zeros.
  const auto dense = [&](const char* label, pattern shape) {
    const auto data = std::make_shared<payload_pair<float>>(job{shape, count});
    return sheet.enter(name, {}, label, on_buffers(data, lockstep_round<float>), 5);
  };
  return {sparse("sparse", timed::all_reduce), sparse("preparation: assign", timed::assign),
          sparse("sparse, with assign", timed::both),
          dense("dense, in place", pattern::all_reduce_in_place),
          dense("dense, out of place", pattern::all_reduce)};
}

}  // namespace

race sparse_race(std::size_t count, score_sheet& sheet) {
  const std::string name = "sparse/" + std::to_string(count >> 20) + "M";
  return {name, [name, count, &sheet] { return line_up(name, count, sheet); }, 21};
}

}  // namespace lockstep::bench
