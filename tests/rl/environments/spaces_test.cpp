#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include <lockstep/rl/environment.hpp>

#include "support/catch.hpp"

namespace lockstep::rl {
namespace {

TEST_CASE("spaces say what is wrong with them") {
  const auto refused = [](const spaces& shape, const char* why) {
    CHECK_THROWS_WITH(check(shape), test::says(why));
  };
  refused({.choices = 2}, "from 1 to 1048576 observations, not 0");
  refused({.observations = SIZE_MAX, .choices = 2}, "observations");
  refused({.observations = 1}, "not neither");
  refused({.observations = 1, .choices = 2, .low = {0}, .high = {1}}, "not both");
  refused({.observations = 1, .choices = spaces::max_actions + 1}, "65536 choices, not 65537");
  refused({.observations = 1, .choices = 2, .entities = 0}, "entities, not 0");
  refused({.observations = 1, .low = {0, 0}, .high = {1}}, "2 low bounds but 1 high");
  refused({.observations = 1, .low = {0, 1}, .high = {1, 1}}, "action value 1");
  refused({.observations = 1, .low = {NAN}, .high = {1}}, "not below");
  refused({.observations = 1, .low = {0}, .high = {1}, .has_masks = true}, "masks");

  constexpr float infinity = std::numeric_limits<float>::infinity();
  CHECK_NOTHROW(check(spaces{.observations = 1, .low = {-infinity}, .high = {infinity}}));
  for (const environment& world : built_in_environments()) CHECK_NOTHROW(check(world.spaces));
}

TEST_CASE("a new state has every row live and every choice allowed") {
  const batch_state state({.observations = 5, .choices = 4, .entities = 3, .has_masks = true}, 2);
  CHECK(state.is_live == std::vector<std::uint8_t>(6, 1));
  CHECK(state.allowed == std::vector<std::uint8_t>(24, 1));
  CHECK(state.observations == std::vector<float>(30));
  CHECK(state.has_ended == std::vector<std::uint8_t>(2));
  CHECK(batch_state({.observations = 5, .choices = 4}, 2).allowed.empty());
}

}  // namespace
}  // namespace lockstep::rl
