// Adds an array to a fixed-point total, a block at a time, in one of two ways.
//
// Slices: when a block's bits span a few hundred positions at most, floating-point additions cut
// each value at fixed positions into integers, which are summed in vector registers.
// Bins: otherwise vectors split each value into two digits, which are added up in memory.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include <lockstep/detail/fixed_point.hpp>

#include "numbers/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numbers/exact_array.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::detail::HWY_NAMESPACE {
namespace {

template <class T>
HWY_NOINLINE void add_each(fixed_point<T>& total, std::span<const T> values) {
  for (const T value : values) total.add(value);
}

#if LOCKSTEP_HAS_VECTORS && HWY_HAVE_FLOAT64
namespace hn = hwy::HWY_NAMESPACE;

using doubles = hn::ScalableTag<double>;
using longs = hn::RebindToUnsigned<doubles>;
using long_vector = hn::Vec<longs>;
constexpr std::size_t lanes = hn::MaxLanes(doubles());

/// A block is read twice, so it must fit the first-level cache. And 2^10 integers below 2^52 leave
/// room in a limb.
constexpr std::size_t block_size = 1024;

/// Blocks are multiples of this: whole cache lines of either type, and whole vectors.
constexpr std::size_t block_step = 16;

/// With its sign, a slice fills a double's mantissa.
constexpr unsigned slice_bits = 51;

/// Bounds on the exponent fields of a block's nonzero values. With none, `lowest` is the greater.
struct field_range {
  unsigned lowest;
  unsigned highest;
};

template <class T>
field_range fields_of(std::span<const T> block) {
  using word = typename fixed_point<T>::word;
  const hn::ScalableTag<T> values;
  const hn::RebindToUnsigned<decltype(values)> words;
  // Only the upper half of a double matters, and 64-bit lanes have no fast minimum.
  const hn::Repartition<std::uint32_t, decltype(values)> parts;
  auto highest = hn::Zero(parts);
  auto lowest = hn::Not(highest);
  for (std::size_t i = 0; i < block.size(); i += hn::Lanes(values)) {
    const auto magnitude = hn::BitCast(words, hn::Abs(hn::LoadU(values, block.data() + i)));
    highest = hn::Max(highest, hn::BitCast(parts, magnitude));
    // Subtracting one sends zero to the top, out of the way.
    lowest = hn::Min(lowest, hn::BitCast(parts, hn::Sub(magnitude, hn::Set(words, word{1}))));
  }
  constexpr int shift = fixed_point<T>::mantissa_bits;
  return {static_cast<unsigned>(hn::GetLane(hn::MinOfLanes(words, hn::BitCast(words, lowest))) >>
                                shift),
          static_cast<unsigned>(hn::GetLane(hn::MaxOfLanes(words, hn::BitCast(words, highest))) >>
                                shift)};
}

HWY_INLINE hn::Vec<doubles> load_doubles(const double* in) { return hn::LoadU(doubles(), in); }
HWY_INLINE hn::Vec<doubles> load_doubles(const float* in) {
  return hn::PromoteTo(doubles(), hn::LoadU(hn::Rebind<float, doubles>(), in));
}

/// The exponent field of the doubles whose last place is at a position of the total.
template <class T>
constexpr unsigned field_at(unsigned position) {
  return position + 1 + (fixed_point<T>::unit_exponent - fixed_point<double>::unit_exponent);
}

/// For a block whose bits all lie in the `Slices` slices from position `bottom` up. `next` is as
/// long as the block, and is fetched meanwhile.
template <unsigned Slices, class T>
void add_slices(fixed_point<T>& total, std::span<const T> block, unsigned bottom, const T* next) {
  // Adding 1.5 * 2^k rounds a value at a slice's last place, and leaves the slice in the mantissa.
  std::uint64_t cutter_bits[Slices];
  hn::Vec<doubles> cutters[Slices];
  long_vector sums[Slices];
  for (unsigned s = 0; s < Slices; ++s) {
    cutter_bits[s] = (std::uint64_t{field_at<T>(bottom + s * slice_bits)} * 2 + 1) << slice_bits;
    cutters[s] = hn::Set(doubles(), std::bit_cast<double>(cutter_bits[s]));
    sums[s] = hn::Zero(longs());
  }
  constexpr std::size_t per_line = 64 / sizeof(T);
  for (std::size_t line = 0; line < block.size(); line += per_line) {
    hwy::Prefetch(next + line);
    for (std::size_t i = 0; i < per_line; i += lanes) {
      auto rest = load_doubles(block.data() + line + i);
      for (unsigned s = Slices; s-- > 0;) {
        const auto cut = hn::Add(rest, cutters[s]);
        sums[s] = hn::Add(sums[s], hn::BitCast(longs(), cut));
        rest = hn::Sub(rest, hn::Sub(cut, cutters[s]));
      }
    }
  }
  for (unsigned s = 0; s < Slices; ++s) {
    const auto sum = static_cast<std::int64_t>(hn::GetLane(hn::SumOfLanes(longs(), sums[s])) -
                                               block.size() * cutter_bits[s]);
    const unsigned position = bottom + s * slice_bits;
    total.add_shifted(sum & total.digit_mask, position);
    total.add_shifted(sum >> total.digit_bits, position + total.digit_bits);
  }
}

/// Writes each value's two signed digits, and the index of the limb that the lower belongs to.
HWY_INLINE void split(const double* values, std::uint64_t* digits, std::uint64_t* limbs) {
  using layout = fixed_point<double>;
  const longs tag;
  const long_vector one = hn::Set(tag, 1);
  const long_vector bits = hn::BitCast(tag, load_doubles(values));
  const long_vector magnitude = hn::ShiftRight<1>(hn::ShiftLeft<1>(bits));
  const long_vector field = hn::ShiftRight<layout::mantissa_bits>(magnitude);
  const long_vector position =
      hn::IfThenZeroElse(hn::Eq(field, hn::Zero(tag)), hn::Sub(field, one));
  const long_vector significand =
      hn::Sub(magnitude, hn::ShiftLeft<layout::mantissa_bits>(position));

  const long_vector shift = hn::And(position, hn::Set(tag, layout::digit_bits - 1));
  const long_vector low = hn::And(hn::Shl(significand, shift), hn::Set(tag, layout::digit_mask));
  const long_vector high = hn::Shr(significand, hn::Sub(hn::Set(tag, layout::digit_bits), shift));
  const long_vector flip = hn::Sub(hn::Zero(tag), hn::ShiftRight<layout::sign_bit>(bits));
  hn::StoreInterleaved2(hn::Sub(hn::Xor(low, flip), flip), hn::Sub(hn::Xor(high, flip), flip), tag,
                        digits);
  hn::Store(hn::ShiftRight<5>(position), tag, limbs);
}

/// For any block of finite values.
HWY_NOINLINE void add_bins(fixed_point<double>& total, std::span<const double> block,
                           const double* next) {
  // Neighbours use different copies of a bin, so that like values do not wait for each other.
  constexpr std::size_t copies = 4;
  constexpr std::size_t bin_count = 64;
  constexpr std::size_t stage = 64;
  const hn::Full128<std::uint64_t> pair;
  alignas(64) std::uint64_t bins[bin_count][copies][2] = {};
  alignas(64) std::uint64_t digits[2 * stage];
  alignas(64) std::uint64_t limbs[stage];

  for (std::size_t start = 0; start < block.size(); start += stage) {
    const std::size_t count = std::min(stage, block.size() - start);
    for (std::size_t i = 0; i < count; i += lanes) {
      hwy::Prefetch(next + start + i);
      split(block.data() + start + i, digits + 2 * i, limbs + i);
    }
    for (std::size_t i = 0; i < count; i += copies) {
      for (std::size_t copy = 0; copy < copies; ++copy) {
        std::uint64_t* const bin = bins[limbs[i + copy]][copy];
        hn::Store(hn::Add(hn::Load(pair, bin), hn::Load(pair, digits + 2 * (i + copy))), pair, bin);
      }
    }
  }
  for (std::size_t i = 0; i < bin_count; ++i) {
    for (const auto& bin : bins[i]) {
      total.limbs[i] += static_cast<std::int64_t>(bin[0]);
      total.limbs[i + 1] += static_cast<std::int64_t>(bin[1]);
    }
  }
  total.carry();
}

template <class T>
void add_block(fixed_point<T>& total, std::span<const T> block, const T* next) {
  using layout = fixed_point<T>;
  const field_range fields = fields_of(block);
  if (fields.lowest > fields.highest) return;
  if (fields.highest == layout::non_finite_field) return add_each(total, block);

  const unsigned bottom = layout::position_of(fields.lowest);
  const unsigned top = layout::position_of(fields.highest) + layout::mantissa_bits;
  const unsigned slices = (top - bottom) / slice_bits + 1;
  if constexpr (std::is_same_v<T, double>) {
    // Near the top of the range, the highest cut would overflow.
    if (slices > 6 || field_at<T>(bottom + slices * slice_bits) >= layout::non_finite_field)
      return add_bins(total, block, next);
  } else {
    if (slices == 1) return add_slices<1>(total, block, bottom, next);
  }
  switch (slices) {
    case 2:
      return add_slices<2>(total, block, bottom, next);
    case 3:
      return add_slices<3>(total, block, bottom, next);
    case 4:
      return add_slices<4>(total, block, bottom, next);
    case 5:
      return add_slices<5>(total, block, bottom, next);
    default:  // six cover every float
      return add_slices<6>(total, block, bottom, next);
  }
}

template <class T>
void add_array(fixed_point<T>& total, std::span<const T> values) {
  while (values.size() >= block_step) {
    const auto block = values.first(std::min(block_size, values.size() / block_step * block_step));
    values = values.subspan(block.size());
    add_block(total, block, values.size() >= block.size() ? values.data() : block.data());
  }
  add_each(total, values);
}
#else
template <class T>
void add_array(fixed_point<T>& total, std::span<const T> values) {
  add_each(total, values);
}
#endif

void add_floats(fixed_point<float>& total, std::span<const float> values) {
  add_array(total, values);
}
void add_doubles(fixed_point<double>& total, std::span<const double> values) {
  add_array(total, values);
}

}  // namespace
}  // namespace lockstep::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::detail {

HWY_EXPORT(add_floats);
HWY_EXPORT(add_doubles);

void add_all(fixed_point<float>& total, std::span<const float> values) noexcept {
  HWY_DYNAMIC_DISPATCH(add_floats)(total, values);
}

void add_all(fixed_point<double>& total, std::span<const double> values) noexcept {
  HWY_DYNAMIC_DISPATCH(add_doubles)(total, values);
}

}  // namespace lockstep::detail
#endif
