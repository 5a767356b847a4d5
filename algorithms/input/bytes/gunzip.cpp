#include <algorithm>
#include <new>
#include <vector>

#include <zlib.h>

#include <lockstep/load_error.hpp>

#include "../limits.hpp"
#include "byte_stream.hpp"

namespace lockstep::input {
namespace {

class gzip_stream final : public byte_stream {
 public:
  gzip_stream(std::unique_ptr<byte_stream> packed, const input_file& origin)
      : packed_(std::move(packed)), origin_(origin) {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&zlib_, gzip_wrapper + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~gzip_stream() override { inflateEnd(&zlib_); }

 private:
  std::size_t produce(std::span<char> into) override {
    if (inflated_ > std::max(limits::inflated_freely, limits::inflation * origin_.position())) {
      throw load_error("the gzip data grows past the limit of " +
                           std::to_string(limits::inflation) +
                           " times its size; if you trust the file, unpack it first",
                       0);
    }
    const auto room = static_cast<uInt>(std::min<std::size_t>(into.size(), limits::mebibyte));
    zlib_.next_out = reinterpret_cast<Bytef*>(into.data());
    zlib_.avail_out = room;
    while (zlib_.avail_out == room) {
      if (status_ == Z_MEM_ERROR) throw std::bad_alloc();
      if (status_ == Z_BUF_ERROR) {
        throw load_error("the gzip data is truncated; download or copy the file again", 0);
      }
      if (status_ != Z_OK && status_ != Z_STREAM_END) {
        throw load_error(std::string("the gzip data is corrupt (") +
                             (zlib_.msg != nullptr ? zlib_.msg : "unknown cause") +
                             "); download or copy the file again",
                         0);
      }
      if (status_ == Z_STREAM_END && !find_next_member()) break;
      refill();
      status_ = inflate(&zlib_, Z_NO_FLUSH);
    }
    inflated_ += room - zlib_.avail_out;
    return room - zlib_.avail_out;
  }

  bool refill() {
    if (zlib_.avail_in == 0) {
      zlib_.next_in = reinterpret_cast<Bytef*>(input_.data());
      zlib_.avail_in = static_cast<uInt>(packed_->read(input_));
    }
    return zlib_.avail_in > 0;
  }

  /// Steps over the zeros that some writers pad a member with.
  bool find_next_member() {
    for (; refill(); ++zlib_.next_in, --zlib_.avail_in) {
      if (*zlib_.next_in != 0) return inflateReset(&zlib_) == Z_OK;
    }
    return false;
  }

  std::unique_ptr<byte_stream> packed_;
  const input_file& origin_;
  std::uint64_t inflated_ = 0;
  std::vector<char> input_ = std::vector<char>(std::size_t{1} << 17);
  z_stream zlib_ = {};
  int status_ = Z_OK;
};

}  // namespace

std::unique_ptr<byte_stream> gunzip(std::unique_ptr<byte_stream> packed, const input_file& origin) {
  return std::make_unique<gzip_stream>(std::move(packed), origin);
}

}  // namespace lockstep::input
