#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include <zlib.h>

#include <lockstep/graph/load.hpp>

#include "support/scratch_folder.hpp"

namespace lockstep::test {

inline std::string gzipped(std::string text) {
  z_stream zlib = {};
  deflateInit2(&zlib, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&zlib, text.size()), '\0');
  zlib.next_in = reinterpret_cast<Bytef*>(text.data());
  zlib.avail_in = static_cast<uInt>(text.size());
  zlib.next_out = reinterpret_cast<Bytef*>(packed.data());
  zlib.avail_out = static_cast<uInt>(packed.size());
  deflate(&zlib, Z_FINISH);
  packed.resize(zlib.total_out);
  deflateEnd(&zlib);
  return packed;
}

/// The edges in order, as "a>b b>c" or, undirected, "a-b b-c" or, weighted, "a>b:0.5".
inline std::string spelled(const graph::csr_graph& g) {
  std::string text;
  for (graph::vertex v = 0; v < g.vertex_count(); ++v) {
    for (const std::size_t arc : g.out().arcs(v)) {
      const graph::vertex w = g.out().targets()[arc];
      if (!g.directed() && w < v) continue;
      text += (text.empty() ? "" : " ") + g.name(v) + (g.directed() ? ">" : "-") + g.name(w);
      if (!g.weighted()) continue;
      std::array<char, 32> digits = {':'};
      text.append(digits.data(),
                  std::to_chars(&digits[1], &digits.back(), g.out().weights()[arc]).ptr);
    }
  }
  return text;
}

/// What came of loading some text: edges and warnings, or a refusal.
struct reading {
  std::string edges;
  std::size_t vertices = 0;
  std::uint64_t merged = 0;
  std::string labels;  ///< "name=label;" for each
  graph::file_facts facts = {};
  std::string warnings;
  std::string refusal;
  std::uint64_t bad_line = 0;
};

inline reading read_path(runtime& rt, const std::filesystem::path& file,
                         graph::load_options options = {}) {
  reading result;
  options.on_warning = [&](const std::string& message) { result.warnings += message + "\n"; };
  options.on_read = [&](const graph::file_facts& facts) { result.facts = facts; };
  try {
    const graph::csr_graph g = graph::load(rt, file, options);
    result.edges = spelled(g);
    result.vertices = g.vertex_count();
    result.merged = g.merged_duplicates();
    for (graph::vertex v = 0; v < g.vertex_count(); ++v) {
      if (!g.label(v).empty())
        result.labels.append(g.name(v)).append("=").append(g.label(v)).append(";");
    }
  } catch (const load_error& refusal) {
    result.refusal = refusal.what();
    result.bad_line = refusal.line();
  }
  return result;
}

inline reading read_text(runtime& rt, std::string_view text, graph::load_options options = {}) {
  const scratch_folder folder;
  return read_path(rt, folder.write("edges.txt", text), std::move(options));
}

}  // namespace lockstep::test
