#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/detail/endpoint.hpp>
#include <lockstep/error.hpp>

namespace lockstep::detail {

/// The bytes that a mailbox received at the last `sync`, and who sent which.
class inbox : public endpoint {
 protected:
  inbox(rank& self, const collective_call& kind) : endpoint(self, kind, 0) {}
  ~inbox() = default;

  /// One sender's messages end at `stop`, counted in bytes at first and later in messages.
  struct batch {
    std::size_t sender;
    std::size_t stop;
  };

  std::byte* room_for(std::size_t recipient, std::size_t size) {
    return lane_to(recipient).add_mail(address_of(recipient, parcel::purpose::mail), size);
  }

  range indexes_from(std::size_t sender) const noexcept {
    const batch* const found = first_from(&batch::sender, sender);
    if (found == nullptr || found->sender != sender) return {};
    return {found == batches.data() ? 0 : found[-1].stop, found->stop};
  }

  std::size_t sender_at(std::size_t index) const {
    const batch* const found = index < SIZE_MAX ? first_from(&batch::stop, index + 1) : nullptr;
    if (found == nullptr) throw error("the mailbox has no message " + std::to_string(index));
    return found->sender;
  }

  void before_delivery() noexcept override {
    bytes.clear();
    batches.clear();
  }

  byte_buffer bytes;
  std::vector<batch> batches;

 private:
  // On pointers, because std::ranges' algorithms here would slow the compiling of every user's
  // file.
  const batch* first_from(std::size_t batch::* field, std::size_t least) const noexcept {
    const batch* const end = batches.data() + batches.size();
    const batch* const found = std::partition_point(
        batches.data(), end, [=](const batch& each) { return each.*field < least; });
    return found != end ? found : nullptr;
  }

  void receive(const parcel& header, const std::byte* payload) override {
    std::copy_n(payload, header.bytes, bytes.extend(header.bytes));
    if (batches.empty() || batches.back().sender != header.to.sender) {
      batches.push_back({header.to.sender, 0});
    }
    batches.back().stop = bytes.size();
  }
};

}  // namespace lockstep::detail
