// A product with few columns, such as a value or a handful of actions, as dot products.

namespace lockstep::learn::detail::HWY_NAMESPACE {
namespace {

// By halves, which are cheaper to add than the whole vectors that SumOfLanes works on.
template <class D>
HWY_INLINE float sum_of_lanes(D d, hn::Vec<D> x) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (lanes<D> > 4) {
    const hn::Half<D> half;
    return sum_of_lanes(half, hn::Add(hn::LowerHalf(half, x), hn::UpperHalf(half, x)));
  }
#endif
  return hn::GetLane(hn::SumOfLanes(d, x));
}

template <std::size_t Rows>
HWY_INLINE void dot_rows(const narrow_product& task, std::size_t first_row) {
  const widest d;
  const std::size_t depth = task.depth;
  const std::size_t whole = depth - depth % lanes<widest>;
  const float* const left = task.left + first_row * depth;
  for (std::size_t column = 0; column < task.columns; ++column) {
    const float* const right = task.right + column * depth;
    hn::Vec<widest> sums[Rows];
    LOCKSTEP_UNROLLED for (auto& sum : sums) sum = hn::Zero(d);
    for (std::size_t k = 0; k < whole; k += lanes<widest>) {
      const auto weights = hn::LoadU(d, right + k);
      LOCKSTEP_UNROLLED for (std::size_t row = 0; row < Rows; ++row) {
        sums[row] = hn::MulAdd(hn::LoadU(d, left + row * depth + k), weights, sums[row]);
      }
    }
    float totals[Rows];
    LOCKSTEP_UNROLLED for (std::size_t row = 0; row < Rows; ++row) {
      totals[row] = sum_of_lanes(d, sums[row]) + task.biases[column];
    }
    for (std::size_t k = whole; k < depth; ++k) {
      LOCKSTEP_UNROLLED for (std::size_t row = 0; row < Rows; ++row) {
        totals[row] += left[row * depth + k] * right[k];
      }
    }
    LOCKSTEP_UNROLLED for (std::size_t row = 0; row < Rows; ++row) {
      task.out[(first_row + row) * task.columns + column] = totals[row];
    }
  }
}

HWY_INLINE void multiply_narrow(const narrow_product& task) {
  std::size_t row = 0;
  for (; row + 4 <= task.rows; row += 4) dot_rows<4>(task, row);
  for (; row < task.rows; ++row) dot_rows<1>(task, row);
}

}  // namespace
}  // namespace lockstep::learn::detail::HWY_NAMESPACE
