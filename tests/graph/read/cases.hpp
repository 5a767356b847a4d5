// Tables of small files, with what should come of each.
#pragma once

#include <string>
#include <vector>

#include "../graph_files.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

struct good_file {
  std::string text;
  std::string edges;
  std::string warning = {};
};

struct bad_file {
  std::string text;
  std::uint64_t line;
  std::string cause;
};

inline void check_reads(const std::vector<good_file>& files,
                        const graph::load_options& options = {}) {
  runtime rt({.workers = 2});
  for (const auto& [text, edges, warning] : files) {
    for (const std::string& content : {text, gzipped(text)}) {
      const reading result = read_text(rt, content, options);
      CAPTURE(text, result.refusal, result.warnings);
      CHECK(result.edges == edges);
      CHECK(result.warnings.empty() == warning.empty());
      CHECK_THAT(result.warnings, says(warning));
    }
  }
}

inline void check_refuses(const std::vector<bad_file>& files,
                          const graph::load_options& options = {}) {
  runtime rt({.workers = 2});
  for (const auto& [text, line, cause] : files) {
    const reading result = read_text(rt, text, options);
    CAPTURE(text.substr(0, 200), result.edges);
    CHECK(result.bad_line == line);
    CHECK_THAT(result.refusal, says(line > 0 ? "edges.txt, line " : "edges.txt: ") && says(cause));
  }
}

inline std::string matrix(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix coordinate " + kind + "\n" + body;
}

inline std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

inline graph::load_options with_weights(graph::load_options options = {}) {
  options.weights = graph::weighting::if_present;
  return options;
}

inline graph::load_options needing_weights(graph::load_options options = {}) {
  options.weights = graph::weighting::required;
  return options;
}

/// Checks that an ASCII file reads the same as other systems and editors would save it.
inline void check_every_way_of_saving(const std::string& text, graph::format format,
                                      const std::string& edges) {
  const auto with_endings = [&](std::string_view ending) {
    std::string saved;
    for (const char c : text) saved += c == '\n' ? ending : std::string_view(&c, 1);
    return saved;
  };
  std::string utf16 = "\xff\xfe";
  for (const char c : with_endings("\r\n")) utf16 += {c, '\0'};

  runtime rt({.workers = 2});
  for (const std::string& saved :
       {text, with_endings("\r\n"), with_endings("\r"), with_endings(" \n"), "\ufeff" + text,
        "\n" + text + "\n", text.substr(0, text.size() - 1), utf16, gzipped(utf16)}) {
    const reading result = read_text(rt, saved, with_weights());
    CAPTURE(saved, result.refusal, result.warnings);
    CHECK(result.edges == edges);
    CHECK(result.facts.format == format);
    CHECK(result.warnings.empty());
  }
}

}  // namespace lockstep::test
