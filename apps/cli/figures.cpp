#include "figures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include <fmt/core.h>
#include <unistd.h>

#include "os/environment.hpp"

namespace lockstep::cli {

std::string short_duration(double nanoseconds) {
  double figure = std::round(nanoseconds);
  for (const char* unit : {"ns", "µs", "ms"}) {
    if (std::abs(figure) < 999.5) return fmt::format("{:.3g} {}", figure, unit);
    figure /= 1000;
  }
  return std::abs(figure) < 999.5 ? fmt::format("{:.3g} s", figure)
                                  : fmt::format("{:.0f} s", figure);
}

std::string byte_size(double bytes) {
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (bytes < 999.5) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= 1024;
  }
  return fmt::format("{:.3g} TiB", bytes);
}

std::string percentage(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share != 0 && std::abs(share) < 0.0995 ? 1 : 0);
}

std::string bar(double share, std::size_t columns) {
  constexpr std::array<std::string_view, 9> blocks = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  const double filled = share > 0 ? std::min(share, 1.0) : 0;
  auto eighths = static_cast<std::size_t>(std::lround(filled * 8 * static_cast<double>(columns)));
  std::string text;
  for (std::size_t column = 0; column < columns; ++column) {
    const std::size_t here = std::min<std::size_t>(eighths, 8);
    text += blocks[here];
    eighths -= here;
  }
  return text;
}

bool wants_colour() {
  using support::setting;
  return isatty(STDOUT_FILENO) != 0 && setting("NO_COLOR").empty() && setting("TERM") != "dumb";
}

}  // namespace lockstep::cli
