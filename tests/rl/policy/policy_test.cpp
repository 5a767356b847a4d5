#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <set>
#include <sstream>

#include <lockstep/error.hpp>
#include <lockstep/learn/detail/safetensors.hpp>
#include <lockstep/rl/policy.hpp>

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {
namespace {

using rl::policy;

std::vector<float> counting(std::size_t size, float first) {
  std::vector<float> numbers(size);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// The one in version1.safetensors.
policy continuous_policy() {
  policy made;
  made.environment = "Sample-v0";
  made.spaces = {.observations = 2, .low = {-0.1F, -2}, .high = {0.3F, 2}};
  made.actor_shape = {2, {3}, 2, learn::activation::relu};
  made.actor = counting(made.actor_shape.parameters(), 0);
  made.log_deviations = {-0.5F, 0.25F};
  made.critic = counting(made.critic_shape().parameters(), 100);
  made.observations = {7, std::vector{0.1, -0.2}, std::vector{1.5, 2.5}};
  made.returns = {5, std::vector{3.0}, std::vector{4.0}};
  return made;
}

/// It has no hidden layer, and normalises nothing.
policy discrete_policy() {
  policy made;
  made.spaces = {.observations = 3, .choices = 4, .entities = 5, .has_masks = true};
  made.actor_shape = {3, {}, 4, learn::activation::tanh};
  made.actor = counting(made.actor_shape.parameters(), 0);
  made.critic = counting(made.critic_shape().parameters(), 100);
  return made;
}

bool acts_alike(const policy& a, const policy& b) {
  return a.spaces == b.spaces && a.actor_shape == b.actor_shape && a.actor == b.actor &&
         a.hash() == b.hash();
}

std::string stored_bytes() {
  std::ostringstream bytes;
  bytes << std::ifstream(LOCKSTEP_STORED_POLICY, std::ios::binary).rdbuf();
  return bytes.str();
}

/// The stored file with a part of its header overwritten.
std::string stored_with(const std::string& old, std::string replacement) {
  std::string bytes = stored_bytes();
  replacement.resize(old.size(), ' ');
  return bytes.replace(bytes.find(old), old.size(), replacement);
}

}  // namespace

TEST_CASE("the hash depends on every array") {
  std::vector<policy> changed(8, continuous_policy());
  changed[1].actor[0] = -0.0F;
  changed[2].critic.back() = std::nextafter(changed[2].critic.back(), 0.0F);
  changed[3].log_deviations[1] = 0;
  changed[4].observations = {8, std::vector{0.1, -0.2}, std::vector{1.5, 2.5}};
  changed[5].observations = {7, std::vector{0.1, 0.2}, std::vector{1.5, 2.5}};
  changed[6].returns = {5, std::vector{3.0}, std::vector{4.5}};
  std::swap(changed[7].actor, changed[7].critic);
  std::set<std::string> hashes;
  for (const policy& each : changed) hashes.insert(each.hash());
  CHECK(hashes.size() == changed.size());
}

TEST_CASE("a saved policy loads to the same bits") {
  const scratch_folder folder;
  for (const policy& saved : {continuous_policy(), discrete_policy()}) {
    saved.save(folder.path() / "p");
    const policy loaded = policy::load(folder.path() / "p");
    CHECK(acts_alike(loaded, saved));
    CHECK(loaded.environment == saved.environment);
  }
}

TEST_CASE("a policy of version 1 still loads") {
  const policy loaded = policy::load(LOCKSTEP_STORED_POLICY);
  CHECK(acts_alike(loaded, continuous_policy()));
  CHECK(loaded.hash() == "816f5774088c7022");
}

TEST_CASE("layers are named and shaped as in PyTorch") {
  const scratch_folder folder;
  continuous_policy().save(folder.path() / "p");
  learn::detail::safetensors_reader file(folder.path() / "p");
  CHECK(file.read<float>("actor.0.weight", {3, 2}) == std::vector<float>{0, 3, 1, 4, 2, 5});
  CHECK(file.read<float>("actor.0.bias", {3}) == counting(3, 6));
  CHECK(file.read<float>("actor.2.weight", {2, 3}) == std::vector<float>{9, 11, 13, 10, 12, 14});
  CHECK(file.read<float>("critic.2.weight", {1, 3}) == counting(3, 109));
  CHECK(file.read<double>("observations.mean", {2}) == std::vector{0.1, -0.2});
}

TEST_CASE("a policy that could not be loaded does not replace a good one") {
  const scratch_folder folder;
  const auto file = folder.write("p", stored_bytes());
  policy broken = continuous_policy();
  broken.critic[3] = std::numeric_limits<float>::quiet_NaN();
  CHECK_THROWS_WITH(broken.save(file), says("NaN"));
  broken.actor.pop_back();
  CHECK_THROWS_WITH(broken.save(file), says("do not fit"));
  CHECK(acts_alike(policy::load(file), continuous_policy()));
}

TEST_CASE("a foreign, newer or altered file says which it is") {
  const scratch_folder folder;
  const auto load = [&](const std::string& old, const std::string& replacement) {
    return policy::load(folder.write("p", stored_with(old, replacement)));
  };
  CHECK_THROWS_WITH(load("\"kind\"", "\"sort\""), says("not that of a Lockstep policy"));
  CHECK_THROWS_WITH(load(R"("version":"1")", R"("version":"2")"), says("version 2"));
  CHECK_THROWS_WITH(load("relu", "gelu"), says("neither relu nor tanh"));
  CHECK_THROWS_WITH(load("relu", "tanh"), says("checksum does not match"));
  CHECK_THROWS_WITH(load("0.3,2", "0.4,2"), says("checksum does not match"));

  const auto sum =
      learn::detail::safetensors_reader(LOCKSTEP_STORED_POLICY).metadata().at("checksum");
  std::string unchecked = stored_with(sum + '"', "none\"");
  unchecked.back() ^= 1;
  CHECK(policy::load(folder.write("p", unchecked)).hash() != continuous_policy().hash());
}

TEST_CASE("no damage to a file goes unnoticed") {
  const scratch_folder folder;
  const std::string whole = stored_bytes();
  const policy original = continuous_policy();
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = whole;
    const std::size_t at = random() % bytes.size();
    switch (trial % 5) {
      case 0:
        bytes.resize(at);
        break;
      case 1:
        bytes.erase(at, 1 + random() % 8);
        break;
      case 2:
        bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
        break;
      case 3:
        bytes.replace(at, 8, whole, random() % whole.size(), 8);
        break;
      default:  // Another digit keeps the header well formed, and so reaches the later checks.
        const std::size_t digit = bytes.find_first_of("0123456789", at);
        if (digit != std::string::npos) bytes[digit] = static_cast<char>('0' + random() % 10);
    }
    // Some file systems flush a file that is rewritten in place.
    const auto file = folder.write(std::to_string(trial), bytes);
    CAPTURE(trial);
    try {
      const bool is_harmless = acts_alike(policy::load(file), original);
      REQUIRE(is_harmless);
    } catch (const error& refusal) {
      REQUIRE_THAT(refusal.what(), says(file.string()));
    }
  }
}

}  // namespace lockstep::test
