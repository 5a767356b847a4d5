// A field in quotes may hold line breaks, and no block can tell by itself whether it starts inside
// one. So such breaks are first hidden, in one serial pass, behind control characters. Then every
// line is a whole row again.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "../bytes/byte_stream.hpp"

namespace lockstep::input {

inline constexpr char hidden_cr = '\x1e';
inline constexpr char hidden_lf = '\x1f';

inline bool is_hidden_break(char c) { return c == hidden_cr || c == hidden_lf; }

/// How many lines of the file start inside this row.
std::size_t hidden_breaks_in(std::string_view row);

std::unique_ptr<byte_stream> hide_quoted_breaks(std::unique_ptr<byte_stream> text);
bool has_quoted_breaks(std::string_view text);

}  // namespace lockstep::input
