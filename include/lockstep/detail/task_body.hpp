#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <lockstep/detail/loop_body.hpp>

namespace lockstep::detail {

/// A `task` node is a loop of one chunk that keeps what its body returns.
template <class F>
class task_body final : public loop_body {
 public:
  using value = std::remove_cvref_t<std::invoke_result_t<F&>>;
  static constexpr bool has_value = !std::is_void_v<value>;

  explicit task_body(F body) : body_(std::move(body)) {}

  auto& result() noexcept { return result_; }

  void run_alone(const chunk_plan&, first_failure& failure) noexcept override {
    failure.guard([&] {
      if constexpr (has_value) {
        result_.emplace(body_());
      } else {
        body_();
      }
    });
  }

 private:
  F body_;
  std::optional<std::conditional_t<has_value, value, bool>> result_;
};

}  // namespace lockstep::detail
