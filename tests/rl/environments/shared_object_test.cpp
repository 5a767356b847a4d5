#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <dlfcn.h>

#include <lockstep/rl/environment.hpp>
#include <lockstep/rl/environment_abi.h>

#include "running_batch.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::rl {
namespace {

using test::running_batch;
using test::says;

/// The mock's table, which is put back as it was.
struct changed_mock {
  ~changed_mock() { table = original; }

  void* library = dlopen(MOCK_ENVIRONMENT, RTLD_NOW);
  lockstep_rl_environment& table =
      *static_cast<lockstep_rl_environment*>(dlsym(library, "mock_table"));
  lockstep_rl_environment original = table;
};

std::string bytes_of_mock() {
  std::ostringstream bytes;
  bytes << std::ifstream(MOCK_ENVIRONMENT, std::ios::binary).rdbuf();
  return bytes.str();
}

TEST_CASE("a shared object's entities, masks and endings come through") {
  const environment world = find_environment(MOCK_ENVIRONMENT);
  CHECK(world.spaces == spaces{.observations = 2, .choices = 3, .entities = 3, .has_masks = true});
  CHECK(world.blocks);

  running_batch run(world, 1);
  run.step({0, 0, 0});
  CHECK(run.state.is_live == std::vector<std::uint8_t>{1, 1, 0});
  CHECK(run.state.allowed == std::vector<std::uint8_t>{1, 1, 0, 1, 1, 1, 1, 1, 1});
  run.step({1, 0, 0});
  CHECK(run.state.endings == std::vector{ending::terminated, ending::none, ending::none});
  CHECK(run.state.rewards == std::vector<float>{2, 2, 0});
  CHECK(run.observation(0)[0] == 2);
  run.step({0, 1, 0});
  CHECK(run.state.endings == std::vector{ending::truncated, ending::terminated, ending::none});
  CHECK(run.last_observation(0)[0] == 2);
  CHECK(run.state.has_ended[0]);
}

TEST_CASE("a shared object resumes exactly") {
  test::check_resumption(find_environment(MOCK_ENVIRONMENT), 8, 20);
}

TEST_CASE("a shared object may have one entity with continuous actions and a time limit") {
  changed_mock mock;
  static const float bounds[] = {-1, -2, 3, 4};
  mock.table.entities = mock.table.choices = mock.table.has_masks = 0;
  mock.table.action_size = mock.table.time_limit = 2;
  mock.table.low = bounds;
  mock.table.high = bounds + 2;
  mock.table.save = nullptr;
  mock.table.restore = nullptr;
  static const auto echo = [](const float* values, lockstep_rl_scene* out) -> const char* {
    const lockstep_rl_entity one{0, values, 2, 0, LOCKSTEP_RL_GOES_ON, nullptr, 0};
    out->report(out, &one);
    return nullptr;
  };
  mock.table.reset = [](void*, std::uint64_t, lockstep_rl_scene* out) { return echo(bounds, out); };
  mock.table.step = [](void*, const lockstep_rl_action* actions, std::size_t,
                       lockstep_rl_scene* out) { return echo(actions->values, out); };

  const environment world = find_environment(MOCK_ENVIRONMENT);
  CHECK(world.spaces == spaces{.observations = 2, .low = {-1, -2}, .high = {3, 4}});
  CHECK_FALSE(world.can_save);
  running_batch run(world, 2);
  run.step({0, 0, 1, 2});
  CHECK(run.observation(1) == std::vector<float>{1, 2});
  run.step({0, 0, 3, 4});
  CHECK(run.last_observation(1) == std::vector<float>{3, 4});
  CHECK(run.observation(1) == std::vector<float>{-1, -2});
}

TEST_CASE("a shared object's failures and mistakes become errors") {
  changed_mock mock;
  const auto first_step = [] { running_batch(find_environment(MOCK_ENVIRONMENT), 2).wander(); };
  std::string expected;
  SECTION("in create") {
    mock.table.create = [](void**) { return "no licence"; };
    expected = "create failed: no licence";
  }
  SECTION("in step") {
    mock.table.step = [](void*, const lockstep_rl_action*, std::size_t, lockstep_rl_scene*) {
      return "it blew up";
    };
    expected = "step failed: it blew up";
  }
  SECTION("in a report") {
    mock.table.observations = 3;
    expected = "reset: entity 0 has an observation of 2 values";
  }
  SECTION("in an ending") {
    mock.table.reset = [](void*, std::uint64_t, lockstep_rl_scene* out) -> const char* {
      out->end_episode(out, 256);
      return nullptr;
    };
    expected = "unknown ending";
  }
  CHECK_THROWS_WITH(first_step(), says(MOCK_ENVIRONMENT) && says(expected));
}

TEST_CASE("a wrong table is refused") {
  const auto refused = [](const char* why, const auto& change) {
    const changed_mock mock;
    change(mock.table);
    CHECK_THROWS_WITH(find_environment(MOCK_ENVIRONMENT), says(MOCK_ENVIRONMENT) && says(why));
  };
  refused("built for version 2", [](auto& table) { table.version = 2; });
  refused("lacks `version`", [](auto& table) { table.version = 0; });
  refused("lacks `step`", [](auto& table) { table.step = nullptr; });
  refused("lacks `restore`", [](auto& table) { table.restore = nullptr; });
  refused("lacks `low`", [](auto& table) { table.action_size = 1; });
  refused("observations, not 0", [](auto& table) { table.observations = 0; });
}

TEST_CASE("a file that holds no environment is refused") {
  const test::scratch_folder folder;
  const auto refused = [](const std::filesystem::path& file, const char* why) {
    CHECK_THROWS_WITH(find_environment(file), says(file.filename()) && says(why));
  };
  refused("missing.so", "No such file");
  refused(folder.path(), "Is a directory");
  refused(folder.write("empty.so", ""), "not a shared object");
  refused(folder.write("source.so", std::string(500, 'x')), "not a shared object");
  for (const std::size_t size : {10U, 100U, 2000U}) {
    refused(folder.write("short.so", bytes_of_mock().substr(0, size)), "cut short");
  }

  std::string renamed = bytes_of_mock();
  renamed[renamed.find("lockstep_rl_entry")] = 'L';
  refused(folder.write("other.so", renamed), "does not export lockstep_rl_entry");
}

TEST_CASE("a shared object in the current folder is named by its absolute path") {
  const std::filesystem::path file = std::filesystem::canonical(MOCK_ENVIRONMENT);
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(file.parent_path());
  CHECK(find_environment(file.filename()).name == file);
  CHECK(find_environment("." / file.filename()).name == file);
  std::filesystem::current_path(before);
}

}  // namespace
}  // namespace lockstep::rl
