// Each column is summed in twice the working precision, with a bound on what even that loses. If
// both ends of the bound round to the same number, it is the answer. The rare other columns, and
// those with non-finite or overflowing sums, go through a fixed-point accumulator.

#include "numbers/exact_columns.hpp"

#include <cmath>
#include <limits>

#include <lockstep/detail/fixed_point.hpp>

#include "numbers/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numbers/exact_columns.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using row_list = std::span<const T* const>;

/// The bound is itself a rounded sum. With up to this many terms it is at least half the true one.
constexpr std::size_t most_bounded_rows = std::size_t{1} << 22;

template <class T>
HWY_NOINLINE T fixed_point_sum(row_list<T> rows, std::size_t column) {
  fixed_point<T> total;
  for (const T* row : rows) total.add(row[column]);
  return total.rounded();
}

/// Adds `term` to `sum` and returns exactly what the rounding lost (Knuth's two-sum).
template <class Vector>
HWY_INLINE Vector add_keeping_error(Vector& sum, Vector term) {
  const Vector before = sum;
  sum = hn::Add(before, term);
  const Vector added = hn::Sub(sum, before);
  return hn::Add(hn::Sub(before, hn::Sub(sum, added)), hn::Sub(term, added));
}

/// One addition rounds correctly by itself. It remains to give zero and NaN their one spelling.
template <class Tag, class T>
HWY_INLINE void sum_two(Tag tag, const T* left, const T* right, T* out) {
  const auto sum = hn::Add(hn::Add(hn::LoadU(tag, left), hn::LoadU(tag, right)), hn::Zero(tag));
  const auto nan = hn::Set(tag, std::numeric_limits<T>::quiet_NaN());
  hn::StoreU(hn::IfThenElse(hn::IsNaN(sum), nan, sum), tag, out);
}

template <class Tag, class T>
HWY_INLINE void sum_many(Tag tag, row_list<T> rows, std::size_t column, T* out) {
  const auto zero = hn::Zero(tag);
  auto high = hn::LoadU(tag, rows[0] + column);
  auto low = rows.size() == 1 ? zero : add_keeping_error(high, hn::LoadU(tag, rows[1] + column));
  auto lost = zero;
  for (std::size_t row = 2; row < rows.size(); ++row) {
    const auto error = add_keeping_error(high, hn::LoadU(tag, rows[row] + column));
    lost = hn::Add(lost, hn::Abs(add_keeping_error(low, error)));
  }

  // The margin also covers the rounding of `low + margin`. It is zero when nothing was lost, so
  // that ties, which are common, are settled here. A non-finite step makes it NaN or infinite.
  const auto slack = hn::Mul(hn::Abs(low), hn::Set(tag, 2 * std::numeric_limits<T>::epsilon()));
  const auto margin =
      hn::IfThenZeroElse(hn::Eq(lost, zero), hn::Add(hn::Mul(lost, hn::Set(tag, T{4})), slack));
  const auto above = hn::Add(high, hn::Add(low, margin));
  const auto below = hn::Add(high, hn::Sub(low, margin));
  const auto is_settled = hn::Eq(above, below);
  const auto unsettled = hn::Set(tag, std::numeric_limits<T>::quiet_NaN());
  hn::StoreU(hn::IfThenElse(is_settled, hn::Add(above, zero), unsettled), tag, out + column);
  if (hn::AllTrue(tag, is_settled)) return;
  for (std::size_t i = column; i < column + hn::Lanes(tag); ++i) {
    if (std::isnan(out[i])) out[i] = fixed_point_sum(rows, i);
  }
}

template <class T>
void sum_columns(row_list<T> rows, std::size_t count, T* out) {
  const hn::ScalableTag<T> many;
  const hn::CappedTag<T, 1> one;
  const std::size_t whole = count - count % hn::Lanes(many);
  std::size_t i = 0;
  if (rows.size() == 2) {
    const T* const left = rows[0];
    const T* const right = rows[1];
    for (; i < whole; i += hn::Lanes(many)) sum_two(many, left + i, right + i, out + i);
    for (; i < count; ++i) sum_two(one, left + i, right + i, out + i);
  } else if (!rows.empty() && rows.size() <= most_bounded_rows) {
    for (; i < whole; i += hn::Lanes(many)) sum_many(many, rows, i, out);
    for (; i < count; ++i) sum_many(one, rows, i, out);
  } else {
    for (; i < count; ++i) out[i] = fixed_point_sum(rows, i);
  }
}

void sum_float_columns(row_list<float> rows, std::size_t count, float* out) {
  sum_columns(rows, count, out);
}
void sum_double_columns(row_list<double> rows, std::size_t count, double* out) {
  sum_columns(rows, count, out);
}

}  // namespace
}  // namespace lockstep::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::detail {

HWY_EXPORT(sum_float_columns);
HWY_EXPORT(sum_double_columns);

void exact_column_sums(std::span<const float* const> rows, std::size_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(sum_float_columns)(rows, count, out);
}

void exact_column_sums(std::span<const double* const> rows, std::size_t count, double* out) {
  HWY_DYNAMIC_DISPATCH(sum_double_columns)(rows, count, out);
}

}  // namespace lockstep::detail
#endif
