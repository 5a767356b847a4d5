#pragma once

#include <cstddef>
#include <span>

namespace lockstep::detail {

/// For each `i` below `count`, `out[i]` becomes the correctly rounded sum of `row[i]` over all
/// `rows`. `out` overlaps no row. Zero is +0, and every NaN is the default quiet one.
void exact_column_sums(std::span<const float* const> rows, std::size_t count, float* out);
void exact_column_sums(std::span<const double* const> rows, std::size_t count, double* out);

}  // namespace lockstep::detail
