#include <array>

#include <lockstep/load_error.hpp>

#include "../text/words.hpp"
#include "byte_stream.hpp"

namespace lockstep::input {
namespace {

class utf16_stream final : public byte_stream {
 public:
  utf16_stream(std::unique_ptr<byte_stream> wide, bool big_endian)
      : wide_(std::move(wide)), high_byte_(big_endian ? 0 : 1) {}

 private:
  std::size_t produce(std::span<char> into) override {
    while (narrow_.empty()) {
      std::array<char, 1 << 14> bytes;
      const std::size_t count = wide_->read(bytes);
      if (count == 0 && undecoded_.empty()) return 0;
      if (count == 0) throw load_error("the UTF-16 text is cut short inside a character", 0);
      undecoded_.append(bytes.data(), count);
      decode();
    }
    const std::size_t count = narrow_.copy(into.data(), into.size());
    narrow_.erase(0, count);
    return count;
  }

  /// An unpaired surrogate is encoded as itself, so that distinct names stay distinct.
  void decode() {
    std::size_t at = 0;
    for (; at + 2 <= undecoded_.size(); at += 2) {
      char32_t code = unit(at);
      if ((code & 0xfc00) == 0xd800) {
        if (at + 4 > undecoded_.size()) break;
        if ((unit(at + 2) & 0xfc00) == 0xdc00) {
          at += 2;
          code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at) & 0x3ff));
        }
      }
      append_utf8(narrow_, code);
    }
    undecoded_.erase(0, at);
  }

  char32_t unit(std::size_t at) const {
    return char32_t{static_cast<unsigned char>(undecoded_[at + high_byte_])} << 8 |
           static_cast<unsigned char>(undecoded_[at + 1 - high_byte_]);
  }

  std::unique_ptr<byte_stream> wide_;
  std::size_t high_byte_;
  std::string undecoded_;
  std::string narrow_;
};

}  // namespace

std::unique_ptr<byte_stream> utf16_to_utf8(std::unique_ptr<byte_stream> wide, bool big_endian) {
  return std::make_unique<utf16_stream>(std::move(wide), big_endian);
}

}  // namespace lockstep::input
