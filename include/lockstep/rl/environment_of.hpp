// Makes an environment of a plain class with `reset` and `step`. See docs/rl-environments.md.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lockstep/rl/detail/simulator.hpp>
#include <lockstep/rl/environment.hpp>
#include <lockstep/rl/scene.hpp>

namespace lockstep::rl {

/// One entity, whose ending is the episode's.
template <class World>
concept single_entity = requires(World world, std::uint64_t seed, const action act, scene& out) {
  world.reset(seed, out);
  world.step(act, out);
};

/// Entities that come and go, until `scene::end_episode` or the time limit. A step gets the action
/// of each live one, in the order of their ids, and there may be none.
template <class World>
concept multi_entity =
    requires(World world, std::uint64_t seed, std::span<const action> acts, scene& out) {
      world.reset(seed, out);
      world.step(acts, out);
    };

/// `restore` is given what `save` returned, and may be called on a new object in place of `reset`.
template <class World>
concept resumable = requires(World world, const World fixed, std::span<const std::byte> saved) {
  { fixed.save() } -> std::convertible_to<std::vector<std::byte>>;
  world.restore(saved);
};

namespace detail {

template <class World>
class simulator_of final : public simulator {
 public:
  explicit simulator_of(const auto&... arguments) : world_(arguments...) {}

  void reset(std::uint64_t seed, scene& out) override { world_.reset(seed, out); }

  void step(std::span<const action> actions, scene& out) override {
    if constexpr (single_entity<World>) {
      world_.step(actions.front(), out);
    } else {
      world_.step(actions, out);
    }
  }

  std::vector<std::byte> save() const override {
    if constexpr (resumable<World>) return world_.save();
    return {};
  }

  void restore([[maybe_unused]] std::span<const std::byte> saved) override {
    if constexpr (resumable<World>) world_.restore(saved);
  }

 private:
  World world_;
};

}  // namespace detail

/// Each instance is a `World(arguments...)`, which one thread makes, uses and destroys. It is reset
/// whenever its episode ends, with a seed of that episode's own. Its exceptions pass through.
/// Throws `error` if the spaces are wrong.
template <class World, class... Arguments>
  requires(single_entity<World> || multi_entity<World>) &&
          std::constructible_from<World, const Arguments&...>
environment environment_of(const description& about, Arguments... arguments) {
  static_assert(
      resumable<World> || !(
                              requires { &World::save; } && requires { &World::restore; }),
      "expected std::vector<std::byte> save() const and void restore(std::span<const std::byte>)");
  return detail::environment_of({.about = about,
                                 .is_single = single_entity<World>,
                                 .can_save = resumable<World>,
                                 .make = [... arguments = std::move(arguments)] {
                                   return std::make_unique<detail::simulator_of<World>>(
                                       arguments...);
                                 }});
}

}  // namespace lockstep::rl
