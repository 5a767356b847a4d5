// Highway includes this file once for each instruction set, and with it the -inl headers, which
// therefore have no guards. They share one source file because each would spend seconds on
// Highway's own headers.

#include "learn/kernels/kernels.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include "learn/kernels/targets.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learn/kernels/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
#include "learn/kernels/vectors-inl.hpp"
#include "learn/kernels/descent-inl.hpp"
#include "learn/kernels/functions-inl.hpp"
#include "learn/kernels/narrow_product-inl.hpp"
#include "learn/kernels/product-inl.hpp"
#include "learn/kernels/transpose-inl.hpp"
// clang-format on

namespace lockstep::learn::detail::HWY_NAMESPACE {
namespace {

const kernel_set* own_kernels() {
  static constexpr kernel_set all{.multiply = multiply<widest>,
                                  .multiply_narrow = multiply_narrow,
                                  .transpose = transpose,
                                  .tanh = map<tanh_function>,
                                  .exp = map<exp_function>,
                                  .log = map<log_function>,
                                  .add = add,
                                  .sum_of_squares = sum_of_squares,
                                  .adam = step_adam,
                                  .sgd = step_sgd};
  return &all;
}

}  // namespace
}  // namespace lockstep::learn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::learn::detail {

HWY_EXPORT(own_kernels);

const kernel_set& kernels() noexcept { return *HWY_DYNAMIC_DISPATCH(own_kernels)(); }

}  // namespace lockstep::learn::detail
#endif
