#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <lockstep/detail/collective_call.hpp>
#include <lockstep/detail/lane.hpp>
#include <lockstep/function_ref.hpp>
#include <lockstep/rank.hpp>

namespace lockstep::detail {

class post_office;

/// One rank's end of a mailbox or a distributed array. Ends pair up across ranks by their order of
/// construction, which is their channel.
class endpoint {
 public:
  endpoint(const endpoint&) = delete;
  endpoint& operator=(const endpoint&) = delete;

 protected:
  using content_visitor = function_ref<void(std::size_t sender, std::span<const std::byte>)>;

  /// `kind` and `extent` must be the same on all ranks, which `sync` checks.
  endpoint(rank& self, const collective_call& kind, std::size_t extent);
  ~endpoint();

  /// The lane towards a rank. Throws `error` if there is no such rank, or outside the rank's body.
  lane& lane_to(std::size_t recipient) const {
    if (recipient >= ranks_ || !is_body_of(id_)) [[unlikely]] {
      refuse(recipient);
    }
    return (*lanes_)[worker_of_[recipient]];
  }

  parcel::address address_of(std::size_t recipient, parcel::purpose kind) const noexcept {
    return {id_, static_cast<std::uint32_t>(recipient), channel_, kind};
  }

  /// Asks for bytes of the recipient's `storage` to be copied to `into` at the next `sync`.
  void request(std::size_t recipient, std::size_t offset, void* into, std::size_t bytes);

  [[noreturn]] void refuse_indexes(std::size_t first, std::size_t count, std::size_t size) const;

 private:
  friend post_office;

  /// The steps of a `sync`. `receive` may run on another fiber of the same thread, so it must not
  /// call the user's code.
  virtual void before_delivery() noexcept {}
  virtual void receive(const parcel& header, const std::byte* payload) = 0;
  virtual void after_delivery() {}
  virtual const std::byte* storage() const noexcept { return nullptr; }

  /// For a checkpoint: the payloads that would bring a new end to this one's state, and whether a
  /// parcel that was read from a file is safe to receive.
  virtual void show_contents(content_visitor visit) const = 0;
  virtual bool can_receive(const parcel& header, const std::byte* payload) const noexcept = 0;

  [[noreturn]] void refuse(std::size_t recipient) const;

  lane* const* lanes_ = nullptr;
  const std::uint32_t* worker_of_ = nullptr;
  std::size_t ranks_;  // zero once the rank has ended
  std::uint32_t id_;
  std::uint32_t channel_ = 0;
  post_office& office_;
  const collective_call& kind_;
  std::size_t extent_;
};

}  // namespace lockstep::detail
