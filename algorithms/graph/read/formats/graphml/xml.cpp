#include "xml.hpp"

#include <exception>
#include <memory>
#include <new>
#include <vector>

#include <expat.h>
#include <iconv.h>

#include "../../fields.hpp"
#include "../../limits.hpp"
#include "../../reading.hpp"

namespace lockstep::graph::readers {
namespace {

/// Teaches Expat an encoding of one byte to a character, such as windows-1252.
int describe_encoding(void*, const char* name, XML_Encoding* encoding) {
  iconv_t converter = iconv_open("UTF-32LE", name);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return XML_STATUS_ERROR;
  for (std::size_t byte : range(0, std::size(encoding->map))) {
    auto narrow = static_cast<char>(byte);
    int code = -1;  // stays so for a byte that is no character
    char* from = &narrow;
    char* to = reinterpret_cast<char*>(&code);
    std::size_t from_size = sizeof narrow;
    std::size_t to_size = sizeof code;
    iconv(converter, &from, &from_size, &to, &to_size);
    iconv(converter, nullptr, nullptr, &to, &to_size);
    encoding->map[byte] = code;
  }
  iconv_close(converter);
  return XML_STATUS_OK;
}

class xml_session {
 public:
  xml_session(source& input, xml_visitor& visitor) : stream_(input.stream()), visitor_(visitor) {
    // Expat wants the declaration first, and believes it even of text that is UTF-8 by now.
    std::string_view start = stream_.peek(4096);
    const std::size_t peeked = start.size();
    if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
    const bool marked = start.size() < peeked;
    std::string_view blank =
        take_while(start, [](char c) { return is_blank(c) || c == '\n' || c == '\r'; });
    for (take_while(blank, is_blank); !blank.empty(); take_while(blank, is_blank)) {
      take_line(blank);
      ++skipped_lines_;
    }
    const bool is_utf8 =
        marked || input.was_utf16() ||
        lower_case(start.substr(0, start.find('>'))).find("utf-16") != std::string::npos;
    stream_.skip(peeked - start.size());

    parser_.reset(XML_ParserCreate(is_utf8 ? "UTF-8" : nullptr));
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), guarded<&xml_session::open>, guarded<&xml_session::close>);
    XML_SetCharacterDataHandler(parser_.get(), guarded<&xml_session::text>);
    XML_SetStartDoctypeDeclHandler(parser_.get(), guarded<&xml_session::doctype>);
    XML_SetUnknownEncodingHandler(parser_.get(), describe_encoding, nullptr);
  }

  void run() {
    // Expat scans an unfinished token again with each helping, so they are not small.
    std::vector<char> buffer(std::size_t{1} << 17);
    std::uint64_t fed = 0;
    std::uint64_t parsed = 0;
    for (std::size_t count = 1; count > 0;) {
      count = stream_.read(buffer);
      if (XML_Parse(parser_.get(), buffer.data(), static_cast<int>(count), count == 0) !=
          XML_STATUS_OK) {
        refuse(count == 0);
      }
      fed += count;
      if (const XML_Index at = XML_GetCurrentByteIndex(parser_.get()); at > 0)
        parsed = static_cast<std::uint64_t>(at);
      if (fed - parsed > limits::xml_token) {
        throw load_error(
            "this tag or comment is longer than the limit of " + limits::spelled(limits::xml_token),
            line());
      }
      visitor_.progress(count, line());
    }
  }

 private:
  /// An exception must not pass through Expat, so it waits until that has returned.
  template <auto Handler, class... Arguments>
  static void guarded(void* self, Arguments... arguments) {
    auto& session = *static_cast<xml_session*>(self);
    if (session.failure_) return;
    try {
      (session.*Handler)(arguments...);
    } catch (...) {
      session.failure_ = std::current_exception();
      XML_StopParser(session.parser_.get(), XML_FALSE);
    }
  }

  std::uint64_t line() const { return skipped_lines_ + XML_GetCurrentLineNumber(parser_.get()); }

  [[noreturn]] void refuse(bool at_end) const {
    if (failure_) std::rethrow_exception(failure_);
    const XML_Error code = XML_GetErrorCode(parser_.get());
    if (code == XML_ERROR_NO_MEMORY) throw std::bad_alloc();
    if (at_end && (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN)) {
      throw cut_short("it ends before its XML does", line());
    }
    throw load_error(std::string("the XML is malformed: ") + XML_ErrorString(code) +
                         (code == XML_ERROR_INVALID_TOKEN
                              ? "; write & as &amp; and < as &lt;, and save the file as UTF-8"
                              : ""),
                     line());
  }

  void open(const char* name, const char** attributes) {
    if (++depth_ > limits::nesting) {
      throw load_error("elements are nested past the limit of " + std::to_string(limits::nesting),
                       line());
    }
    const std::string_view full = name;
    visitor_.open({full.substr(full.find(':') + 1), attributes, line()});
  }

  void close(const char*) {
    --depth_;
    visitor_.close();
  }

  void text(const char* piece, int length) {
    visitor_.text({piece, static_cast<std::size_t>(length)});
  }

  void doctype(const char*, const char*, const char*, int has_declarations) {
    if (has_declarations == 0) return;
    throw load_error(
        "the DOCTYPE has declarations, which are refused because entities can grow without bound; "
        "remove it",
        line());
  }

  byte_stream& stream_;
  xml_visitor& visitor_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{nullptr, XML_ParserFree};
  std::exception_ptr failure_;
  std::uint64_t skipped_lines_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

std::optional<std::string_view> xml_tag::operator[](std::string_view attribute) const {
  for (const char* const* pair = attributes; *pair != nullptr; pair += 2) {
    if (pair[0] == attribute) return pair[1];
  }
  return std::nullopt;
}

void read_xml(source& input, xml_visitor& visitor) { xml_session(input, visitor).run(); }

}  // namespace lockstep::graph::readers
