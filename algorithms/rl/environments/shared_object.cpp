// The C ABI of <lockstep/rl/environment_abi.h>, turned into a simulator.

#include "environments/shared_object.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <string>

#include <dlfcn.h>

#include <lockstep/error.hpp>
#include <lockstep/rl/detail/simulator.hpp>
#include <lockstep/rl/environment_abi.h>

#include "os/shared_library.hpp"

namespace lockstep::rl::detail {
namespace {

/// Passes on what C code reports. An exception must not unwind through that code, so it waits here.
class c_scene : public lockstep_rl_scene {
 public:
  explicit c_scene(scene& out) : lockstep_rl_scene{on_report, on_end_episode}, out_(out) {}

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  /// A number that is no ending stays one, for the scene to refuse.
  static ending ending_of(lockstep_rl_ending how) {
    return static_cast<ending>(std::min<std::uint32_t>(static_cast<std::uint32_t>(how), UINT8_MAX));
  }

  static void forward(lockstep_rl_scene* base, const auto& call) noexcept {
    auto& self = static_cast<c_scene&>(*base);
    try {
      call(self.out_);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
  }

  static void on_report(lockstep_rl_scene* base, const lockstep_rl_entity* one) noexcept {
    forward(base, [&](scene& out) {
      out.report({.id = one->id,
                  .observation = {one->observation, one->observation ? one->observation_size : 0},
                  .reward = one->reward,
                  .ending = ending_of(one->ending),
                  .allowed = {one->allowed, one->allowed ? one->allowed_size : 0}});
    });
  }

  static void on_end_episode(lockstep_rl_scene* base, lockstep_rl_ending how) noexcept {
    forward(base, [&](scene& out) { out.end_episode(ending_of(how)); });
  }

  scene& out_;
  std::exception_ptr failure_;
};

class c_simulator final : public simulator {
 public:
  c_simulator(const lockstep_rl_environment& table, std::string name)
      : table_(table), name_(std::move(name)) {
    check("create", table_.create(&instance_));
  }
  ~c_simulator() override { table_.destroy(instance_); }
  c_simulator(const c_simulator&) = delete;
  c_simulator& operator=(const c_simulator&) = delete;

  void reset(std::uint64_t seed, scene& out) override {
    c_scene theirs(out);
    check("reset", table_.reset(instance_, seed, &theirs));
    theirs.rethrow();
  }

  void step(std::span<const action> actions, scene& out) override {
    actions_.clear();
    for (const action& each : actions)
      actions_.push_back({each.id, each.choice, each.values.data()});
    c_scene theirs(out);
    check("step", table_.step(instance_, actions_.data(), actions_.size(), &theirs));
    theirs.rethrow();
  }

  std::vector<std::byte> save() const override {
    const void* bytes = nullptr;
    std::size_t size = 0;
    check("save", table_.save(instance_, &bytes, &size));
    const auto* const first = static_cast<const std::byte*>(bytes);
    return {first, first + size};
  }

  void restore(std::span<const std::byte> saved) override {
    check("restore", table_.restore(instance_, saved.data(), saved.size()));
  }

 private:
  void check(const char* function, const char* failure) const {
    if (failure != nullptr) throw error(name_ + ": " + function + " failed: " + failure);
  }

  const lockstep_rl_environment& table_;
  std::string name_;
  void* instance_ = nullptr;
  std::vector<lockstep_rl_action> actions_;
};

[[noreturn]] void refuse_file(const std::string& file, const std::string& why) {
  throw error("cannot load the environment " + file + ": " + why);
}

const lockstep_rl_environment& table_in(const std::string& file) {
  void* library = nullptr;
  try {
    library = support::open_shared_library(file);
  } catch (const error& reason) {
    refuse_file(file, reason.what());
  }
  const auto entry =
      reinterpret_cast<decltype(&lockstep_rl_entry)>(dlsym(library, "lockstep_rl_entry"));
  if (entry == nullptr) {
    refuse_file(file, "it does not export lockstep_rl_entry; see <lockstep/rl/environment_abi.h>");
  }
  const lockstep_rl_environment* const table = entry();
  if (table == nullptr) refuse_file(file, "its lockstep_rl_entry returned no table");
  if (table->version == 0)
    refuse_file(file, "its table lacks `version`; give it LOCKSTEP_RL_VERSION");
  if (table->version > LOCKSTEP_RL_VERSION) {
    refuse_file(file, "it was built for version " + std::to_string(table->version) +
                          " of the interface, and this Lockstep takes up to version " +
                          std::to_string(LOCKSTEP_RL_VERSION) + "; use a newer one, or rebuild it");
  }
  return *table;
}

void check_table(const std::string& file, const lockstep_rl_environment& table) {
  const auto require = [&](const std::string& name, auto* field) {
    if (field == nullptr) refuse_file(file, "its table lacks `" + name + "`");
  };
  require("create", table.create);
  require("destroy", table.destroy);
  require("reset", table.reset);
  require("step", table.step);
  if (table.save != nullptr) require("restore", table.restore);
  if (table.restore != nullptr) require("save", table.save);
  if (table.action_size > 0) {
    require("low", table.low);
    require("high", table.high);
  }
  if (table.action_size > spaces::max_actions) {
    refuse_file(file, "its action_size is above " + std::to_string(spaces::max_actions));
  }
}

}  // namespace

environment load_environment(const std::filesystem::path& file) {
  // Only "." is dropped: ".." after a symbolic link does not cancel it.
  std::filesystem::path whole;
  for (const auto& part : std::filesystem::absolute(file)) {
    if (part != ".") whole /= part;
  }
  const std::string name = whole.string();
  const lockstep_rl_environment& table = table_in(name);
  check_table(name, table);

  const spaces shape{.observations = table.observations,
                     .choices = table.choices,
                     .low = {table.low, table.low + table.action_size},
                     .high = {table.high, table.high + table.action_size},
                     .entities = std::max<std::size_t>(table.entities, 1),
                     .has_masks = table.has_masks != 0};
  return environment_of(
      {.about = {name, shape, table.time_limit, table.blocks != 0},
       .is_single = table.entities == 0,
       .can_save = table.save != nullptr,
       .make = [&table, name] { return std::make_unique<c_simulator>(table, name); }});
}

}  // namespace lockstep::rl::detail
