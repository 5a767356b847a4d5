#include <array>
#include <bit>
#include <random>
#include <set>
#include <type_traits>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/error_feedback.hpp>
#include <lockstep/narrow.hpp>

#include "numbers/codec.hpp"
#include "numbers/reference.hpp"
#include "numbers/simd.hpp"
#include "support/each_target.hpp"

namespace lockstep::test {
namespace {

using detail::codec;
using detail::codec_of;
using detail::format;
using bytes = std::vector<std::byte>;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float largest_float = std::numeric_limits<float>::max();

static_assert(std::is_trivial_v<float16> && std::is_trivial_v<mxfp4>);
static_assert(sizeof(bfloat16) == 2 && sizeof(float8_e4m3) == 1);
static_assert(sizeof(mxfp8) == 33 && sizeof(mxfp4) == 17);
static_assert(!std::is_convertible_v<float, float16>);
static_assert(float16(1.5F).bits() == 0x3e00 && float8_e4m3(1e9F, overflow::saturate) == 448);

struct subject {
  const char* name;
  format type;
  listed_format element;
  std::size_t bits;  // of an element

  bool is_block() const { return type == format::mxfp8 || type == format::mxfp4; }
};

const std::vector<subject>& subjects() {
  static const std::vector<subject> all{
      {"float16", format::float16, {5, 10, 65504, true, 0x7e00}, 16},
      {"bfloat16", format::bfloat16, {8, 7, 0x1.fep127, true, 0x7fc0}, 16},
      {"e4m3", format::float8_e4m3, {4, 3, 448, false, 0x7f}, 8},
      {"e5m2", format::float8_e5m2, {5, 2, 57344, true, 0x7e}, 8},
      {"mxfp8", format::mxfp8, {4, 3, 448, false, 0x7f}, 8},
      {"mxfp4", format::mxfp4, {2, 1, 6, false, 0}, 4}};
  return all;
}

/// The power of two that the MX specification divides a block by. NaN for a NaN block.
double reference_scale(const subject& form, std::span<const float> block, bool saturate) {
  float largest = 0;
  for (const float value : block) {
    if (std::isnan(value) || (std::isinf(value) && !saturate)) return nan;
    largest = std::max(largest, std::min(std::abs(value), largest_float));
  }
  if (largest == 0) return 0x1p-127;
  return std::ldexp(1, std::max(std::ilogb(largest) - std::ilogb(form.element.largest()), -127));
}

bytes reference_encode(const subject& form, std::span<const float> values, bool saturate) {
  bytes out;
  double scale = 1;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (form.is_block() && i % 32 == 0) {
      scale = reference_scale(form, values.subspan(i, 32), saturate);
      out.push_back(static_cast<std::byte>(std::isnan(scale) ? 255 : std::ilogb(scale) + 127));
    }
    const std::uint32_t code =
        std::isnan(scale) ? 0 : form.element.encode(values[i] / scale, saturate || form.is_block());
    if (form.bits == 4 && i % 2 == 1) {
      out.back() |= static_cast<std::byte>(code << 4);
    } else {
      out.push_back(static_cast<std::byte>(code));
      if (form.bits == 16) out.push_back(static_cast<std::byte>(code >> 8));
    }
  }
  return out;
}

std::vector<float> reference_decode(const subject& form, const bytes& in) {
  std::vector<float> out;
  double scale = 1;
  for (auto next = in.begin(); next != in.end();) {
    const auto read = [&] { return std::to_integer<std::uint32_t>(*next++); };
    const auto put = [&](std::uint32_t code) {
      const double value = form.element.decode(code) * scale;
      out.push_back(static_cast<float>(std::abs(value) > largest_float ? value * HUGE_VAL : value));
    };
    if (form.is_block() && out.size() % 32 == 0) {
      const auto field = static_cast<int>(read());
      scale = field == 255 ? std::nan("") : std::ldexp(1, field - 127);
    }
    const std::uint32_t code = read();
    if (form.bits == 4) {
      put(code % 16);
      put(code / 16);
    } else {
      put(form.bits == 16 ? code + 256 * read() : code);
    }
  }
  return out;
}

/// Every value of the format, every tie and their neighbours, then random bit patterns, then blocks
/// of like magnitudes at every scale.
std::vector<float> hard_values(const subject& form) {
  std::vector<float> values;
  const auto magnitudes = form.element.magnitudes();
  for (std::size_t i = 0; i + 1 < magnitudes.size(); ++i) {
    for (const double exact : {magnitudes[i], (magnitudes[i] + magnitudes[i + 1]) / 2}) {
      const auto value = static_cast<float>(i % 3 == 0 ? -exact : exact);
      values.insert(values.end(),
                    {value, std::nextafter(value, -infinity), std::nextafter(value, infinity)});
      // It holds a block's scale at one.
      if (form.is_block()) values.push_back(static_cast<float>(form.element.largest()));
    }
  }
  for (const float special : {infinity, -infinity, nan, -nan, largest_float, -0.0F, 0x1p-149F,
                              std::bit_cast<float>(0x7f80'0001), std::bit_cast<float>(~0U)}) {
    values.insert(values.end(), 64, 0.0F);
    values.push_back(special);
  }
  std::mt19937 random(1);
  for (int i = 0; i < 20'000; ++i)
    values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(random())));
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (int i = 0; i < 280 * 64; ++i) values.push_back(std::ldexp(uniform(random), i / 64 - 151));
  values.resize(values.size() / 32 * 32 + (form.is_block() ? 0 : 31));
  return values;
}

bytes random_bytes(std::size_t size, std::mt19937& random) {
  bytes out(size);
  for (std::byte& each : out) each = static_cast<std::byte>(random());
  return out;
}

/// Returns the size if there is none. It keeps a failure's message short.
template <class T, class Same = std::equal_to<>>
std::size_t first_difference(const std::vector<T>& left, const std::vector<T>& right,
                             Same same = {}) {
  return static_cast<std::size_t>(std::ranges::mismatch(left, right, same).in1 - left.begin());
}

TEST_CASE("each target has kernels of its own") {
  std::set<const codec*> seen;
  on_each_target([&] { CHECK(seen.insert(&codec_of(format::float16)).second); });
}

TEST_CASE("encoding rounds to nearest even") {
  for (const subject& form : subjects()) {
    const std::vector<float> values = hard_values(form);
    for (const bool saturate : {false, true}) {
      CAPTURE(form.name, saturate);
      const bytes expected = reference_encode(form, values, saturate);
      on_each_target([&] {
        const codec& kernels = codec_of(form.type);
        bytes found(expected.size());
        kernels.encode(values.data(), found.data(), values.size() / kernels.values_per_item,
                       saturate);
        CHECK(first_difference(found, expected) == expected.size());
      });
    }
  }
}

/// Every code, and in a block format under every scale.
bytes every_code(const subject& form) {
  bytes codes;
  for (std::size_t i = 0; i < 65536; ++i) {
    if (form.is_block() && i % (4 * form.bits) == 0)
      codes.push_back(static_cast<std::byte>(i >> 8));
    codes.push_back(static_cast<std::byte>(i));
    if (form.bits == 16) codes.push_back(static_cast<std::byte>(i >> 8));
  }
  return codes;
}

TEST_CASE("decoding is exact, and gives the same NaN on every target") {
  for (const subject& form : subjects()) {
    CAPTURE(form.name);
    const bytes codes = every_code(form);
    const std::vector<float> expected = reference_decode(form, codes);
    std::vector<float> earlier;
    on_each_target([&] {
      const codec& kernels = codec_of(form.type);
      std::vector<float> found(expected.size());
      kernels.decode(codes.data(), found.data(), codes.size() / kernels.item_bytes);
      CHECK(first_difference(found, expected, same_or_both_nan) == expected.size());
      if (!earlier.empty())
        CHECK(first_difference(found, earlier, same_bits<float>) == found.size());
      earlier = found;
    });
  }
}

/// Bytes at a chosen distance from the start of a cache line, with guards on both sides.
class placed {
 public:
  placed(const bytes& contents, std::size_t offset)
      : room_(contents.size() + 256, guard),
        start_(64 + -reinterpret_cast<std::uintptr_t>(room_.data()) % 64 + offset) {
    std::ranges::copy(contents, data());
  }

  std::byte* data() { return room_.data() + start_; }

  bool holds_only(const bytes& contents) const {
    bytes expected(room_.size(), guard);
    std::ranges::copy(contents, expected.data() + start_);
    return room_ == expected;
  }

 private:
  static constexpr std::byte guard{0xa5};
  bytes room_;
  std::size_t start_;
};

void check_random_pair(const subject& form, std::mt19937& random) {
  const auto flip = [&] { return random() % 2 == 0; };
  const std::size_t items = random() % (flip() ? 70 : form.is_block() ? 200 : 5000);
  const bytes left = random_bytes(items * codec_of(form.type).item_bytes, random);
  // Changing a few bits gives sums that cancel, tie and overflow.
  bytes right = random_bytes(left.size(), random);
  if (flip()) {
    for (std::size_t i = 0; i < left.size(); ++i) right[i] = left[i] ^ (right[i] & std::byte{0x83});
  }
  const float divisor = flip() ? 1 : 2;
  const bool saturate = flip();
  const bool streaming = flip();
  const bool has_second = flip();
  const bool in_place = flip();
  const std::size_t alignment = form.bits == 16 ? 2 : 1;
  const std::size_t first_offset = random() % 64 / alignment * alignment;
  const std::size_t second_offset = flip() ? first_offset : random() % 64 / alignment * alignment;
  CAPTURE(items, divisor, saturate, streaming, has_second, in_place, first_offset, second_offset);

  std::vector<float> sums = reference_decode(form, left);
  const std::vector<float> addends = reference_decode(form, right);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = (sums[i] + addends[i]) / divisor;
  const bytes expected = reference_encode(form, sums, saturate);

  on_each_target([&] {
    placed first(left, first_offset);
    placed second(right, second_offset);
    codec_of(form.type).add_pair({.left = in_place ? first.data() : left.data(),
                                  .right = in_place ? second.data() : right.data(),
                                  .out = first.data(),
                                  .second_out = has_second ? second.data() : nullptr,
                                  .items = items,
                                  .divisor = divisor,
                                  .saturate = saturate,
                                  .streaming = streaming});
    REQUIRE(first.holds_only(expected));
    REQUIRE(second.holds_only(has_second ? expected : right));
  });
}

TEST_CASE("a pair's sum is decoding, adding and encoding, at any length and alignment") {
  std::mt19937 random(2);
  for (const subject& form : subjects()) {
    for (int round = 0; round < 200; ++round) {
      CAPTURE(form.name, round);
      check_random_pair(form, random);
    }
  }
}

TEST_CASE("a ragged last block is padded with zeros") {
  std::vector<float> values(35, 1.0F);
  values[34] = -96;
  std::array<mxfp4, encoded_size<mxfp4>(35)> blocks;
  encode(values, blocks);
  CHECK(blocks[0][31] == 1);
  CHECK(blocks[1].scale == 127 + 4);
  CHECK(blocks[1][2] == -96);
  CHECK(blocks[1][3] == 0);

  std::vector<float> back(36, 7.0F);
  decode(std::span<const mxfp4>(blocks), std::span(back).first(35));
  CHECK(back[34] == -96);
  CHECK(back[35] == 7);
}

TEST_CASE("buffers of the wrong size, or that overlap, are refused") {
  std::vector<float> values(33, 1.0F);
  std::vector<mxfp8> block(1);
  std::vector<float16> halves(34);
  CHECK_THROWS_WITH(encode(values, block), says("33 floats take 2 blocks of 32"));
  CHECK_THROWS_WITH(decode(halves, values), says("take 33 items, but the narrow buffer has 34"));
  CHECK_THROWS_WITH(encode(values, std::span(reinterpret_cast<float16*>(&values[16]), 33)),
                    says("overlap"));
  error_feedback feedback(32);
  CHECK_THROWS_WITH(feedback.encode(values, block), says("of 32 values, but this one has 33"));
  CHECK_THROWS_AS(feedback.encode(std::span(values).first(32), halves), error);

  CHECK(values == std::vector<float>(33, 1.0F));
  CHECK(block[0].scale == 0);
  CHECK(feedback.residual()[0] == 0);
  CHECK_NOTHROW(encode({}, std::span<mxfp8>()));
  CHECK_NOTHROW(decode(std::span<mxfp8>(), {}));
}

TEMPLATE_TEST_CASE("error feedback loses nothing", "", bfloat16, float8_e5m2, mxfp4) {
  // Multiples of 2^-12, so that the test's own sums are exact.
  constexpr std::size_t size = 1100;
  std::mt19937 random(3);
  error_feedback feedback(size);
  std::vector<TestType> wire(encoded_size<TestType>(size));
  std::vector<float> gradient(size);
  std::vector<float> received(size);
  std::vector<float> owed(size);
  for (int step = 0; step < 50; ++step) {
    for (float& each : gradient) each = static_cast<float>(random() % 8192) / 4096 - 1;
    feedback.encode(gradient, wire);
    decode(wire, received);
    for (std::size_t i = 0; i < size; ++i) owed[i] += gradient[i] - received[i];
    REQUIRE(std::ranges::equal(owed, feedback.residual()));
  }
  CHECK(std::ranges::max(owed) > 0);
  CHECK(std::ranges::max(owed) < 0.5);
}

TEST_CASE("error feedback keeps what saturation cuts off, and drops what is not finite") {
  error_feedback feedback(4);
  std::array<float8_e4m3, 4> wire;
  const std::array<float, 4> gradient{nan, infinity, 1000, 17};

  feedback.encode(gradient, wire, overflow::saturate);
  CHECK(std::isnan(static_cast<float>(wire[0])));
  CHECK(wire[1] == 448);
  CHECK(std::ranges::equal(feedback.residual(), std::array{0.0F, 0.0F, 552.0F, 1.0F}));

  feedback.encode(gradient, wire);
  CHECK(std::isnan(static_cast<float>(wire[2])));
  CHECK(wire[3] == 18);
  CHECK(std::ranges::equal(feedback.residual(), std::array<float, 4>{}));
}

}  // namespace
}  // namespace lockstep::test
