// Functions of one number, applied to arrays. Each keeps a NaN, which Min and Max may not.

namespace lockstep::learn::detail::HWY_NAMESPACE {
namespace {

// x P(x²) / Q(x²), fitted for the least relative error on [0, 9], which is 2e-8 before rounding.
// Beyond 9 the ratio is held, so the result passes 1 and is cut back to it.
struct tanh_function {
  template <class D>
  static HWY_INLINE hn::Vec<D> of(D d, hn::Vec<D> x) {
    const auto one = hn::Set(d, 1.0F);
    const auto square = hn::Min(hn::Mul(x, x), hn::Set(d, 81.0F));
    auto p = hn::MulAdd(square, hn::Set(d, 1.34198261e-8F), hn::Set(d, 2.06612658e-5F));
    auto q = hn::MulAdd(square, hn::Set(d, 7.80473101e-7F), hn::Set(d, 3.29103874e-4F));
    p = hn::MulAdd(square, p, hn::Set(d, 3.49899614e-3F));
    q = hn::MulAdd(square, q, hn::Set(d, 2.58902069e-2F));
    p = hn::MulAdd(square, p, hn::Set(d, 0.133839801F));
    q = hn::MulAdd(square, q, hn::Set(d, 0.46717301F));
    const auto y = hn::Div(hn::Mul(x, hn::MulAdd(square, p, one)), hn::MulAdd(square, q, one));
    return hn::IfThenElse(hn::Gt(hn::Abs(y), one), hn::CopySignToAbs(one, x), y);
  }
};

struct exp_function {
  template <class D>
  static HWY_INLINE hn::Vec<D> of(D d, hn::Vec<D> x) {
    const auto least = hn::Set(d, -64.0F);
    const auto in_range = hn::Ge(x, least);
    return hn::IfThenElse(in_range, hn::Exp(d, hn::IfThenElseZero(in_range, x)),
                          hn::IfThenZeroElse(hn::Lt(x, least), x));
  }
};

struct log_function {
  template <class D>
  static HWY_INLINE hn::Vec<D> of(D d, hn::Vec<D> x) {
    return hn::IfThenElse(hn::IsNaN(x), x, hn::Log(d, x));
  }
};

template <class Function>
void map(const float* in, std::size_t count, float* out) {
  for_vectors(0, count, [=](auto d, std::size_t i) HWY_ATTR {
    hn::StoreU(Function::of(d, hn::LoadU(d, in + i)), d, out + i);
  });
}

}  // namespace
}  // namespace lockstep::learn::detail::HWY_NAMESPACE
