#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/rl/environment.hpp>

#include "environments/classic_control.hpp"
#include "environments/shared_object.hpp"
#include "environments/task_batch.hpp"

namespace lockstep::rl {
namespace {

template <class Task>
environment built_in() {
  return {.name = Task::name,
          .spaces = Task::shape(),
          .make = [](std::size_t instances,
                     std::size_t) { return std::make_unique<detail::task_batch<Task>>(instances); },
          .can_save = true};
}

}  // namespace

std::vector<environment> built_in_environments() {
  return {built_in<detail::cart_pole>(), built_in<detail::pendulum>(), built_in<detail::acrobot>(),
          built_in<detail::mountain_car>()};
}

environment find_environment(const std::string& name) {
  if (name.find('/') != std::string::npos || name.ends_with(".so")) {
    return detail::load_environment(name);
  }
  std::string known;
  for (const environment& world : built_in_environments()) {
    if (world.name == name) return world;
    known += world.name + ", ";
  }
  throw error("there is no environment named '" + name + "'; choose " + known +
              "or the path of a shared object");
}

}  // namespace lockstep::rl
