// A curve in Braille characters, each of which is a grid of two dots by four.

#include "curve.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

namespace lockstep::cli {
namespace {

class dot_canvas {
 public:
  static constexpr std::size_t columns = 60;
  static constexpr std::size_t rows = 8;

  /// Coordinates run from 0 to 1, rightwards and upwards.
  void line(double x0, double y0, double x1, double y1) {
    const double length = std::max(std::abs(x1 - x0) * 2 * columns, std::abs(y1 - y0) * 4 * rows);
    const int strides = static_cast<int>(length) + 1;
    for (int i = 0; i <= strides; ++i) {
      const double along = static_cast<double>(i) / strides;
      dot(std::lerp(x0, x1, along), std::lerp(y0, y1, along));
    }
  }

  std::string row(std::size_t index) const {
    std::string text;
    for (const unsigned dots : cells_[index]) {
      // U+2800 plus the dots, in UTF-8.
      const std::string pattern{'\xe2', static_cast<char>(0xa0 | dots >> 6),
                                static_cast<char>(0x80 | (dots & 0x3f))};
      text += dots == 0 ? " " : pattern;
    }
    return text.substr(0, text.find_last_not_of(' ') + 1);
  }

 private:
  void dot(double x, double y) {
    constexpr unsigned bits[4][2] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    const auto across = static_cast<std::size_t>(std::lround(x * (2 * columns - 1)));
    const auto down = static_cast<std::size_t>(std::lround((1 - y) * (4 * rows - 1)));
    cells_.at(down / 4).at(across / 2) |= bits[down % 4][across % 2];
  }

  std::array<std::array<unsigned, columns>, rows> cells_{};
};

}  // namespace

axis::axis(double least, double most, int wanted) {
  // A flat curve needs some height, and more than rounding could take away.
  const double size = std::max(std::abs(least), std::abs(most));
  if (most - least <= 1e-4 * size) {
    const double margin = size > 0 ? size / 10 : 1;
    least -= margin;
    most += margin;
  }
  const double rough = (most - least) / wanted;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double digit = rough / decade;
  step = decade * (digit < 1.5 ? 1 : digit < 3.5 ? 2 : digit < 7.5 ? 5 : 10);
  first = std::floor(least / step + 1e-9);
  intervals = static_cast<int>(std::ceil(most / step - 1e-9) - first);
}

std::string terminal_curve(std::string_view title, std::span<const curve_point> points,
                           std::string_view extent) {
  if (points.empty()) return "";
  const auto [low, high] = std::ranges::minmax(points, {}, &curve_point::value);
  const axis values(low.value, high.value, 8);

  dot_canvas canvas;
  const curve_point* from = &points.front();
  for (const curve_point& to : points) {
    canvas.line(from->along, values.share(from->value), to.along, values.share(to.value));
    from = &to;
  }

  std::string text = fmt::format("{:8}{}\n", "", title);
  for (std::size_t row = 0; row < dot_canvas::rows; ++row) {
    if (row == 0 || row == dot_canvas::rows - 1) {
      text += fmt::format("{:>7.6g} ┤", values.tick(row == 0 ? values.intervals : 0));
    } else {
      text += fmt::format("{:7} │", "");
    }
    text += canvas.row(row) + "\n";
  }
  return text + fmt::format("{0:7} └{0:─<{1}}\n{0:7} 0{2:>{1}}\n", "", dot_canvas::columns, extent);
}

}  // namespace lockstep::cli
