#include <array>
#include <cmath>
#include <vector>

#include <lockstep/lockstep.hpp>

#include "expect.hpp"

namespace user {
namespace {

template <class Narrow>
std::vector<Narrow> round_trip() {
  const std::array values{1.F, -2.F};
  std::vector<Narrow> items(lockstep::encoded_size<Narrow>(values.size()));
  std::array<float, 2> back{};
  lockstep::encode(values, items, lockstep::overflow::saturate);
  lockstep::decode(items, back);
  expect(back == values && items.size() * Narrow::values_per_item >= 2);
  return items;
}

}  // namespace

void use_numbers() {
  expect(round_trip<lockstep::float16>()[0].bits() == 0x3c00);
  expect(round_trip<lockstep::bfloat16>()[0] == lockstep::bfloat16::from_bits(0x3f80));
  expect(round_trip<lockstep::float8_e4m3>()[1] == -2.F);
  expect(round_trip<lockstep::float8_e5m2>()[1] == -2.F);
  const lockstep::mxfp8 eights = round_trip<lockstep::mxfp8>()[0];
  const lockstep::mxfp4 fours = round_trip<lockstep::mxfp4>()[0];
  expect(eights[1] == -2 && eights.scale < 127 && eights.elements[2] == 0);
  expect(fours[1] == -2 && fours.scale < 127 && fours.elements[1] == 0);
  expect(std::isinf(static_cast<float>(lockstep::float16(1e9F, lockstep::overflow::non_finite))));

  lockstep::error_feedback feedback(1);
  std::array<lockstep::bfloat16, 1> sent{};
  feedback.encode(std::array{257.F}, sent, lockstep::overflow::saturate);
  expect(sent[0] + feedback.residual()[0] == 257);

  lockstep::exact_accumulator<double> total;
  total.add(1e300);
  total.add(std::array{1.0, -1e300});
  total += total + total;
  expect(total.value() == 3 && lockstep::exact_accumulator<float>().value() == 0);
}

}  // namespace user
