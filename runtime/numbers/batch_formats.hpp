// How each narrow format turns a batch of 32 values into vectors of float, and back.
//
// Included once for each Highway target, inside that target's namespace, by codec.cpp.

namespace hn = hwy::HWY_NAMESPACE;

using floats = hn::CappedTag<float, 8>;
using words = hn::RebindToUnsigned<floats>;
using ints = hn::RebindToSigned<floats>;
using halves = hn::Repartition<std::uint16_t, floats>;
using shorts = hn::RebindToSigned<halves>;
using bytes = hn::Repartition<std::uint8_t, floats>;
using float_vector = hn::Vec<floats>;
using word_vector = hn::Vec<words>;
using half_vector = hn::Vec<halves>;
using byte_vector = hn::Vec<bytes>;

inline constexpr std::size_t lanes = hn::MaxLanes(floats());
inline constexpr std::size_t vector_bytes = 4 * lanes;
inline constexpr std::size_t batch_values = 32;
inline constexpr std::size_t batch_vectors = batch_values / lanes;
using batch = float_vector[batch_vectors];

// Highway's own float16 conversions round correctly only where they are one instruction.
#if HWY_TARGET == HWY_AVX2 && !defined(HWY_DISABLE_F16C)
inline constexpr bool has_float16_instructions = true;
#else
inline constexpr bool has_float16_instructions = false;
#endif

/// Where encoded bytes go.
struct sink {
  std::uint8_t* first;
  std::uint8_t* second;  // may be null
  bool streaming;        // then both are aligned for whole vectors

  template <class Vector>
  HWY_INLINE void put(std::size_t at, Vector value) const {
    const hn::DFromV<Vector> tag;
    hn::StoreU(value, tag, first + at);
    if (second != nullptr) hn::StoreU(value, tag, second + at);
  }

  HWY_INLINE void put_byte(std::size_t at, std::uint8_t value) const {
    first[at] = value;
    if (second != nullptr) second[at] = value;
  }

  /// One output after the other: stores to the same line merge only if they come in a row.
  template <std::size_t Count>
  HWY_INLINE void put_or_stream(std::size_t at, const byte_vector (&values)[Count]) const {
    write(first + at, values);
    if (second != nullptr) write(second + at, values);
  }

 private:
  template <std::size_t Count>
  HWY_INLINE void write(std::uint8_t* out, const byte_vector (&values)[Count]) const {
    if (streaming) {
      for (std::size_t i = 0; i < Count; ++i)
        hn::Stream(values[i], bytes(), out + vector_bytes * i);
    } else {
      for (std::size_t i = 0; i < Count; ++i)
        hn::StoreU(values[i], bytes(), out + vector_bytes * i);
    }
  }
};

HWY_INLINE word_vector each_word(std::uint32_t bits) { return hn::Set(words(), bits); }
HWY_INLINE half_vector each_half(std::uint16_t bits) { return hn::Set(halves(), bits); }

template <class Vector>
HWY_INLINE word_vector as_words(Vector value) {
  return hn::BitCast(words(), value);
}
template <class Vector>
HWY_INLINE half_vector as_halves(Vector value) {
  return hn::BitCast(halves(), value);
}
template <class Vector>
HWY_INLINE byte_vector as_bytes(Vector value) {
  return hn::BitCast(bytes(), value);
}
HWY_INLINE float_vector as_floats(word_vector value) { return hn::BitCast(floats(), value); }

/// Loads one narrow integer for each lane of `wide`, and extends it.
template <class Narrow, class Tag>
HWY_INLINE hn::Vec<Tag> load_extended(Tag wide, const std::uint8_t* in) {
  const hn::Rebind<Narrow, Tag> narrow;
  const hn::Repartition<std::uint8_t, decltype(narrow)> raw;
  return hn::PromoteTo(wide, hn::BitCast(narrow, hn::LoadU(raw, in)));
}

