#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include <lockstep/dynamic_barrier.hpp>

namespace lockstep {

/// A dynamic barrier at which members hand in weighted vectors, and get back the weighted mean over
/// those who took part. They combine in the order of their names, so the bits depend only on who
/// took part and with what. Each member holds one copy of the vector.
template <class Real = float>
class dynamic_reduction {
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>);

 public:
  /// Low enough that no total overflows.
  static constexpr double max_weight = 1e300;

  /// As for `dynamic_barrier`. With a total weight of zero the mean is all zeros.
  using completion =
      std::function<void(const phase_summary&, std::span<const Real> mean, double total_weight)>;

  struct result : arrival {
    /// Lasts until the member arrives again or is destroyed. Empty if it did not take part.
    std::span<const Real> mean;
    double total_weight = 0;
  };

  /// As for `dynamic_barrier::member`.
  class member {
   public:
    member() = default;

    std::string_view name() const { return member_.name(); }
    std::uint64_t phase() const { return member_.phase(); }

    /// Copies `values`. With a weight of zero they are ignored. Throws `error`, without arriving,
    /// if their number is wrong or the weight is not from 0 to `max_weight`.
    arrival arrive(std::span<const Real> values, double weight = 1);

    /// The result of the last arrival. Throws `error` if there has been none.
    result wait();

    /// Says whether the phase ended in time. If so, `wait` gives the result without blocking.
    template <class Rep, class Period>
    [[nodiscard]] bool wait_for(std::chrono::duration<Rep, Period> limit) {
      return member_.wait_for(limit);
    }

    result arrive_and_wait(std::span<const Real> values, double weight = 1);
    void leave() noexcept { member_.leave(); }

   private:
    friend dynamic_reduction;
    explicit member(dynamic_barrier::member joined) noexcept : member_(std::move(joined)) {}

    dynamic_barrier::member member_;
  };

  /// For vectors of `size` values. Throws `error` for a size or an option out of range.
  explicit dynamic_reduction(std::size_t size, const dynamic_options& options = {},
                             completion on_completion = {});

  std::size_t size() const noexcept { return size_; }

  [[nodiscard]] member join(std::string_view name);
  std::uint64_t phase() const noexcept { return barrier_.phase(); }
  std::size_t members() const { return barrier_.members(); }
  void observe(std::uint64_t phase) const { barrier_.observe(phase); }
  template <class Rep, class Period>
  [[nodiscard]] bool observe_for(std::uint64_t phase,
                                 std::chrono::duration<Rep, Period> limit) const {
    return barrier_.observe_for(phase, limit);
  }
  void abort(std::string_view why = {}) { barrier_.abort(why); }

 private:
  std::size_t size_;
  dynamic_barrier barrier_;
};

extern template class dynamic_reduction<float>;
extern template class dynamic_reduction<double>;

}  // namespace lockstep
