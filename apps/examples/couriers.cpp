// An environment of one's own, from training to use. Couriers turn up on a grid of streets, each
// with a parcel, and all follow one policy. Masks keep them on the grid and out of each other's
// way.

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <random>
#include <span>
#include <string>

#include <unistd.h>

#include <lockstep/rl/environment_of.hpp>
#include <lockstep/rl/trainer.hpp>

#include "example.hpp"

namespace {

namespace rl = lockstep::rl;

struct corner {
  int x, y;

  corner operator+(corner by) const { return {x + by.x, y + by.y}; }
  bool operator==(const corner&) const = default;
};

constexpr std::array<corner, 5> moves{{{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}}};
constexpr std::array move_names{"waits", "goes east", "goes west", "goes north", "goes south"};

class town {
 public:
  static constexpr std::size_t most_couriers = 4;

  explicit town(int side) : side_(side) {}

  /// The day starts with empty streets, so there is nobody to report.
  void reset(std::uint64_t seed, rl::scene& /*out*/) {
    random_.seed(seed);
    couriers_.clear();
  }

  void step(std::span<const rl::action> actions, rl::scene& out) {
    for (const rl::action& action : actions) {
      courier& one = couriers_.at(action.id);
      // Of two that head for one corner, the first gets there.
      if (const corner next = one.at + moves[action.choice]; is_free(next)) one.at = next;
      if (one.at == one.goal) {
        out.report({.id = action.id, .reward = 1, .ending = rl::ending::terminated});
        couriers_.erase(action.id);
      }
    }

    const courier newcomer{any_corner(), any_corner()};
    if (couriers_.size() < most_couriers && is_free(newcomer.at) && random_() % 2 == 0) {
      couriers_[next_id_++] = newcomer;
    }

    for (const auto& [id, one] : couriers_) {
      const std::array way{static_cast<float>(one.goal.x - one.at.x),
                           static_cast<float>(one.goal.y - one.at.y)};
      std::array<std::uint8_t, moves.size()> allowed{true};
      for (std::size_t m = 1; m < moves.size(); ++m) allowed[m] = is_free(one.at + moves[m]);
      out.report({.id = id, .observation = way, .reward = -0.05F, .allowed = allowed});
    }
  }

 private:
  struct courier {
    corner at, goal;
  };

  corner any_corner() {
    std::uniform_int_distribution street(0, side_ - 1);
    return {street(random_), street(random_)};
  }

  bool is_free(corner place) const {
    const auto is_there = [&](const auto& entry) { return entry.second.at == place; };
    return std::min(place.x, place.y) >= 0 && std::max(place.x, place.y) < side_ &&
           std::ranges::none_of(couriers_, is_there);
  }

  int side_;
  std::mt19937_64 random_;
  std::map<std::uint64_t, courier> couriers_;
  std::uint64_t next_id_ = 0;
};

bool couriers(lockstep::runtime& rt) {
  const rl::spaces spaces{.observations = 2,
                          .choices = moves.size(),
                          .entities = town::most_couriers,
                          .has_masks = true};
  const rl::environment world = rl::environment_of<town>(
      {.name = "couriers", .spaces = spaces, .time_limit = 60}, /*side=*/7);

  rl::trainer trainer(rt, world,
                      {.steps = 50'000, .rollout = 32, .hidden = {32}, .learning_rate = 5e-3});
  trainer.train();
  const auto file = std::filesystem::temp_directory_path() /
                    ("couriers-" + std::to_string(getpid()) + ".safetensors");
  trainer.policy().save(file);

  // The rest could be another program.
  const rl::policy learnt = rl::policy::load(file);
  std::filesystem::remove(file);
  const double score = rl::evaluate(rt, world, learnt).mean;
  std::printf("a courier earns %.2f, where an untrained one earns about -2\n", score);

  rl::actor actor(learnt);
  const auto move_for = [&](const char* situation, std::array<std::uint8_t, moves.size()> allowed) {
    const auto move = static_cast<std::size_t>(actor.act(std::array{4.0F, 2.0F}, allowed)[0]);
    std::printf("bound 4 east and 2 north, with %s, it %s\n", situation, move_names[move]);
    return moves[move];
  };
  return score > 0.5 && move_for("the north blocked", {1, 1, 1, 0, 1}) == corner{1, 0} &&
         move_for("the east blocked", {1, 0, 1, 1, 1}) == corner{0, 1};
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, couriers); }