/// Rounds to a format with fewer than 8 exponent bits. Each word has its code in the low 16 bits.
template <format Format, bool MayBeNan = true>
HWY_INLINE word_vector round_to_codes(float_vector value, bool saturate) {
  constexpr minifloat layout = minifloat_of(Format);
  constexpr int dropped = float_mantissa_bits - layout.mantissa_bits;
  constexpr std::uint32_t smallest_normal = power_bits(layout.min_exponent());
  constexpr std::uint32_t lift = dropped << float_mantissa_bits;
  const std::uint32_t limit = layout.normal_bits(layout.max_code + (saturate ? 0 : 1));

  const word_vector bits = as_words(value);
  const word_vector magnitude =
      hn::Min(hn::And(bits, each_word(float_magnitude)), each_word(limit));
  const word_vector binade =
      hn::Max(hn::And(magnitude, each_word(float_infinity)), each_word(smallest_normal));

  // Adding a power of two whose last place is the format's makes the hardware round. The sum has
  // the significand in its lowest bits, and its exponent says which binade that belongs to.
  const float_vector rounder = as_floats(hn::Add(binade, each_word(lift)));
  const word_vector sum = as_words(hn::Add(as_floats(magnitude), rounder));
  const word_vector code = hn::Sub(hn::Add(sum, hn::ShiftRight<dropped>(sum)),
                                   each_word((smallest_normal + lift) >> dropped));
  const word_vector signed_code = hn::OrAnd(code, hn::ShiftRight<31 - layout.sign_bit()>(bits),
                                            each_word(1U << layout.sign_bit()));
  if constexpr (!MayBeNan) return signed_code;
  return hn::IfThenElse(hn::RebindMask(words(), hn::IsNaN(value)), each_word(layout.nan_code),
                        signed_code);
}

template <format Format, bool MayBeNan = true>
HWY_INLINE half_vector round_to_halves(const float_vector* two, bool saturate) {
  return hn::ConcatEven(halves(), as_halves(round_to_codes<Format, MayBeNan>(two[1], saturate)),
                        as_halves(round_to_codes<Format, MayBeNan>(two[0], saturate)));
}

template <format Format, bool MayBeNan = true>
HWY_INLINE byte_vector round_to_bytes(const float_vector* four, bool saturate) {
  return hn::ConcatEven(bytes(), as_bytes(round_to_halves<Format, MayBeNan>(four + 2, saturate)),
                        as_bytes(round_to_halves<Format, MayBeNan>(four, saturate)));
}

/// Saturates, and replaces every NaN with the same one, ahead of a rounding that does neither.
template <format Format>
HWY_INLINE float_vector tamed(float_vector value, bool saturate) {
  constexpr minifloat layout = minifloat_of(Format);
  constexpr float largest = layout.decode(layout.max_code);
  const auto is_nan = hn::IsNaN(value);
  if (saturate)
    value = hn::Min(hn::Max(value, hn::Set(floats(), -largest)), hn::Set(floats(), largest));
  return hn::IfThenElse(is_nan, as_floats(each_word(float_nan)), value);
}

/// From the float16 codes in half a vector.
template <class Codes>
HWY_INLINE float_vector widen_float16(Codes codes) {
  if constexpr (has_float16_instructions) {
    return hn::PromoteTo(floats(),
                         hn::BitCast(hn::Rebind<hwy::float16_t, hn::DFromV<Codes>>(), codes));
  } else {
    constexpr minifloat layout = minifloat_of(format::float16);
    const word_vector code = hn::PromoteTo(words(), codes);
    const word_vector fields = hn::ShiftLeft<13>(hn::And(code, each_word(0x7fff)));
    const float_vector normal = as_floats(hn::Add(fields, each_word(layout.normal_bits(0))));
    // This reading of the code is the smaller of the two exactly when it is the right one.
    const float_vector subnormal =
        hn::Sub(hn::Add(normal, normal), hn::Set(floats(), power_of_two(layout.min_exponent())));

    const float_vector infinity = as_floats(each_word(layout.normal_bits(layout.max_code + 1)));
    float_vector value = hn::Min(normal, subnormal);
    value = hn::IfThenElse(hn::Eq(normal, infinity), as_floats(each_word(float_infinity)), value);
    value = hn::IfThenElse(hn::Gt(normal, infinity),
                           as_floats(hn::Or(fields, each_word(float_nan))), value);
    return as_floats(hn::OrAnd(as_words(value), hn::ShiftLeft<16>(code), each_word(1U << 31)));
  }
}

HWY_INLINE void widen_float16(half_vector codes, float_vector* two) {
  const hn::Half<halves> half;
  two[0] = widen_float16(hn::LowerHalf(half, codes));
  two[1] = widen_float16(hn::UpperHalf(half, codes));
}

