// The bytes of a saved batch: a series of arrays, each after its size.
#pragma once

#include <cstddef>
#include <ranges>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <lockstep/rl/environment.hpp>

namespace lockstep::rl::detail {

class snapshot_writer {
 public:
  snapshot_writer(std::string_view environment, const batch_state& state);

  void put(const std::ranges::contiguous_range auto& values) {
    put_bytes(std::as_bytes(std::span(values)));
  }

  std::vector<std::byte> finish() && { return std::move(bytes_); }

 private:
  void put_bytes(std::span<const std::byte> bytes);

  std::vector<std::byte> bytes_;
};

/// Throws `error` wherever the bytes are not what a writer would have put there.
class snapshot_reader {
 public:
  snapshot_reader(std::span<const std::byte> saved, std::string_view environment,
                  batch_state& state);

  /// Fills an array of the size that was put.
  void get(std::ranges::contiguous_range auto&& values) {
    get_bytes(std::as_writable_bytes(std::span(values)));
  }

  /// The next array, of whatever size.
  std::span<const std::byte> next();

  void finish() const;

 private:
  void get_bytes(std::span<std::byte> bytes);
  std::span<const std::byte> take(std::size_t size);
  [[noreturn]] void refuse(const char* why) const;

  std::span<const std::byte> rest_;
  std::string_view environment_;
};

}  // namespace lockstep::rl::detail
