#include "tokens.hpp"

#include <array>
#include <charconv>

#include "../../fields.hpp"
#include "../../limits.hpp"

namespace lockstep::graph::readers {
namespace {

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == '\x1a'; }

/// The character that "&name;" stands for, or 0.
char32_t entity_code(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, char32_t>, 5> named = {
      {{"quot", '"'}, {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"apos", '\''}}};
  for (const auto& [known, code] : named) {
    if (name == known) return code;
  }
  if (!name.starts_with('#')) return 0;
  const bool hex = name.starts_with("#x");
  const char* const end = name.data() + name.size();
  std::uint32_t code = 0;
  const char* const stop = std::from_chars(&name[0] + (hex ? 2 : 1), end, code, hex ? 16 : 10).ptr;
  return stop == end && code <= 0x10ffff ? code : 0;
}

std::string without_entities(std::string_view text) {
  constexpr std::size_t longest_entity = 12;
  std::string plain;
  while (true) {
    plain += take_while(text, [](char c) { return c != '&'; });
    if (text.empty()) return plain;
    const std::size_t end = text.substr(0, longest_entity).find(';');
    const char32_t code = end == std::string_view::npos ? 0 : entity_code(text.substr(1, end - 1));
    append_utf8(plain, code != 0 ? code : '&');
    text.remove_prefix(code != 0 ? end + 1 : 1);
  }
}

}  // namespace

gml_tokens::gml_tokens(byte_stream& text, attributed_graph& graph) : stream_(text), graph_(graph) {
  if (text.peek(byte_order_mark.size()) == byte_order_mark) text.skip(byte_order_mark.size());
}

bool gml_tokens::has_more() {
  if (unread_.empty()) {
    unread_ = {buffer_.data(), stream_.read(buffer_)};
    graph_.note_text(unread_.size(), line_);
  }
  return !unread_.empty();
}

template <class Test>
void gml_tokens::advance_while(Test test, bool keep) {
  while (has_more()) {
    const std::string_view taken = take_while(unread_, test);
    for (const char c : taken) {
      line_ += c == '\r' || (c == '\n' && previous_ != '\r') ? 1U : 0U;
      previous_ = c;
    }
    if (keep && text_.append(taken).size() > limits::line) {
      throw load_error("this word or string is longer than the limit of " +
                           limits::spelled(limits::line) + "; a quote may be missing",
                       token_line_);
    }
    if (!unread_.empty()) break;
  }
  previous_ = 0;
}

gml_tokens::kind gml_tokens::next() {
  text_.clear();
  while (true) {
    advance_while([](char c) { return is_space(c); }, false);
    if (unread_.empty()) return kind::end;
    if (unread_.front() != '#') break;
    advance_while([](char c) { return c != '\n' && c != '\r'; }, false);
  }
  token_line_ = line_;
  const char first = unread_.front();
  const auto is_mark = [](char c) { return c == '[' || c == ']' || c == '"'; };
  if (!is_mark(first)) {
    advance_while([&](char c) { return !is_space(c) && !is_mark(c); }, true);
    return kind::word;
  }
  unread_.remove_prefix(1);
  if (first != '"') return first == '[' ? kind::open : kind::close;

  advance_while([](char c) { return c != '"'; }, true);
  if (unread_.empty()) throw cut_short("this string has no closing quote", token_line_);
  unread_.remove_prefix(1);
  if (text_.find('&') != std::string::npos) text_ = without_entities(text_);
  return kind::string;
}

}  // namespace lockstep::graph::readers
