// Each member has a cell that carries its values in and the mean out. The completion touches only
// the cells of those who took part, so a straggler can neither leak into a phase nor see one torn.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <lockstep/dynamic_reduction.hpp>

#include "collective/fixed_order.hpp"
#include "sync/dynamic_core.hpp"

namespace lockstep {
namespace {

using detail::dynamic_core;

// Values per pass over the members: enough to vectorise, and few enough that a hundred members'
// blocks stay in the L2 cache from scaling to handing out.
constexpr std::size_t block = 512;

// `std::to_string` would show -1e-9 as -0.000000, and 1e301 with 302 digits.
std::string shortest_text(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

template <class Real>
struct cell {
  explicit cell(std::size_t size) : values(size) {}

  std::vector<Real> values;
  double weight = 0;
  double total_weight = 0;
};

// Leaves the mean and the total weight in every cell. Scaling by shares of the total, rather than
// dividing at the end, keeps large weights from overflowing.
template <class Real>
const cell<Real>& average(std::span<void* const> cells) {
  const std::size_t count = cells.size();
  const auto at = [&](std::size_t index) -> cell<Real>& {
    return *static_cast<cell<Real>*>(cells[index]);
  };
  for (std::size_t each = 0; each < count; ++each) at(each).total_weight = at(each).weight;
  detail::fold_values({0, count}, count, [&](std::size_t left, std::size_t right) {
    at(left).total_weight += at(right).total_weight;
  });
  const double total = at(0).total_weight;
  for (std::size_t each = 1; each < count; ++each) at(each).total_weight = total;

  const std::size_t size = at(0).values.size();
  for (std::size_t start = 0; start < size; start += block) {
    const auto part = [&](std::size_t index) {
      return std::span(at(index).values).subspan(start, std::min(block, size - start));
    };
    for (std::size_t each = 0; each < count; ++each) {
      if (at(each).weight == 0) {
        std::ranges::fill(part(each), Real{0});
        continue;
      }
      const auto share = static_cast<Real>(at(each).weight / total);
      for (Real& value : part(each)) value *= share;
    }
    detail::fold_values({0, count}, count, [&](std::size_t left, std::size_t right) {
      std::ranges::transform(part(left), part(right), part(left).begin(), std::plus());
    });
    for (std::size_t each = 1; each < count; ++each) std::ranges::copy(part(0), part(each).begin());
  }
  return at(0);
}

template <class Real>
dynamic_core::completion averaging(typename dynamic_reduction<Real>::completion on_completion) {
  return [call = std::move(on_completion)](const phase_summary& summary,
                                           std::span<void* const> cells) {
    const cell<Real>& mean = average<Real>(cells);
    if (call) call(summary, mean.values, mean.total_weight);
  };
}

}  // namespace

template <class Real>
dynamic_reduction<Real>::dynamic_reduction(std::size_t size, const dynamic_options& options,
                                           completion on_completion)
    : size_(size),
      barrier_(std::make_shared<dynamic_core>(options, averaging<Real>(std::move(on_completion)))) {
  if (size > PTRDIFF_MAX / sizeof(Real)) {
    throw error("a dynamic_reduction cannot be of " +
                std::to_string(static_cast<std::ptrdiff_t>(size)) + " values");
  }
}

template <class Real>
auto dynamic_reduction<Real>::join(std::string_view name) -> member {
  return member({barrier_.core_, name, std::make_shared<cell<Real>>(size_)});
}

template <class Real>
arrival dynamic_reduction<Real>::member::arrive(std::span<const Real> values, double weight) {
  detail::dynamic_seat& seat = member_.seat();
  auto& own = *static_cast<cell<Real>*>(seat.payload.get());
  if (values.size() != own.values.size()) {
    throw error("member \"" + seat.name + "\" handed in " + std::to_string(values.size()) +
                " values to a dynamic_reduction of " + std::to_string(own.values.size()));
  }
  if (std::isnan(weight) || weight < 0 || weight > max_weight) {
    throw error("member \"" + seat.name + "\" handed in a weight of " + shortest_text(weight) +
                " to a dynamic_reduction; it must be from 0 to 1e300");
  }
  member_.core_->check_may_arrive(seat);  // until then the cell may be the completion's
  if (values.data() != own.values.data()) std::ranges::copy(values, own.values.begin());
  own.weight = weight;
  return member_.arrive();
}

template <class Real>
auto dynamic_reduction<Real>::member::wait() -> result {
  const detail::dynamic_seat& seat = member_.seat();
  if (!seat.last) {
    throw error("member \"" + seat.name + "\" waited at a dynamic_reduction before it arrived");
  }
  const arrival last = *seat.last;
  member_.wait();
  if (!last.took_part()) return {last, {}, 0};
  const auto& own = *static_cast<const cell<Real>*>(seat.payload.get());
  return {last, own.values, own.total_weight};
}

template <class Real>
auto dynamic_reduction<Real>::member::arrive_and_wait(std::span<const Real> values, double weight)
    -> result {
  dynamic_core::refuse_tasks();
  arrive(values, weight);
  return wait();
}

template class dynamic_reduction<float>;
template class dynamic_reduction<double>;

}  // namespace lockstep
