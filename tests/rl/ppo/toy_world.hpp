#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <thread>
#include <utility>

#include <lockstep/rl/environment.hpp>

namespace lockstep::test {

struct step_context {
  std::size_t agent;
  std::size_t step;  ///< Counted from 1 in each batch.
  std::span<const float> actions;
  rl::batch_state& state;
};
using step_hook = std::function<void(const step_context&)>;

/// Another environment, with `hook` called after each step. It checks that it stays on one thread.
inline rl::environment hooked(rl::environment world, step_hook hook) {
  class batch final : public rl::environment_batch {
   public:
    batch(std::unique_ptr<environment_batch> inner, std::size_t agent, step_hook hook)
        : inner_(std::move(inner)), agent_(agent), hook_(std::move(hook)) {}
    ~batch() override {
      if (std::this_thread::get_id() != home_) std::terminate();
    }

    void reset(std::uint64_t seed, rl::batch_state& state) override {
      if (inner_) inner_->reset(seed, state);
    }
    void step(std::span<const float> actions, rl::batch_state& state) override {
      if (std::this_thread::get_id() != home_) std::terminate();
      if (inner_) inner_->step(actions, state);
      hook_({agent_, ++steps_, actions, state});
    }

   private:
    std::unique_ptr<environment_batch> inner_;
    std::size_t agent_;
    step_hook hook_;
    std::size_t steps_ = 0;
    std::thread::id home_ = std::this_thread::get_id();
  };
  world.make = [make = world.make, hook = std::move(hook)](std::size_t count, std::size_t agent) {
    return std::make_unique<batch>(make ? make(count, agent) : nullptr, agent, hook);
  };
  return world;
}

/// An environment that is nothing but `hook`.
inline rl::environment toy_world(rl::spaces spaces, step_hook hook) {
  return hooked({"toy", std::move(spaces), {}}, std::move(hook));
}

}  // namespace lockstep::test
