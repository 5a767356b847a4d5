#include "trace/json_writer.hpp"

#include <span>

namespace lockstep::detail::tracing {
namespace {

constexpr std::size_t bytes_per_write = 1 << 16;

// Of the character of several bytes that starts the text, or zero if it is not one. The limits on
// the second byte rule out overlong forms, surrogates and what lies beyond U+10FFFF.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  const unsigned lead = byte(0);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = 2 + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  if (text.size() < length) return 0;
  for (std::size_t at = 1; at < length; ++at) {
    if ((byte(at) & 0xC0) != 0x80) return 0;
  }
  const bool is_too_low = (lead == 0xE0 && byte(1) < 0xA0) || (lead == 0xF0 && byte(1) < 0x90);
  const bool is_too_high = (lead == 0xED && byte(1) > 0x9F) || (lead == 0xF4 && byte(1) > 0x8F);
  return is_too_low || is_too_high ? 0 : length;
}

}  // namespace

void json_writer::begin_value(std::string_view key) {
  if (needs_comma_) buffer_ += ',';
  needs_comma_ = true;
  if (!key.empty()) buffer_.append(1, '"').append(key).append("\":");
}

void json_writer::open(std::string_view key, char bracket) {
  begin_value(key);
  if (key.empty() && !closers_.empty()) buffer_ += '\n';
  buffer_ += bracket;
  closers_ += bracket == '{' ? '}' : ']';
  needs_comma_ = false;
}

void json_writer::close() {
  buffer_ += closers_.back();
  closers_.pop_back();
  needs_comma_ = true;
  if (closers_.empty()) buffer_ += '\n';
  if (buffer_.size() >= bytes_per_write) flush();
}

void json_writer::text(std::string_view key, std::string_view value) {
  constexpr std::string_view hex = "0123456789abcdef";
  begin_value(key);
  buffer_ += '"';
  for (std::size_t at = 0; at < value.size(); ++at) {
    const auto byte = static_cast<unsigned char>(value[at]);
    if (byte < 0x20 || byte == 0x7F) {
      buffer_.append("\\u00").append(1, hex[byte >> 4]).append(1, hex[byte & 15]);
    } else if (byte < 0x80) {
      if (byte == '"' || byte == '\\') buffer_ += '\\';
      buffer_ += value[at];
    } else if (const std::size_t length = character_length(value.substr(at)); length > 0) {
      buffer_ += value.substr(at, length);
      at += length - 1;
    } else {
      buffer_ += "\\ufffd";
    }
  }
  buffer_ += '"';
}

void json_writer::number(std::string_view key, std::uint64_t value) {
  begin_value(key);
  buffer_ += std::to_string(value);
}

void json_writer::thousandths(std::string_view key, std::uint64_t value) {
  number(key, value / 1000);
  buffer_.append(1, '.').append(std::to_string(1000 + value % 1000), 1);
}

void json_writer::flag(std::string_view key, bool value) {
  begin_value(key);
  buffer_ += value ? "true" : "false";
}

void json_writer::flush() {
  file_.append(std::as_bytes(std::span(buffer_)));
  buffer_.clear();
}

}  // namespace lockstep::detail::tracing
