// Transposition, in blocks of four by four.

namespace lockstep::learn::detail::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR
HWY_INLINE void transpose_block(const float* in, std::size_t in_step, float* out,
                                std::size_t out_step) {
  const hn::FixedTag<float, 4> d;
  const auto row0 = hn::LoadU(d, in);
  const auto row1 = hn::LoadU(d, in + in_step);
  const auto row2 = hn::LoadU(d, in + 2 * in_step);
  const auto row3 = hn::LoadU(d, in + 3 * in_step);
  const auto even_left = hn::InterleaveLower(d, row0, row2);
  const auto even_right = hn::InterleaveUpper(d, row0, row2);
  const auto odd_left = hn::InterleaveLower(d, row1, row3);
  const auto odd_right = hn::InterleaveUpper(d, row1, row3);
  hn::StoreU(hn::InterleaveLower(d, even_left, odd_left), d, out);
  hn::StoreU(hn::InterleaveUpper(d, even_left, odd_left), d, out + out_step);
  hn::StoreU(hn::InterleaveLower(d, even_right, odd_right), d, out + 2 * out_step);
  hn::StoreU(hn::InterleaveUpper(d, even_right, odd_right), d, out + 3 * out_step);
}
#endif

HWY_INLINE void transpose(const float* in, std::size_t rows, std::size_t columns, float* out) {
  if (rows == 1 || columns == 1) {
    std::copy_n(in, rows * columns, out);
    return;
  }
  std::size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  // Sixteen rows at a time, so that a line of the output is filled before it can be evicted.
  for (; columns >= 4 && row + 16 <= rows; row += 16) {
    for (std::size_t next = 0; next < columns; next += 4) {
      const std::size_t column = std::min(next, columns - 4);
      for (std::size_t top = row; top < row + 16; top += 4) {
        transpose_block(in + top * columns + column, columns, out + column * rows + top, rows);
      }
    }
  }
#endif
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t i = row; i < rows; ++i) out[column * rows + i] = in[i * columns + column];
  }
}

}  // namespace
}  // namespace lockstep::learn::detail::HWY_NAMESPACE
