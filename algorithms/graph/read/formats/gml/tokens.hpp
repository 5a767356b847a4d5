#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../../collect/attributed_graph.hpp"

namespace lockstep::graph::readers {

/// Cuts GML into brackets, strings and words. Line breaks mean nothing in it, so a whole file may
/// be one line.
class gml_tokens {
 public:
  enum class kind { open, close, string, word, end };

  /// `graph` is told how much text goes by.
  gml_tokens(byte_stream& text, attributed_graph& graph);

  kind next();
  /// Of the latest string or word, with entities such as &quot; replaced.
  const std::string& text() const { return text_; }
  /// Where the latest token starts.
  std::uint64_t line() const { return token_line_; }

 private:
  bool has_more();
  /// Passes over characters while `test` holds, adding them to the text if they are to be kept.
  template <class Test>
  void advance_while(Test test, bool keep);

  byte_stream& stream_;
  attributed_graph& graph_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 16);
  std::string_view unread_;
  std::string text_;
  std::uint64_t line_ = 1;
  std::uint64_t token_line_ = 1;
  char previous_ = 0;
};

}  // namespace lockstep::graph::readers
