#pragma once

// Reporting one value for each vertex of a graph.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>

#include "output_file.hpp"

namespace lockstep::cli {

/// Appends the fewest digits that read back as exactly `value`.
template <class Value>
void append_digits(std::string& text, Value value) {
  std::array<char, 32> digits;
  const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  text.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

/// The `count` vertices with the highest values, best first. A tie goes to the earlier vertex.
template <class Value>
std::vector<graph::vertex> highest(const numa_array<Value>& values, std::size_t count) {
  std::vector<graph::vertex> best(values.size());
  std::iota(best.begin(), best.end(), graph::vertex{0});
  count = std::min(count, best.size());
  std::partial_sort(best.data(), best.data() + count, best.data() + best.size(),
                    [&](graph::vertex a, graph::vertex b) {
                      return values[a] != values[b] ? values[a] > values[b] : a < b;
                    });
  best.resize(count);
  return best;
}

/// Writes "name, tab, value" for every vertex in order. The lines are formatted in parallel.
template <class Value>
void write_values(runtime& rt, const graph::csr_graph& graph, const numa_array<Value>& values,
                  output_file& file) {
  constexpr std::size_t chunk_lines = 4096;
  std::vector<std::string> chunks(64);
  for (std::size_t first = 0; first < values.size(); first += chunks.size() * chunk_lines) {
    const auto format = [&](range lines) {
      // Taken out of the vector, whose neighbouring strings share cache lines.
      std::string text = std::move(chunks[lines.start() / chunk_lines]);
      for (std::size_t line : lines) {
        text += graph.name(static_cast<graph::vertex>(first + line));
        text += '\t';
        append_digits(text, values[first + line]);
        text += '\n';
      }
      chunks[lines.start() / chunk_lines] = std::move(text);
    };
    rt.for_each(std::min(values.size() - first, chunks.size() * chunk_lines), format,
                {.grain = chunk_lines});
    for (std::string& text : chunks) {
      file.write(text);
      text.clear();
    }
  }
  file.commit();
}

}  // namespace lockstep::cli
