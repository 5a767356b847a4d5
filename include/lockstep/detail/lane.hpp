#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/detail/collective_call.hpp>

namespace lockstep::detail {

/// What precedes a payload in a lane.
struct parcel {
  enum class purpose : std::uint32_t { mail, put, get, reply };

  struct address {
    std::uint32_t sender = 0;
    std::uint32_t recipient = 0;
    std::uint32_t channel = 0;  // which of the recipient's mailboxes and arrays
    purpose kind = purpose::mail;
    friend bool operator==(const address&, const address&) = default;
  };

  address to;
  std::uint64_t offset = 0;  // into an array, in bytes
  std::uint64_t bytes = 0;
};

/// Calls `visit(parcel, payload)` for each parcel of a stream.
template <class Visit>
void for_each_parcel(const byte_buffer& stream, const Visit& visit) {
  const std::byte* const end = stream.data() + stream.size();
  for (const std::byte* at = stream.data(); at != end;) {
    const auto header = load_bytes<parcel>(at);
    at += sizeof(parcel);
    visit(header, at);
    at += header.bytes;
  }
}

/// All that one worker's ranks send to another's in one superstep, as a stream of parcels. There is
/// a lane for each pair of workers, so memory grows with what is sent and not with the ranks.
class alignas(line_pair) lane {
 public:
  /// Room for a message. One that goes the same way as the last joins its parcel.
  std::byte* add_mail(const parcel::address& to, std::size_t bytes) {
    if (to == last_.to) [[likely]] {
      return stream_.extend(bytes);
    }
    return add_parcel(to, 0, bytes);
  }

  std::byte* add_parcel(parcel::address to, std::uint64_t offset, std::size_t bytes);

  /// Ends the superstep's writing, and puts the parcels in sender order.
  void seal();

  /// Completes the last parcel for a reader, and lets the writing go on.
  void close_last() noexcept;

  /// These two are for after either.
  const byte_buffer& stream() const noexcept { return stream_; }
  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_parcel(stream_, visit);
  }

  void clear() noexcept;

 private:
  void sort_by_sender();

  byte_buffer stream_;
  parcel last_{.to = {.kind = parcel::purpose::reply}};  // no message matches it
  std::size_t last_start_ = 0;
  bool is_in_order_ = true;
};

}  // namespace lockstep::detail
