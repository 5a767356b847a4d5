// Measurements as they are shown in a terminal.
#pragma once

#include <cstddef>
#include <string>

namespace lockstep::cli {

/// Three digits: "52 ns", "1.25 µs", "310 ms", "2.5 s".
std::string short_duration(double nanoseconds);
inline std::string short_seconds(double seconds) { return short_duration(1e9 * seconds); }
/// "48 B", "2 KiB", "1.5 GiB".
std::string byte_size(double bytes);
/// "0.4%", "12%".
std::string percentage(double share);
/// A bar that fills `share` of its `columns`, in eighths of one, and blanks for the rest.
std::string bar(double share, std::size_t columns);

/// Whether standard output is a terminal that takes colours, and `NO_COLOR` is unset.
bool wants_colour();

}  // namespace lockstep::cli
