#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <lockstep/stream.hpp>

namespace lockstep::test {

/// Items on the device `id`, or in a vector if that is "cpu".
template <class T>
class placed_buffer {
 public:
  placed_buffer(const std::string& id, std::vector<T> items) : items_(std::move(items)) {
    if (id == "cpu") return;
    const device_buffer<T>& buffer = buffer_.emplace(device(id), items_.size());
    stream work(buffer.where());
    work.copy(items_, buffer);
    work.wait();
  }

  /// Calls `use` with a function that gives a slice of the right type.
  template <class Use>
  void visit(const Use& use) {
    if (buffer_) return use([&](std::size_t at, std::size_t n) { return buffer_->slice(at, n); });
    use([&](std::size_t at, std::size_t n) { return std::span(items_).subspan(at, n); });
  }

  const std::vector<T>& read() {
    if (buffer_) {
      stream work(buffer_->where());
      work.copy(*buffer_, items_);
      work.wait();
    }
    return items_;
  }

 private:
  std::vector<T> items_;
  std::optional<device_buffer<T>> buffer_;
};

}  // namespace lockstep::test
