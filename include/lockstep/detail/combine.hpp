// A compiler may fuse a multiply with an add differently in each place where it inlines a function.
// Which place does a given step of a reduction depends on the workers, so users' arithmetic is
// compiled exactly once.
#pragma once

#include <type_traits>
#include <utility>

#include <lockstep/detail/opcode.hpp>

namespace lockstep::detail {

template <class F, class... Args>
#if defined(__clang__)
[[gnu::noinline]]
#else
[[gnu::noipa]]
#endif
decltype(auto) call_one_copy(F& callable, Args... args) {
  return callable(std::move(args)...);
}

template <class T, class Operation>
T combine(Operation& operation, T left, T right) {
  if constexpr (std::is_arithmetic_v<T> &&
                opcode_of<std::remove_const_t<Operation>> != opcode::own) {
    return operation(left, right);  // a single instruction, with nothing to fuse
  } else {
    // NOLINTNEXTLINE(performance-unnecessary-value-param): other operations move from them
    const auto as_t = [&operation](T a, T b) {
      return static_cast<T>(operation(std::move(a), std::move(b)));
    };
    return call_one_copy(as_t, std::move(left), std::move(right));
  }
}

}  // namespace lockstep::detail
