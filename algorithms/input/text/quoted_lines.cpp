#include "quoted_lines.hpp"

#include <algorithm>
#include <string>

#include "text_blocks.hpp"
#include "words.hpp"

namespace lockstep::input {
namespace {

/// A quote opens only at the start of a field, so 5" is just text. It does not know the file's
/// separator and takes any for one; `row::split` refuses a row where that led it astray.
class quote_tracker {
 public:
  void hide_breaks(std::span<char> text) {
    const std::string_view view(text.data(), text.size());
    if (at_ != place::quotes && view.find('"') == std::string_view::npos) {
      const std::size_t passed = complete_lines(view);
      if (passed > 0) at_ = place::line_start;
      text = text.subspan(passed);
    }
    for (char& c : text) {
      if (at_ != place::quotes) {
        at_ = after(c);
      } else if (c == '"') {
        at_ = place::field_start;  // where a second quote opens it again
      } else if (c == '\n' || c == '\r') {
        c = c == '\n' ? hidden_lf : hidden_cr;
      }
    }
  }

 private:
  enum class place { line_start, slash, comment, field_start, field, quotes };

  place after(char c) const {
    if (c == '\n' || c == '\r') return place::line_start;
    if (at_ == place::comment || (at_ == place::slash && c == '/')) return place::comment;
    if (at_ == place::line_start) {
      if (is_blank(c) || byte_order_mark.find(c) != std::string_view::npos) return at_;
      if (c == '#' || c == '%') return place::comment;
      if (c == '/') return place::slash;
    }
    if (c == ',' || c == ';' || c == '\t' || c == '|') return place::field_start;
    if (at_ == place::field || at_ == place::slash) return place::field;
    return c == '"' ? place::quotes : c == ' ' ? at_ : place::field;
  }

  place at_ = place::line_start;
};

class row_stream final : public byte_stream {
 public:
  explicit row_stream(std::unique_ptr<byte_stream> text) : text_(std::move(text)) {}

 private:
  std::size_t produce(std::span<char> into) override {
    const std::size_t count = text_->read(into);
    quotes_.hide_breaks(into.first(count));
    return count;
  }

  std::unique_ptr<byte_stream> text_;
  quote_tracker quotes_;
};

}  // namespace

std::size_t hidden_breaks_in(std::string_view row) {
  std::size_t breaks = 0;
  for (std::size_t at = row.find('"'); at < row.size(); ++at) {
    breaks += row[at] == hidden_cr || (row[at] == hidden_lf && row[at - 1] != hidden_cr) ? 1U : 0U;
  }
  return breaks;
}

std::unique_ptr<byte_stream> hide_quoted_breaks(std::unique_ptr<byte_stream> text) {
  return std::make_unique<row_stream>(std::move(text));
}

bool has_quoted_breaks(std::string_view text) {
  if (text.find('"') == std::string_view::npos) return false;
  std::string hidden(text);
  quote_tracker().hide_breaks(hidden);
  return hidden != text;
}

}  // namespace lockstep::input
