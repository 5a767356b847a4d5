#include <lockstep/rl/policy.hpp>

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test
  lockstep::rl::policy saved;
  saved.spaces = {.observations = 1, .choices = 2};
  saved.actor_shape = {.inputs = 1, .hidden = {}, .outputs = 2};
  saved.actor = {1, -1, 0, 0};
  saved.critic = {1, 0};
  saved.save("policy.safetensors");
  return lockstep::rl::policy::load("policy.safetensors").hash() == saved.hash() ? 0 : 1;
}
