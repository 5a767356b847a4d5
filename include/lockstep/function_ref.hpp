#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace lockstep {

template <class Signature>
class function_ref;

/// A reference to a function or a callable object, for a parameter that is not kept after the call.
/// It is like C++26's `std::function_ref`, and never allocates. The object must outlive it, so a
/// variable of this type must not be made from a temporary lambda.
template <class Result, class... Args>
class function_ref<Result(Args...)> {
 public:
  /// Refers to nothing, converts to false, and must not be called.
  function_ref() = default;

  template <class F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, function_ref> &&
             std::is_invocable_r_v<Result, F&, Args...>)
  function_ref(F&& callable) noexcept  // NOLINT(bugprone-forwarding-reference-overload)
      : object_(const_cast<void*>(reinterpret_cast<const void*>(std::addressof(callable)))),
        call_([](void* object, Args... args) {
          auto& target = *reinterpret_cast<std::remove_reference_t<F>*>(object);
          return static_cast<Result>(target(std::forward<Args>(args)...));
        }) {}

  Result operator()(Args... args) const { return call_(object_, std::forward<Args>(args)...); }
  explicit operator bool() const noexcept { return call_ != nullptr; }

 private:
  void* object_ = nullptr;
  Result (*call_)(void*, Args...) = nullptr;
};

}  // namespace lockstep
