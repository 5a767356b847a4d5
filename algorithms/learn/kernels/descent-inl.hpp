// Adding gradients up, and the optimisers' steps.

namespace lockstep::learn::detail::HWY_NAMESPACE {
namespace {

template <std::size_t Addends>
void add_so_many(const float* const* in, std::size_t count, float* out) {
  std::array<const float*, Addends> from;
  std::copy_n(in, Addends, from.begin());
  for_vectors(0, count, [=](auto d, std::size_t i) HWY_ATTR {
    auto sum = hn::LoadU(d, from[0] + i);
    if constexpr (Addends >= 2) sum = hn::Add(sum, hn::LoadU(d, from[1] + i));
    if constexpr (Addends == 3) sum = hn::Add(sum, hn::LoadU(d, from[2] + i));
    if constexpr (Addends == 4) {
      sum = hn::Add(sum, hn::Add(hn::LoadU(d, from[2] + i), hn::LoadU(d, from[3] + i)));
    }
    hn::StoreU(sum, d, out + i);
  });
}

HWY_INLINE void add(const float* const* in, std::size_t addends, std::size_t count, float* out) {
  static constexpr std::array<decltype(&add_so_many<1>), most_addends> adders{
      add_so_many<1>, add_so_many<2>, add_so_many<3>, add_so_many<4>};
  adders[addends - 1](in, count, out);
}

// In double precision, where no float's square overflows or is denormal.
HWY_INLINE double sum_of_squares(const float* in, std::size_t count) {
  double total = 0;
  std::size_t i = 0;
#if HWY_HAVE_FLOAT64
  using wide = hn::ScalableTag<double>;
  const wide d;
  const hn::Rebind<float, wide> narrow;
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  for (; i + 2 * lanes<wide> <= count; i += 2 * lanes<wide>) {
    const auto first = hn::PromoteTo(d, hn::LoadU(narrow, in + i));
    const auto second = hn::PromoteTo(d, hn::LoadU(narrow, in + i + lanes<wide>));
    even = hn::MulAdd(first, first, even);
    odd = hn::MulAdd(second, second, odd);
  }
  total = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
#endif
  for (; i < count; ++i) total += static_cast<double>(in[i]) * in[i];
  return total;
}

// A moment whose gradient stays zero decays into the denormals, where some CPUs take a hundred
// times as long. These floors are far below any epsilon in use, and high enough that no step's
// product is denormal. The CPU's own flushing mode would be the calling thread's to set.
inline constexpr float least_gradient = 0x1p-48F;
inline constexpr float least_second_moment = 0x1p-112F;

template <class D>
HWY_INLINE hn::Vec<D> flushed(D d, hn::Vec<D> x, float least) {
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(x), hn::Set(d, least)), x);
}

HWY_INLINE void step_adam(const adam_update& task, std::size_t count) {
  for_vectors(0, count, [task](auto d, std::size_t i) HWY_ATTR {
    const auto scaled = hn::Mul(hn::LoadU(d, task.gradient + i), hn::Set(d, task.gradient_scale));
    const auto slope = flushed(d, scaled, least_gradient);
    auto first = hn::Mul(hn::LoadU(d, task.first + i), hn::Set(d, task.beta1));
    first = flushed(d, hn::MulAdd(slope, hn::Set(d, 1 - task.beta1), first), least_gradient);
    auto second = hn::Mul(hn::LoadU(d, task.second + i), hn::Set(d, task.beta2));
    second = hn::MulAdd(hn::Mul(slope, hn::Set(d, 1 - task.beta2)), slope, second);
    second = flushed(d, second, least_second_moment);
    hn::StoreU(first, d, task.first + i);
    hn::StoreU(second, d, task.second + i);

    const auto direction = hn::Div(first, hn::Add(hn::Sqrt(second), hn::Set(d, task.epsilon)));
    float* const at = task.parameters + i;
    hn::StoreU(hn::NegMulAdd(direction, hn::Set(d, task.rate), hn::LoadU(d, at)), d, at);
  });
}

HWY_INLINE void step_sgd(const sgd_update& task, std::size_t count) {
  for_vectors(0, count, [task](auto d, std::size_t i) HWY_ATTR {
    const auto slope = hn::Mul(hn::LoadU(d, task.gradient + i), hn::Set(d, task.gradient_scale));
    auto velocity = hn::MulAdd(hn::LoadU(d, task.velocities + i), hn::Set(d, task.momentum), slope);
    velocity = flushed(d, velocity, least_gradient);
    hn::StoreU(velocity, d, task.velocities + i);

    float* const at = task.parameters + i;
    hn::StoreU(hn::NegMulAdd(velocity, hn::Set(d, task.rate), hn::LoadU(d, at)), d, at);
  });
}

}  // namespace
}  // namespace lockstep::learn::detail::HWY_NAMESPACE
