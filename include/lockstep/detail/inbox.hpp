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
    const auto found = std::ranges::lower_bound(batches, sender, {}, &batch::sender);
    if (found == batches.end() || found->sender != sender) return {};
    return {found == batches.begin() ? 0 : found[-1].stop, found->stop};
  }

  std::size_t sender_at(std::size_t index) const {
    const auto found = std::ranges::upper_bound(batches, index, {}, &batch::stop);
    if (found == batches.end()) throw error("the mailbox has no message " + std::to_string(index));
    return found->sender;
  }

  void before_delivery() noexcept override {
    bytes.clear();
    batches.clear();
  }

  byte_buffer bytes;
  std::vector<batch> batches;

 private:
  void receive(const parcel& header, const std::byte* payload) override {
    std::copy_n(payload, header.bytes, bytes.extend(header.bytes));
    if (batches.empty() || batches.back().sender != header.to.sender) {
      batches.push_back({header.to.sender, 0});
    }
    batches.back().stop = bytes.size();
  }
};

}  // namespace lockstep::detail
