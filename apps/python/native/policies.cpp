// A trained policy: acting, evaluating and its file.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <lockstep/rl/policy.hpp>

#include "bindings.hpp"
#include "computation.hpp"
#include "conversions.hpp"
#include "environments.hpp"
#include "interrupts.hpp"

namespace lockstep::python {
namespace {

/// An actor for one thread at a time.
class greedy_actor {
 public:
  explicit greedy_actor(const rl::policy& learnt)
      : actor_(learnt), products_per_value_(learnt.actor.size() / learnt.spaces.observations) {}

  numpy_array<float> act(const lent_array<float>& observations,
                         const std::optional<lent_array<std::uint8_t>>& allowed) {
    constexpr std::size_t few = 1 << 20;  // which take less time than handing over the GIL can
    std::optional<released_gil> released;
    if (observations.size() * products_per_value_ > few) released.emplace();
    const auto chosen = actor_.act(span_of(observations),
                                   allowed ? span_of(*allowed) : std::span<const std::uint8_t>());
    std::vector<float> actions(chosen.begin(), chosen.end());
    released.reset();
    return to_numpy(std::move(actions));
  }

 private:
  rl::actor actor_;
  std::size_t products_per_value_;
};

numpy_array<double> evaluate_policy(const rl::policy& learnt, const hosted_environment& world,
                                    std::size_t episodes, std::uint64_t seed, std::size_t workers) {
  return to_numpy(compute(workers, [=](computation& job) {
    return rl::evaluate(job.rt(), world.within(job), learnt, {episodes, seed}).returns;
  }));
}

}  // namespace

void bind_policies(nb::module_& module) {
  using namespace nb::literals;

  nb::class_<rl::policy>(module, "Policy")
      .def_ro("environment", &rl::policy::environment)
      .def_ro("spaces", &rl::policy::spaces)
      .def("hash", &rl::policy::hash)
      .def("fits", [](const rl::policy& self,
                      const hosted_environment& kind) { return self.spaces == kind.world.spaces; })
      .def("evaluate", &evaluate_policy, "world"_a, "episodes"_a, "seed"_a, "workers"_a)
      .def("save", [](const rl::policy& self, const nb::bytes& path) {
        const std::string file = to_bytes(path);
        const released_gil released;
        self.save(file);
      });
  module.def("load_policy", [](const nb::bytes& path) {
    return compute(0, [file = to_bytes(path)](computation&) { return rl::policy::load(file); });
  });

  nb::class_<greedy_actor>(module, "Actor")
      .def(nb::init<const rl::policy&>(), "policy"_a)
      .def("act", &greedy_actor::act, "observations"_a, "allowed"_a.none());
}

}  // namespace lockstep::python
