// A policy's file. One seed has the checksum "none", so that the checks behind it are reached.

#include <vector>

#include <lockstep/rl/policy.hpp>

#include "harness.hpp"

namespace lockstep::fuzz {
namespace {

void read_policy(context& shared, std::string_view input) {
  std::filesystem::remove(shared.folder.path() / "policy");
  const std::filesystem::path file = shared.folder.write("policy", input);
  rl::policy loaded;
  try {
    loaded = rl::policy::load(file);
  } catch (const error& refusal) {
    require(std::string_view(refusal.what()).find(file.string()) != std::string_view::npos,
            "a refusal names the file");
    return;
  }

  const std::vector<float> observation(loaded.spaces.observations, 0.5F);
  require(rl::actor(loaded).act(observation).size() == loaded.spaces.action_size(),
          "a policy that loads can act");
  loaded.save(file);
  require(rl::policy::load(file).hash() == loaded.hash(), "a policy survives being saved again");
}

}  // namespace

target policy_target() { return {"policy", read_policy}; }

}  // namespace lockstep::fuzz
