#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/detail/endpoint.hpp>
#include <lockstep/error.hpp>
#include <lockstep/rank.hpp>

namespace lockstep {

/// An array of which every rank holds a part of the same size, with one-sided access as in BSPlib.
/// Like a mailbox, every rank makes it in the same order, and only that rank's own body uses it.
///
/// Indexing and iteration are of this rank's part. `put` and `get` take effect at the next `sync`:
/// first all gets read, and so see what the owner wrote but none of the superstep's puts; then they
/// are written; then the puts are, in rank order, so that the highest rank's last put wins. Both
/// throw `error` at the call for a rank or an index that does not exist.
template <class T>
class distributed_array final : private detail::endpoint {
  static_assert(detail::plain_data<T> && alignof(T) <= line_pair,
                "a distributed array holds trivially copyable values");

 public:
  using value_type = T;

  /// `size` elements on each rank.
  distributed_array(rank& self, std::size_t size, const T& initial = T())
      : endpoint(self, kind, size), size_(size) {
    if (detail::checked_extent(size) > PTRDIFF_MAX / sizeof(T)) {
      throw error("an array of " + std::to_string(size) + " elements is larger than any memory");
    }
    part_.extend(size * sizeof(T));
    std::uninitialized_fill_n(data(), size, initial);
  }

  std::size_t size() const noexcept { return size_; }
  T* data() noexcept { return reinterpret_cast<T*>(part_.data()); }
  const T* data() const noexcept { return reinterpret_cast<const T*>(part_.data()); }
  T& operator[](std::size_t index) noexcept { return data()[index]; }
  const T& operator[](std::size_t index) const noexcept { return data()[index]; }
  T* begin() noexcept { return data(); }
  T* end() noexcept { return data() + size_; }
  const T* begin() const noexcept { return data(); }
  const T* end() const noexcept { return data() + size_; }

  /// Copies the values now, and writes them to the owner's part, from `index` on, at `sync`.
  void put(std::size_t owner, std::size_t index, std::span<const T> values) {
    detail::lane& lane = lane_to(owner);
    check(index, values.size());
    const auto to = address_of(owner, detail::parcel::purpose::put);
    std::ranges::copy(std::as_bytes(values),
                      lane.add_parcel(to, index * sizeof(T), values.size_bytes()));
  }
  void put(std::size_t owner, std::size_t index, const T& value) {
    put(owner, index, std::span(&value, 1));
  }

  /// Fills `into` from the owner's part at `sync`. Until then `into` must stay where it is.
  void get(std::size_t owner, std::size_t index, std::span<T> into) {
    check(index, into.size());
    request(owner, index * sizeof(T), into.data(), into.size_bytes());
  }
  void get(std::size_t owner, std::size_t index, T& into) {
    get(owner, index, std::span(&into, 1));
  }

 private:
  static constexpr detail::collective_call kind{.verb = "distributed_array",
                                                .type = detail::type_name<T>()};

  void check(std::size_t index, std::size_t count) const {
    if (index > size_ || count > size_ - index) refuse_indexes(index, count, size_);
  }

  void receive(const detail::parcel& header, const std::byte* payload) override {
    std::copy_n(payload, header.bytes, part_.data() + header.offset);
  }
  const std::byte* storage() const noexcept override { return part_.data(); }

  void show_contents(content_visitor visit) const override {
    visit(0, {part_.data(), part_.size()});
  }
  bool can_receive(const detail::parcel& header, const std::byte*) const noexcept override {
    return header.offset <= part_.size() && header.bytes <= part_.size() - header.offset;
  }

  detail::byte_buffer part_;
  std::size_t size_;
};

}  // namespace lockstep
