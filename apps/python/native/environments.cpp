// Environments in both directions: Python's for Lockstep to step, and Lockstep's for Python.

#include "environments.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <lockstep/error.hpp>

#include "conversions.hpp"
#include "interrupts.hpp"

namespace lockstep::python {
namespace {

/// Stands for a batch that the host keeps under a number.
class hosted_batch final : public rl::environment_batch {
 public:
  hosted_batch(computation& job, nb::handle host, std::size_t instances) : job_(job), host_(host) {
    job_.in_python([&] { number_ = nb::cast<std::size_t>(host_.attr("open")(instances)); });
  }

  ~hosted_batch() override {
    try {
      job_.in_python([&] { host_.attr("close")(number_); });
    } catch (const cancelled&) {  // NOLINT(bugprone-empty-catch): the host closes what is left
    }
  }

  hosted_batch(const hosted_batch&) = delete;
  hosted_batch& operator=(const hosted_batch&) = delete;

  void reset(std::uint64_t seed, rl::batch_state& state) override {
    job_.in_python([&] { copy_out(host_.attr("reset")(number_, seed), state.observations); });
  }

  void step(std::span<const float> actions, rl::batch_state& state) override {
    job_.in_python([&] {
      const nb::object report =
          host_.attr("step")(number_, nb::bytes(actions.data(), actions.size_bytes()));
      copy_out(report[0], state.observations);
      copy_out(report[1], state.rewards);
      copy_out(report[2], state.endings);
      copy_out(report[3], state.last_observations);
    });
    std::ranges::transform(state.endings, state.has_ended.begin(),
                           [](rl::ending end) { return end != rl::ending::none; });
  }

 private:
  template <class T>
  static void copy_out(const nb::object& array, std::vector<T>& to) {
    const auto lent = nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(array, false);
    if (lent.nbytes() != to.size() * sizeof(T)) throw error("a host's report has the wrong size");
    std::copy_n(static_cast<const T*>(lent.data()), to.size(), to.begin());
  }

  computation& job_;
  nb::handle host_;
  std::size_t number_ = 0;
};

/// Built-in instances that, as in Gymnasium, spend the step after an ending on showing their reset.
/// Lockstep's batches reset within the step, so each instance is a batch that can sit one out.
class vector_environment {
 public:
  vector_environment(const hosted_environment& kind, std::size_t count)
      : spaces_(kind.world.spaces) {
    instances_.reserve(count);
    while (instances_.size() < count) {
      instances_.push_back({kind.world.make(1, 0), rl::batch_state(spaces_, 1)});
    }
  }

  numpy_array<float> reset(const std::vector<std::uint64_t>& seeds) {
    if (seeds.size() != instances_.size()) throw nb::value_error("give each instance one seed");
    std::vector<float> seen;
    exclusively([&] {
      for (std::size_t i = 0; instance & each : instances_) {
        each.batch->reset(seeds[i++], each.state);
        each.shows_reset_next = false;
        seen.insert(seen.end(), each.state.observations.begin(), each.state.observations.end());
      }
    });
    return to_numpy(std::move(seen));
  }

  /// Returns the observations, rewards and endings.
  auto step(const lent_array<float>& actions) {
    const std::size_t count = instances_.size();
    const std::size_t width = spaces_.action_size();
    if (actions.size() != count * width) throw nb::value_error("give each instance one action");
    std::vector<float> seen(count * spaces_.observations);
    std::vector<double> rewards(count);
    std::vector<std::uint8_t> endings(count);
    exclusively([&] {
      for (std::size_t i = 0; i < count; ++i) {
        auto& [batch, state, shows_reset_next] = instances_[i];
        if (!std::exchange(shows_reset_next, false)) {
          batch->step(span_of(actions).subspan(i * width, width), state);
          rewards[i] = state.rewards[0];
          endings[i] = static_cast<std::uint8_t>(state.endings[0]);
          shows_reset_next = state.has_ended[0] != 0;
        }
        std::ranges::copy(shows_reset_next ? state.last_observations : state.observations,
                          &seen[i * spaces_.observations]);
      }
    });
    return std::tuple(to_numpy(std::move(seen)), to_numpy(std::move(rewards)),
                      to_numpy(std::move(endings)));
  }

 private:
  struct instance {
    std::unique_ptr<rl::environment_batch> batch;
    rl::batch_state state;
    bool shows_reset_next = false;
  };

  void exclusively(function_ref<void()> work) {
    constexpr std::size_t few = 500;  // which step in less time than handing over the GIL can take
    std::optional<released_gil> released;
    if (instances_.size() > few) released.emplace();
    const std::lock_guard lock(mutex_);
    work();
  }

  rl::spaces spaces_;
  std::vector<instance> instances_;
  std::mutex mutex_;
};

}  // namespace

rl::environment hosted_environment::within(computation& job) const {
  rl::environment served = world;
  if (served.make) return served;
  served.make = [&job, owner = host](std::size_t instances, std::size_t /*agent*/) {
    return std::make_unique<hosted_batch>(job, owner, instances);
  };
  return served;
}

void bind_environments(nb::module_& module) {
  using namespace nb::literals;

  nb::class_<rl::spaces>(module, "Spaces")
      .def_ro("observations", &rl::spaces::observations)
      .def_ro("choices", &rl::spaces::choices)
      .def_ro("low", &rl::spaces::low)
      .def_ro("high", &rl::spaces::high);

  nb::class_<hosted_environment>(module, "Environment")
      .def("spaces", [](const hosted_environment& self) { return self.world.spaces; });

  module.def("built_in_environments", [] {
    std::vector<std::string> names;
    for (const rl::environment& each : rl::built_in_environments()) names.push_back(each.name);
    return names;
  });
  module.def("find_environment", [](const nb::bytes& name) {
    return hosted_environment{rl::find_environment(to_bytes(name))};
  });
  module.def(
      "host_environment",
      [](nb::handle host, std::string name, std::size_t observations, std::size_t choices,
         std::vector<float> low, std::vector<float> high) {
        rl::environment world{.name = std::move(name),
                              .spaces = {observations, choices, std::move(low), std::move(high)},
                              .make = {},
                              .blocks = true};
        rl::check(world.spaces);
        return hosted_environment{std::move(world), host};
      },
      "host"_a, "name"_a, "observations"_a, "choices"_a, "low"_a, "high"_a, nb::keep_alive<0, 1>());

  nb::class_<vector_environment>(module, "VectorEnvironment")
      .def(nb::init<const hosted_environment&, std::size_t>(), "kind"_a, "count"_a)
      .def("reset", &vector_environment::reset, "seeds"_a)
      .def("step", &vector_environment::step, "actions"_a);
}

}  // namespace lockstep::python
