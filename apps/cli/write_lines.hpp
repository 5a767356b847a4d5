#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <functional>
#include <string>

#include <lockstep/runtime.hpp>

#include "output_file.hpp"

namespace lockstep::cli {

/// Appends the fewest digits that read back as exactly `value`.
template <class Value>
void append_digits(std::string& text, Value value) {
  std::array<char, 32> digits;
  const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  text.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

/// Writes what `append` gives for each index, in order. The text is made in parallel.
void write_lines(runtime& rt, std::size_t count, output_file& file,
                 const std::function<void(std::string& text, range indexes)>& append);

}  // namespace lockstep::cli
