// A user's loop body behind an interface, so that the scheduler is compiled once.
#pragma once

#include <bit>
#include <cstddef>
#include <memory>
#include <new>
#include <optional>
#include <type_traits>
#include <utility>

#include <lockstep/detail/chunk_plan.hpp>
#include <lockstep/detail/combine.hpp>
#include <lockstep/detail/first_failure.hpp>
#include <lockstep/range.hpp>

namespace lockstep::detail {

/// A reduction passes partial results through cells of raw memory. Each cell is made by `run` and
/// ended by `join` or `deliver`, also after a failure, so none is leaked.
class loop_body {
 public:
  virtual ~loop_body() = default;

  /// The whole loop, on the calling thread.
  virtual void run_alone(const chunk_plan& plan, first_failure& failure) noexcept = 0;

  /// Some chunks, which form a subtree of the fixed order. Never called for a loop of one chunk.
  virtual void run(const chunk_plan&, range /*chunks*/, void* /*cell*/,
                   first_failure&) const noexcept {}

  /// Zero for a loop without a result, which has no cells.
  virtual std::size_t cell_size() const noexcept { return 0; }
  virtual const void* result_address() const noexcept { return nullptr; }
  virtual void join(void* /*left*/, void* /*right*/, first_failure&) const noexcept {}
  virtual void deliver(void* /*cell*/, first_failure&) noexcept {}
};

template <class F>
struct chunk_traits {
  static_assert(std::is_invocable_v<const F&, range>,
                "a loop's body takes a lockstep::range, and cannot be `mutable` because several "
                "workers call it at once");
  using result = std::remove_cvref_t<std::invoke_result_t<const F&, range>>;
};

template <class F>
using chunk_result = typename chunk_traits<F>::result;

template <class T, class Identity>
T as_identity(Identity identity) {
  static_assert(
      !(std::is_integral_v<T> && std::is_arithmetic_v<Identity> && sizeof(Identity) > sizeof(T)),
      "a reduction has the type that its body returns, which here is narrower than the "
      "identity's; return the wider type from the body");
  return static_cast<T>(std::move(identity));
}

template <class F>
class for_each_body final : public loop_body, chunk_traits<F> {
 public:
  explicit for_each_body(F body) : body_(std::forward<F>(body)) {}

  void run_alone(const chunk_plan& plan, first_failure& failure) noexcept override {
    run(plan, {0, plan.size()}, nullptr, failure);
  }

  void run(const chunk_plan& plan, range chunks, void*,
           first_failure& failure) const noexcept override {
    failure.guard([&] {
      for (const std::size_t chunk : chunks) {
        if (failure.has_happened()) return;
        if (const range indexes = plan[chunk]; !indexes.empty()) call_one_copy(body_, indexes);
      }
    });
  }

 private:
  F body_;
};

template <class T, class Operation, class F>
class reduce_body final : public loop_body {
  static_assert(!std::is_void_v<T>, "the body of a reduce returns its chunk's value");
  static_assert(alignof(T) <= line_pair, "a reduced value may be aligned to at most 128 bytes");

 public:
  reduce_body(T identity, Operation operation, F body)
      : operation_(std::forward<Operation>(operation)),
        body_(std::forward<F>(body)),
        identity_(identity),
        result_(std::move(identity)) {}

  /// Never empty.
  std::optional<T>& result() noexcept { return result_; }

  void run_alone(const chunk_plan& plan, first_failure& failure) noexcept override {
    alignas(partial) std::byte cell[sizeof(partial)];
    run(plan, {0, plan.size()}, cell, failure);
    deliver(cell, failure);
  }

  void run(const chunk_plan& plan, range chunks, void* cell,
           first_failure& failure) const noexcept override {
    partial& value = *::new (cell) partial();
    failure.guard([&] { fold(value, plan, chunks, failure); });
  }

  std::size_t cell_size() const noexcept override { return sizeof(partial); }
  const void* result_address() const noexcept override { return &result_; }

  void join(void* left, void* right, first_failure& failure) const noexcept override {
    if (!failure.has_happened()) failure.guard([&] { absorb(in(left), in(right)); });
    std::destroy_at(&in(right));
  }

  void deliver(void* cell, first_failure& failure) noexcept override {
    partial& total = in(cell);
    if (!failure.has_happened()) {
      failure.guard([&] { result_ = total ? std::move(*total) : T(identity_); });
    }
    std::destroy_at(&total);
  }

 private:
  using partial = std::optional<T>;  // empty for no indexes

  static partial& in(void* cell) noexcept { return *std::launder(static_cast<partial*>(cell)); }

  void absorb(partial& left, partial& right) const {
    if (left && right) {
      *left = combine<T>(operation_, std::move(*left), std::move(*right));
    } else if (right) {
      left = std::move(right);
    }
  }

  // Small values are collected and then folded in the same order as `fold` would. Without the
  // recursion between two chunks, each costs a third as much.
  static constexpr bool is_plain = std::is_trivial_v<T> && sizeof(T) <= 32;
  static constexpr std::size_t batch = 32;

  partial fold_batch(const chunk_plan& plan, range chunks, const first_failure& failure) const {
    T values[batch];
    const std::size_t count = chunks.size();
    values[0] = call_one_copy(body_, plan[chunks.start()]);
    for (std::size_t i = 1; i < count; ++i) {
      if (failure.has_happened()) return std::nullopt;
      values[i] = call_one_copy(body_, plan[chunks.start() + i]);
    }
    for (std::size_t half = 1; half < count; half *= 2) {
      for (std::size_t left = 0; left + half < count; left += 2 * half) {
        values[left] =
            combine<T>(operation_, std::move(values[left]), std::move(values[left + half]));
      }
    }
    return values[0];
  }

  void fold(partial& value, const chunk_plan& plan, range chunks,
            const first_failure& failure) const {
    if (chunks.empty() || failure.has_happened()) return;
    if constexpr (is_plain) {
      if (chunks.size() <= batch && !plan.may_have_empty_chunks()) {
        value = fold_batch(plan, chunks, failure);
        return;
      }
    }
    if (chunks.size() == 1) {
      if (const range indexes = plan[chunks.start()]; !indexes.empty())
        value = call_one_copy(body_, indexes);
      return;
    }
    const std::size_t middle = chunks.start() + std::bit_floor(chunks.size() - 1);
    partial right;
    fold(value, plan, {chunks.start(), middle}, failure);
    fold(right, plan, {middle, chunks.stop()}, failure);
    absorb(value, right);
  }

  Operation operation_;
  F body_;
  T identity_;
  alignas(line_pair) partial result_;  // apart from what the workers read
};

}  // namespace lockstep::detail
