#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <lockstep/rl/environment.hpp>
#include <lockstep/rl/scene.hpp>

namespace lockstep::rl::detail {

/// One instance of a user's environment, whether a C++ class or a shared object.
class simulator {
 public:
  virtual ~simulator() = default;
  virtual void reset(std::uint64_t seed, scene& out) = 0;
  virtual void step(std::span<const action> actions, scene& out) = 0;

  /// Called only if its kind `can_save`.
  virtual std::vector<std::byte> save() const = 0;
  virtual void restore(std::span<const std::byte> saved) = 0;
};

struct simulator_kind {
  description about;
  bool is_single = false;
  bool can_save = false;
  std::function<std::unique_ptr<simulator>()> make;
};

environment environment_of(simulator_kind kind);

}  // namespace lockstep::rl::detail
