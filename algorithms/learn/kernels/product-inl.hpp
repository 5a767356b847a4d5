// The matrix product. A tile of the result stays in registers while the whole depth goes by, and
// gets its bias and activation before it is stored. Operands are read where they lie: at a
// perceptron's sizes, packing them as a BLAS does costs more than it saves.
//
// Every element is one chain of multiply-adds in order of depth, whichever tile it falls in. So
// tiles may overlap, which is how a ragged edge is covered, and a row's bits are its own.

namespace lockstep::learn::detail::HWY_NAMESPACE {
namespace {

template <class D, std::size_t Rows, std::size_t Vectors>
class tile {
 public:
  // Computes the tiles at one column, from `first_row` down to `stop_row`.
  static HWY_NOINLINE void sweep(const product& task, std::size_t first_row, std::size_t stop_row,
                                 std::size_t column) {
    for (std::size_t row = first_row; row < stop_row; row += Rows) {
      tile sums(task.biases, column);
      sums.accumulate(task, row, column);
      sums.store(task, row * task.columns + column);
    }
  }

 private:
  using vector = hn::Vec<D>;
  static constexpr D d{};

  // GCC would not compile an implicit constructor for NEON, whose vectors have one of their own.
  HWY_INLINE tile(const float* biases, std::size_t column) {
    LOCKSTEP_UNROLLED for (std::size_t v = 0; v < Vectors; ++v) {
      const vector bias = biases ? hn::LoadU(d, biases + column + v * lanes<D>) : hn::Zero(d);
      LOCKSTEP_UNROLLED for (std::size_t r = 0; r < Rows; ++r) sums_[r][v] = bias;
    }
  }

  HWY_INLINE void accumulate(const product& task, std::size_t row, std::size_t column) {
    for (std::size_t k = 0; k < task.depth; ++k) {
      const float* const left = task.left + row * task.row_step + k * task.depth_step;
      const float* const right = task.right + column + k * task.columns;
      vector across[Vectors];
      LOCKSTEP_UNROLLED for (std::size_t v = 0; v < Vectors; ++v) {
        across[v] = hn::LoadU(d, right + v * lanes<D>);
      }
      LOCKSTEP_UNROLLED for (std::size_t r = 0; r < Rows; ++r) {
        const vector down = hn::Set(d, left[r * task.row_step]);
        LOCKSTEP_UNROLLED for (std::size_t v = 0; v < Vectors; ++v) {
          sums_[r][v] = hn::MulAdd(down, across[v], sums_[r][v]);
        }
      }
    }
  }

  template <finish Finish>
  static HWY_INLINE vector finished(vector sum, const float* activations, std::size_t at) {
    if constexpr (Finish == finish::nothing) {
      return sum;
    } else if constexpr (Finish == finish::relu) {
      return hn::IfThenZeroElse(hn::Lt(sum, hn::Zero(d)), sum);  // Max may drop a NaN.
    } else if constexpr (Finish == finish::times_relu_slope) {
      return hn::IfThenZeroElse(hn::Le(hn::LoadU(d, activations + at), hn::Zero(d)), sum);
    } else {
      const vector y = hn::LoadU(d, activations + at);
      return hn::Mul(sum, hn::NegMulAdd(y, y, hn::Set(d, 1.0F)));
    }
  }

  template <finish Finish>
  HWY_INLINE void store_with(const product& task, std::size_t corner) const {
    // Copied, because the compiler must assume that a vector's store could change the task.
    const std::size_t columns = task.columns;
    const float* const activations = task.activations;
    float* const out = task.out;
    LOCKSTEP_UNROLLED for (std::size_t r = 0; r < Rows; ++r) {
      LOCKSTEP_UNROLLED for (std::size_t v = 0; v < Vectors; ++v) {
        const std::size_t at = corner + r * columns + v * lanes<D>;
        hn::StoreU(finished<Finish>(sums_[r][v], activations, at), d, out + at);
      }
    }
  }

  HWY_INLINE void store(const product& task, std::size_t corner) const {
    switch (task.finish) {
      case finish::nothing:
        return store_with<finish::nothing>(task, corner);
      case finish::relu:
        return store_with<finish::relu>(task, corner);
      case finish::times_relu_slope:
        return store_with<finish::times_relu_slope>(task, corner);
      case finish::times_tanh_slope:
        return store_with<finish::times_tanh_slope>(task, corner);
    }
  }

  vector sums_[Rows][Vectors];
};

// A tile's width in vectors. It needs eight sums to keep two multipliers busy, and with six rows
// the sums and operands just fit the registers, of which AVX-512 and NEON have 32 and AVX2 has 16.
template <class D>
constexpr std::size_t vectors_for(std::size_t rows) {
  if (lanes<D> < lanes<widest> || lanes<D> == 1) return 1;
  return HWY_TARGET == HWY_AVX2 ? std::max<std::size_t>(2, 8 / rows) : 4;
}

// Covers some rows from `column` on, with the widest tiles that fit.
template <class D, std::size_t Rows, std::size_t Vectors = vectors_for<D>(Rows)>
HWY_INLINE void cover(const product& task, std::size_t first_row, std::size_t stop_row,
                      std::size_t column = 0) {
  constexpr std::size_t width = Vectors * lanes<D>;
  for (; column + width <= task.columns; column += width) {
    tile<D, Rows, Vectors>::sweep(task, first_row, stop_row, column);
  }
  if (column == task.columns) return;
  if constexpr (Vectors > 1) {
    cover<D, Rows, Vectors / 2>(task, first_row, stop_row, column);
  } else {
    tile<D, Rows, 1>::sweep(task, first_row, stop_row, task.columns - width);
  }
}

template <class D>
void multiply(const product& task) {
  if constexpr (lanes<D> > 1) {
    using narrower = hn::CappedTag<float, (lanes<D> > 4 ? lanes<D> / 2 : 1)>;
    if (task.columns < lanes<D>) return multiply<narrower>(task);
  }
  std::size_t row = task.rows - task.rows % 6;
  if (row > 0) cover<D, 6>(task, 0, row);
  if (task.rows - row >= 4) {
    cover<D, 4>(task, row, row + 4);
    row += 4;
  }
  if (task.rows - row >= 2) {
    cover<D, 2>(task, row, row + 2);
    row += 2;
  }
  if (row < task.rows) cover<D, 1>(task, row, row + 1);
}

}  // namespace
}  // namespace lockstep::learn::detail::HWY_NAMESPACE
