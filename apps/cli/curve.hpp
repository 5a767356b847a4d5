#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lockstep::cli {

/// A range that holds some values, and begins and ends on round ticks.
struct axis {
  /// With about so many intervals.
  axis(double least, double most, int wanted);

  double tick(int index) const { return (first + index) * step; }
  /// From 0 at the first tick to 1 at the last.
  double share(double value) const { return (value / step - first) / intervals; }

  double step;
  double first;  ///< In steps.
  int intervals;
};

struct curve_point {
  double along = 0;  ///< From 0 to 1.
  double value = 0;  ///< Finite.
};

/// A few lines for a terminal, or none without points. `extent` labels the right-hand end.
std::string terminal_curve(std::string_view title, std::span<const curve_point> points,
                           std::string_view extent);

}  // namespace lockstep::cli
