#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include <lockstep/narrow.hpp>

#include "arrays.hpp"
#include "input/text/words.hpp"

namespace lockstep::train::readers {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Calls `take` with runs of whole, little-endian items. Memory is filled only as they come, so a
/// header that promises too much costs nothing.
template <class Take>
void for_each_run(const array_header& header, byte_stream& stream, Take take) {
  const std::size_t total = header.rows() * header.width();
  const std::size_t run_items = std::min(total, (std::size_t{1} << 16) / header.item_bytes);
  const std::size_t unit = header.kind == 'U' ? 4 : header.kind == 'S' ? 1 : header.item_bytes;
  std::vector<char> buffer(run_items * header.item_bytes);
  for (std::size_t done = 0; done < total; done += run_items) {
    const auto run = std::span(buffer).first(std::min(run_items, total - done) * header.item_bytes);
    for (std::size_t held = 0, more = 0; held < run.size(); held += more) {
      more = stream.read(run.subspan(held));
      if (more > 0) continue;
      throw cut_short("it declares " + std::to_string(total) + " items, but ends after " +
                          std::to_string(done + held / header.item_bytes),
                      0);
    }
    for (std::size_t at = 0; header.big_endian && unit > 1 && at < run.size(); at += unit) {
      std::ranges::reverse(run.subspan(at, unit));
    }
    take(std::span<const char>(run));
  }
  // This also has gzip check its sum.
  if (stream.read(buffer) > 0) {
    throw load_error("it goes on past the " + std::to_string(total) + " items that it declares", 0);
  }
}

template <class Item, class Real>
void append_items(std::span<const char> bytes, std::vector<Real>& numbers) {
  const std::size_t start = numbers.size();
  numbers.resize(start + bytes.size() / sizeof(Item));
  Real* const out = numbers.data() + start;
  for (std::size_t i = 0; i < bytes.size() / sizeof(Item); ++i) {
    Item item;
    std::memcpy(&item, &bytes[i * sizeof(Item)], sizeof(Item));
    out[i] = static_cast<Real>(item);
  }
}

template <class Real>
auto converter_for(const array_header& header) {
  using converter = void (*)(std::span<const char>, std::vector<Real>&);
  using by_size = std::array<converter, 4>;
  constexpr by_size floats = {nullptr, append_items<float16, Real>, append_items<float, Real>,
                              append_items<double, Real>};
  constexpr by_size integers = {append_items<std::int8_t, Real>, append_items<std::int16_t, Real>,
                                append_items<std::int32_t, Real>, append_items<std::int64_t, Real>};
  constexpr by_size naturals = {append_items<std::uint8_t, Real>, append_items<std::uint16_t, Real>,
                                append_items<std::uint32_t, Real>,
                                append_items<std::uint64_t, Real>};
  const by_size choices = header.kind == 'f' ? floats : header.kind == 'i' ? integers : naturals;
  return choices.at(static_cast<std::size_t>(std::countr_zero(header.item_bytes)));
}

/// From the first index varying fastest to the last.
template <class Item>
std::vector<Item> in_row_order(const array_header& header, std::vector<Item> items) {
  if (!header.fortran_order) return items;
  const std::vector<std::uint64_t>& shape = header.shape;
  std::vector<Item> ordered(items.size());
  for (std::size_t column = 0; column < header.width(); ++column) {
    std::size_t place = 0;
    for (std::size_t axis = 1, rest = column; axis < shape.size(); rest /= shape[axis++]) {
      place = place * shape[axis] + rest % shape[axis];
    }
    for (std::size_t at = 0, width = header.width(); at < header.rows(); ++at) {
      ordered[at * width + place] = std::move(items[column * header.rows() + at]);
    }
  }
  return ordered;
}

}  // namespace

template <class Real>
std::vector<Real> read_numbers(const array_header& header, byte_stream& stream) {
  if (header.holds_text()) throw load_error("it holds text, and features must be numbers", 0);
  const auto convert = converter_for<Real>(header);
  std::vector<Real> numbers;
  numbers.reserve(header.rows() * header.width());
  for_each_run(header, stream, [&](std::span<const char> run) { convert(run, numbers); });
  numbers = in_row_order(header, std::move(numbers));
  if (header.kind != 'f') return numbers;

  const auto bad = std::ranges::find_if(numbers, [](Real x) { return !std::isfinite(x); });
  if (bad == numbers.end()) return numbers;
  const auto at = static_cast<std::size_t>(bad - numbers.begin());
  throw load_error(
      cell_place(at / header.width(), std::to_string(at % header.width() + 1)) +
          (std::isnan(*bad) ? "it is NaN" : "it is infinite, or too large for a float") +
          "; fill it in (these count from 1)",
      0);
}

template std::vector<float> read_numbers(const array_header&, byte_stream&);
template std::vector<double> read_numbers(const array_header&, byte_stream&);

std::vector<std::string> read_words(const array_header& header, byte_stream& stream) {
  const std::size_t unit = header.kind == 'U' ? 4 : 1;
  std::vector<std::string> words;
  for_each_run(header, stream, [&](std::span<const char> run) {
    for (; !run.empty(); run = run.subspan(header.item_bytes)) {
      std::string word;
      for (std::size_t at = 0; at < header.item_bytes; at += unit) {
        char32_t code = 0;
        std::memcpy(&code, &run[at], unit);
        unit == 1 ? word.push_back(run[at]) : append_utf8(word, code > 0x10ffff ? 0xfffd : code);
      }
      words.push_back(as_utf8(on_one_line(word)));  // which drops the padding of zeros
    }
  });
  return in_row_order(header, std::move(words));
}

}  // namespace lockstep::train::readers
