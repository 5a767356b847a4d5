#include <algorithm>

#include <fmt/core.h>

#include "learning_curve.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

/// The plot's edges, in a picture of 800 by 450.
constexpr double plot_left = 84;
constexpr double plot_right = 764;
constexpr double plot_top = 92;
constexpr double plot_bottom = 386;

constexpr const char* svg_opening =
    R"(<svg xmlns="http://www.w3.org/2000/svg" width="800" height="450" viewBox="0 0 800 450"
     font-family="system-ui, Helvetica, Arial, sans-serif" font-size="13" fill="#57606a">
<rect width="800" height="450" fill="#fff"/>
)";
constexpr const char* raw_stroke = R"(stroke="#a9c9f0" stroke-width="1.25")";
constexpr const char* smooth_stroke = R"(stroke="#0b5cc4" stroke-width="2.5")";

/// As XML text. Of a long one, such as a path, the end is kept.
std::string xml_text(std::string_view words, std::size_t most_bytes) {
  std::string text = printable(words);
  if (text.size() > most_bytes) {
    std::size_t cut = text.size() - most_bytes;
    while ((text[cut] & 0xc0) == 0x80) ++cut;  // to the start of a character
    text.replace(0, cut, "…");
  }
  std::string escaped;
  for (const char c : text) {
    escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  }
  return escaped;
}

std::string svg_label(double x, double y, std::string_view anchor, std::string_view text,
                      std::string_view attributes = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)"
                     "\n",
                     x, y, anchor, attributes, text);
}

std::string svg_path(std::string_view data, std::string_view stroke) {
  return fmt::format(
      R"(<path d="{}" fill="none" {} stroke-linejoin="round" stroke-linecap="round"/>)"
      "\n",
      data, stroke);
}

struct svg_plot {
  double last_step;
  axis returns;

  double x(double step) const { return plot_left + step / last_step * (plot_right - plot_left); }
  double y(double value) const {
    return plot_bottom - returns.share(value) * (plot_bottom - plot_top);
  }

  std::string axes() const {
    std::string svg;
    for (int i = 0; i <= returns.intervals; ++i) {
      const double level = y(returns.tick(i));
      svg += svg_path(fmt::format("M{} {:.1f}H{}", plot_left, level, plot_right),
                      i == 0 ? R"(stroke="#8c959f")" : R"(stroke="#e6e9ed")");
      svg += svg_label(plot_left - 10, level + 4, "end", fmt::format("{:.6g}", returns.tick(i)));
    }
    const axis steps(0, last_step, 6);
    for (int i = 0; steps.tick(i) <= last_step; ++i) {
      const double place = x(steps.tick(i));
      svg += svg_path(fmt::format("M{:.1f} {}v5", place, plot_bottom), R"(stroke="#8c959f")");
      svg += svg_label(place, plot_bottom + 21, "middle", abbreviated(steps.tick(i)));
    }
    return svg +
           svg_label((plot_left + plot_right) / 2, plot_bottom + 46, "middle",
                     "Environment steps") +
           svg_label(-(plot_top + plot_bottom) / 2, 24, "middle",
                     "Mean return of training episodes", R"x( transform="rotate(-90)")x");
  }

  /// A lone point is a line of no length, which its round cap shows.
  std::string trace(const std::vector<learning_curve::point>& points,
                    std::string_view stroke) const {
    std::string data;
    for (const learning_curve::point& each : points) {
      const std::string place = fmt::format("{:.1f} {:.1f}", x(each.steps), y(each.mean_return));
      if (data.empty()) data = "M" + place;
      data += "L" + place;
    }
    return svg_path(data, stroke);
  }
};

std::string svg_key(double x, std::string_view stroke, std::string_view meaning) {
  return svg_path(fmt::format("M{} 60h18", x), stroke) + svg_label(x + 25, 64, "start", meaning);
}

}  // namespace

std::string as_svg(const learning_curve& curve, std::string_view title, std::string_view subtitle) {
  const svg_plot plot{.last_step = std::max(curve.steps(), 6.0),
                      .returns = axis_of_returns(curve.points(), 5)};
  const std::string heading = xml_text(title, 40);
  std::string svg = fmt::format("{}<title>{}</title>\n", svg_opening, heading);
  svg += svg_label(plot_left, 40, "start", heading,
                   R"( font-size="21" font-weight="600" fill="#1f2328")");
  svg += svg_label(plot_left, 64, "start", xml_text(subtitle, 80));
  svg += plot.axes();
  if (curve.points().empty()) {
    svg += svg_label((plot_left + plot_right) / 2, (plot_top + plot_bottom) / 2, "middle",
                     "No episode ended");
  } else {
    svg += plot.trace(curve.points(), raw_stroke) + plot.trace(curve.smoothed(), smooth_stroke);
    svg += svg_key(plot_right - 164, raw_stroke, "raw");
    svg += svg_key(plot_right - 92, smooth_stroke, "smoothed");
  }
  return svg + "</svg>\n";
}

}  // namespace lockstep::cli
