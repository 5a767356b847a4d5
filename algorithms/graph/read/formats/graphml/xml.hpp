#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "input/bytes/source.hpp"

namespace lockstep::graph::readers {

struct xml_tag {
  /// Without the prefix of its namespace.
  std::string_view name;
  /// Names and values in turn, then null.
  const char* const* attributes;
  std::uint64_t line;

  std::optional<std::string_view> operator[](std::string_view attribute) const;
};

/// Is told of a document's parts in order, in UTF-8. It may throw.
class xml_visitor {
 public:
  virtual ~xml_visitor() = default;

  virtual void open(const xml_tag& tag) = 0;
  virtual void text(std::string_view piece) = 0;
  virtual void close() = 0;
  /// So many more bytes of the file have gone by.
  virtual void progress(std::uint64_t bytes, std::uint64_t line) = 0;
};

/// Parses with Expat. Throws `load_error` for XML that is malformed or past the limits, or that has
/// declarations of its own, since entities can grow without bound. Opens no other file.
void read_xml(source& input, xml_visitor& visitor);

}  // namespace lockstep::graph::readers
