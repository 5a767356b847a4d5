// Conversions computed by NumPy and ml_dtypes, and sums by Python's exact fractions.

#include <bit>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <lockstep/exact_accumulator.hpp>
#include <lockstep/narrow.hpp>

#include "numbers/exact_columns.hpp"
#include "numbers/reference.hpp"
#include "numbers/simd.hpp"
#include "support/each_target.hpp"
#include "support/outside_data.hpp"

namespace lockstep::test {
namespace {

using row = std::vector<std::string>;

row split(const std::string& text, char separator) {
  row fields;
  std::istringstream in(text);
  for (std::string field; std::getline(in, field, separator);) fields.push_back(field);
  return fields;
}

std::vector<row> read_rows(const std::string& name, std::size_t count) {
  std::ifstream in(outside_data() / "numbers" / (name + ".csv"));
  std::vector<row> rows;
  std::string line;
  std::getline(in, line);
  while (std::getline(in, line)) rows.push_back(split(line, ','));
  INFO(name);
  REQUIRE(rows.size() == count);
  return rows;
}

template <class T = std::uint32_t>
T hex(const std::string& field) {
  return static_cast<T>(std::stoul(field, nullptr, 16));
}

float float_of(const std::string& bits) { return std::bit_cast<float>(hex(bits)); }

/// Enough copies of a value to reach the vector code, and one over for the scalar code.
constexpr std::size_t copies = 33;

template <class T>
void check_rounding(const std::string& name) {
  const auto rows = read_rows("round_" + name, 400);
  on_each_target([&] {
    for (const row& fields : rows) {
      for (const overflow mode : {overflow::non_finite, overflow::saturate}) {
        CAPTURE(name, fields[0], mode);
        const float value = float_of(fields[0]);
        const auto code = hex<decltype(T().bits())>(fields[mode == overflow::saturate ? 3 : 1]);
        T found[copies];
        encode(std::vector(copies, value), found, mode);
        REQUIRE(same_or_both_nan(found[0], T::from_bits(code)));
        REQUIRE(found[0].bits() == found[copies - 1].bits());
        REQUIRE(found[0].bits() == T(value, mode).bits());
      }
    }
  });
}

template <class T>
void check_decoding(const std::string& name) {
  const auto rows = read_rows("decode_" + name, 256);
  on_each_target([&] {
    for (const row& fields : rows) {
      CAPTURE(name, fields[0]);
      float found[copies];
      decode(std::vector(copies, T::from_bits(hex<std::uint8_t>(fields[0]))), found);
      REQUIRE(same_or_both_nan(found[0], float_of(fields[1])));
      REQUIRE(same_bits(found[0], found[copies - 1]));
    }
  });
}

TEST_CASE("rounding agrees with NumPy and ml_dtypes") {
  check_rounding<float16>("float16");
  check_rounding<bfloat16>("bfloat16");
  check_rounding<float8_e4m3>("float8_e4m3fn");
  check_rounding<float8_e5m2>("float8_e5m2");
}

TEST_CASE("FP4 rounding agrees with ml_dtypes") {
  const auto rows = read_rows("round_float4_e2m1fn", 400);
  on_each_target([&] {
    for (const row& fields : rows) {
      if (fields[2] == "unspecified") continue;
      CAPTURE(fields[0]);
      const float value = float_of(fields[0]);
      REQUIRE(hex(fields[1]) == hex(fields[3]));
      REQUIRE(detail::minifloat_of(detail::format::mxfp4).encode(value, true) == hex(fields[1]));

      // A 6 holds the scale at one. A value of 8 or more moves it, and is checked above alone.
      if (std::abs(value) >= 8) continue;
      mxfp4 block[1];
      encode(std::vector{value, 6.0F}, block);
      REQUIRE(block[0].scale == 127);
      REQUIRE(block[0].elements[0] == 0x70 + hex(fields[1]));
    }
  });
}

void check_block(mxfp4 block, float expected) {
  float found[32];
  decode(std::span(&block, 1), found);
  REQUIRE(same_or_both_nan(found[0], expected));
  REQUIRE(same_or_both_nan(block[0], expected));
}

TEST_CASE("decoding agrees with ml_dtypes") {
  check_decoding<float8_e4m3>("float8_e4m3fn");
  check_decoding<float8_e5m2>("float8_e5m2");
  const auto elements = read_rows("decode_float4_e2m1fn", 16);
  const auto scales = read_rows("decode_float8_e8m0fnu", 256);
  on_each_target([&] {
    for (const row& fields : elements) {
      CAPTURE(fields[0]);
      check_block({127, {hex<std::uint8_t>(fields[0])}}, float_of(fields[1]));
    }
    for (const row& fields : scales) {
      CAPTURE(fields[0]);
      constexpr std::uint8_t one = 2;
      check_block({hex<std::uint8_t>(fields[0]), {one}}, float_of(fields[1]));
    }
  });
}

TEST_CASE("exact sums agree with Python's fractions") {
  const auto number = [](const std::string& text) { return std::strtod(text.c_str(), nullptr); };
  for (const row& fields : read_rows("sums_float64", 30)) {
    CAPTURE(fields[0], fields[1]);
    const double expected = number(fields[3]);
    std::vector<double> terms;
    for (const std::string& term : split(fields[6], ' ')) terms.push_back(number(term));
    REQUIRE(terms.size() == std::stoul(fields[2]));

    exact_accumulator<double> one_by_one;
    std::vector<std::vector<double>> table;
    for (const double term : terms) {
      one_by_one.add(term);
      table.emplace_back(copies, term);
    }
    CHECK(same_bits(one_by_one.value(), expected));

    std::vector<const double*> rows;
    for (const auto& each : table) rows.push_back(each.data());
    terms.resize(256);  // so that every term reaches the vector code
    on_each_target([&] {
      exact_accumulator<double> at_once;
      at_once.add(terms);
      CHECK(same_bits(at_once.value(), expected));
      double columns[copies];
      detail::exact_column_sums(rows, copies, columns);
      for (const double column : columns) REQUIRE(same_bits(column, expected));
    });
  }
}

}  // namespace
}  // namespace lockstep::test