// The 8-bit and 4-bit formats are decoded by placing their bits in a float16. Its exponent has a
// different bias, so it is too small by 2 to this power.
constexpr int bias_difference(format type) {
  return minifloat_of(type).min_exponent() - minifloat_of(format::float16).min_exponent();
}

HWY_INLINE half_vector e4m3_in_float16(const std::uint8_t* in) {
  const half_vector shifted = hn::ShiftLeft<7>(as_halves(load_extended<std::int8_t>(shorts(), in)));
  const half_vector top_of_exponent = each_half(0x4000);
  const half_vector codes = hn::AndNot(top_of_exponent, shifted);
  // Only NaN, which is all ones, carries into the exponent's top bit.
  return hn::OrAnd(codes, hn::Add(codes, each_half(0x80)), top_of_exponent);
}

HWY_INLINE half_vector e2m1_in_float16(const std::uint8_t* in) {
  const word_vector pairs = load_extended<std::uint8_t>(words(), in);
  const word_vector on_top = hn::Or(hn::ShiftLeft<12>(pairs), hn::ShiftLeft<24>(pairs));
  return hn::And(as_halves(hn::ShiftRight<3>(hn::BitCast(shorts(), on_top))), each_half(0x8e00));
}

/// `load` reads one batch, and `encode` rounds one into whole vectors of codes.
template <class T>
struct batch_format;

template <>
struct batch_format<float16> {
  static HWY_INLINE void load(const std::uint8_t* in, batch& values) {
    for (std::size_t i = 0; i < batch_vectors; ++i) {
      const auto raw = hn::LoadU(hn::Half<bytes>(), in + 2 * lanes * i);
      values[i] = widen_float16(hn::BitCast(hn::Half<halves>(), raw));
    }
  }

  static HWY_INLINE hn::Vec<hn::Half<halves>> demote(float_vector value, bool saturate) {
    const hn::Rebind<hwy::float16_t, floats> narrow;
    return hn::BitCast(hn::Half<halves>(),
                       hn::DemoteTo(narrow, tamed<format::float16>(value, saturate)));
  }

  static HWY_INLINE void encode(const batch& values, bool saturate, byte_vector* out) {
    for (std::size_t i = 0; i < batch_vectors; i += 2) {
      const half_vector codes =
          has_float16_instructions
              ? hn::Combine(halves(), demote(values[i + 1], saturate), demote(values[i], saturate))
              : round_to_halves<format::float16>(values + i, saturate);
      out[i / 2] = as_bytes(codes);
    }
  }
};

template <>
struct batch_format<bfloat16> {
  static HWY_INLINE void load(const std::uint8_t* in, batch& values) {
    for (std::size_t i = 0; i < batch_vectors; ++i) {
      const word_vector codes = load_extended<std::uint16_t>(words(), in + 2 * lanes * i);
      values[i] = as_floats(hn::ShiftLeft<16>(codes));
    }
  }

  /// Each word has its code in the high 16 bits.
  static HWY_INLINE word_vector rounded(float_vector value, bool saturate) {
    const word_vector bits = as_words(tamed<format::bfloat16>(value, saturate));
    const word_vector is_odd = hn::And(hn::ShiftRight<16>(bits), each_word(1));
    return hn::Add(hn::Add(bits, each_word(0x7fff)), is_odd);
  }

  static HWY_INLINE void encode(const batch& values, bool saturate, byte_vector* out) {
    for (std::size_t i = 0; i < batch_vectors; i += 2) {
      const half_vector codes = hn::ConcatOdd(halves(), as_halves(rounded(values[i + 1], saturate)),
                                              as_halves(rounded(values[i], saturate)));
      out[i / 2] = as_bytes(codes);
    }
  }
};

