// The learning curve in Braille characters, each of which is a grid of two dots by four.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "learning_curve.hpp"
#include "terminal.hpp"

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

std::string as_text(const learning_curve& curve) {
  const auto points = curve.smoothed();
  if (points.empty()) return "";
  const axis returns = axis::of_returns(points, 8);

  dot_canvas canvas;
  const learning_curve::point* from = &points.front();
  for (const learning_curve::point& to : points) {
    canvas.line(from->steps / curve.steps(), returns.share(from->mean_return),
                to.steps / curve.steps(), returns.share(to.mean_return));
    from = &to;
  }

  std::string text = fmt::format("{:8}Mean return of training episodes\n", "");
  for (std::size_t row = 0; row < dot_canvas::rows; ++row) {
    if (row == 0 || row == dot_canvas::rows - 1) {
      text += fmt::format("{:>7.6g} ┤", returns.tick(row == 0 ? returns.intervals : 0));
    } else {
      text += fmt::format("{:7} │", "");
    }
    text += canvas.row(row) + "\n";
  }
  return text + fmt::format("{0:7} └{0:─<{1}}\n{0:7} 0{2:>{1}}\n", "", dot_canvas::columns,
                            abbreviated(curve.steps()) + " steps");
}

}  // namespace lockstep::cli