/// Keeps even and odd values in separate vectors, which takes no shuffles. It serves for sums,
/// where the order does not matter.
struct shuffled_bfloat16 {
  static HWY_INLINE void load(const std::uint8_t* in, batch& values) {
    for (std::size_t i = 0; i < batch_vectors; i += 2) {
      const word_vector pairs = as_words(hn::LoadU(bytes(), in + 2 * lanes * i));
      values[i] = as_floats(hn::ShiftLeft<16>(pairs));
      values[i + 1] = as_floats(hn::And(pairs, each_word(0xffff'0000)));
    }
  }

  static HWY_INLINE void encode(const batch& values, bool saturate, byte_vector* out) {
    for (std::size_t i = 0; i < batch_vectors; i += 2) {
      const word_vector even = batch_format<bfloat16>::rounded(values[i], saturate);
      const word_vector odd = batch_format<bfloat16>::rounded(values[i + 1], saturate);
      const half_vector codes = hn::OddEven(as_halves(odd), as_halves(hn::ShiftRight<16>(even)));
      out[i / 2] = as_bytes(codes);
    }
  }
};

template <format Format>
struct batch_format<narrow_float<Format, std::uint8_t>> {
  static HWY_INLINE void load(const std::uint8_t* in, batch& values) {
    for (std::size_t i = 0; i < batch_vectors; i += 2) {
      const std::uint8_t* const codes = in + lanes * i;
      if constexpr (Format == format::float8_e5m2) {
        widen_float16(hn::ShiftLeft<8>(load_extended<std::uint8_t>(halves(), codes)), values + i);
      } else {
        widen_float16(e4m3_in_float16(codes), values + i);
        const float_vector factor = hn::Set(floats(), power_of_two(bias_difference(Format)));
        values[i] = hn::Mul(values[i], factor);
        values[i + 1] = hn::Mul(values[i + 1], factor);
      }
    }
  }

  static HWY_INLINE void encode(const batch& values, bool saturate, byte_vector* out) {
    for (std::size_t i = 0; i < batch_vectors; i += 4)
      out[i / 4] = round_to_bytes<Format>(values + i, saturate);
  }
};

/// A batch is one block. It is not made of whole vectors, so it has `store` in place of `encode`.
template <block_type T>
struct batch_format<T> {
  static constexpr bool has_nibbles = format_of<T>() == format::mxfp4;
  static constexpr std::size_t element_bytes = sizeof(T::elements) / batch_vectors;  // of a vector

  static HWY_INLINE void load(const std::uint8_t* in, batch& values) {
    if (in[0] == nan_scale) [[unlikely]] {
      for (float_vector& each : values) each = as_floats(each_word(float_nan));
      return;
    }
    for (std::size_t i = 0; i < batch_vectors; i += 2) {
      const std::uint8_t* const codes = in + 1 + element_bytes * i;
      widen_float16(has_nibbles ? e2m1_in_float16(codes) : e4m3_in_float16(codes), values + i);
    }
    // In two steps, because the whole factor can be beyond a float's range.
    const int exponent = in[0] - float_bias + bias_difference(format_of<T>());
    const float_vector first = hn::Set(floats(), power_of_two(exponent / 2));
    const float_vector second = hn::Set(floats(), power_of_two(exponent - exponent / 2));
    for (float_vector& each : values) each = hn::Mul(hn::Mul(each, first), second);
  }

  static HWY_INLINE std::uint8_t scale_of(const batch& values, bool saturate) {
    word_vector largest = hn::Zero(words());
    for (const float_vector each : values)
      largest = hn::Max(largest, hn::And(as_words(each), each_word(float_magnitude)));
    constexpr minifloat element = minifloat_of(format_of<T>());
    return block_scale(element, hn::GetLane(hn::MaxOfLanes(words(), largest)), saturate);
  }

  static HWY_INLINE void store(batch& values, std::uint8_t scale, sink out, std::size_t at) {
    if (scale == nan_scale) [[unlikely]] {
      for (float_vector& each : values) each = hn::Zero(floats());
    } else {
      const float_vector factor = hn::Set(floats(), power_of_two(float_bias - scale));
      for (float_vector& each : values) each = hn::Mul(each, factor);
    }

    out.put_byte(at, scale);
    for (std::size_t i = 0; i < batch_vectors; i += 4) {
      const byte_vector codes = round_to_bytes<format_of<T>(), false>(values + i, true);
      if constexpr (has_nibbles) {
        const half_vector pairs = hn::Or(as_halves(codes), hn::ShiftRight<4>(as_halves(codes)));
        out.put(at + 1 + element_bytes * i, hn::TruncateTo(hn::Half<bytes>(), pairs));
      } else {
        out.put(at + 1 + element_bytes * i, codes);
      }
    }
  }
};
