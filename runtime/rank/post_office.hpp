// Carries mail, puts and gets between the ranks of one run.
//
// Each worker writes into a lane towards each worker. At a `sync` it seals its lanes, meets the
// others, and reads the lanes towards itself in worker order, which is sender order. Odd and even
// supersteps use different lanes, so a quick worker can send again while a slow one is still
// reading. If anyone asked for a get, the workers first answer those and meet once more.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <lockstep/detail/endpoint.hpp>
#include <lockstep/detail/function_ref.hpp>
#include <lockstep/detail/membership.hpp>

#include "rank/roll_call.hpp"

namespace lockstep::detail {

class post_office {
 public:
  post_office(roll_call& ranks, std::size_t workers);

  std::size_t worker_of(std::size_t rank) const noexcept { return worker_of_[rank]; }

  /// For a rank.
  void open(endpoint& end);
  void close(endpoint& end) noexcept;
  void request(const endpoint& from, std::size_t owner, std::size_t offset, void* into,
               std::size_t bytes);
  void before_delivery(std::size_t rank) noexcept;
  void after_delivery(std::size_t rank);
  /// Cuts off the ends that outlive their rank.
  void sign_off(std::size_t rank) noexcept;

  /// For a worker whose ranks are all in `sync`: `seal` before meeting the others and `deliver`
  /// after. It returns false if `meet_again` does.
  void seal(std::size_t worker);
  bool deliver(std::size_t worker, function_ref<bool()> meet_again);

  /// After `deliver`: the payloads that the worker's ranks sent and received.
  traffic last_traffic(std::size_t worker) noexcept;

  /// For a worker that gives up a meeting. Others may still be reading its lanes, so whatever it
  /// sends from now on goes nowhere.
  void divert(std::size_t worker) noexcept;

  /// For a rank at a cut. A signature changes with the ends that the rank holds, and the
  /// description is the same in every build.
  using parcel_visitor = function_ref<void(const parcel&, const std::byte* payload)>;
  std::uint64_t signature_of(std::size_t rank) const noexcept {
    return ranks_[rank].sync_signature();
  }
  std::string describe_holdings(std::size_t rank) const;
  bool has_gets(std::size_t rank) const noexcept;
  void for_each_held(std::size_t rank, parcel_visitor visit) const;

  /// For a worker whose ranks are all at a cut.
  void for_each_unsent(std::size_t worker, parcel_visitor visit);
  void forget_unsent(std::size_t worker) noexcept;

  /// For a parcel's recipient, between `before_delivery` and `after_delivery`, and for its sender.
  /// They return false if it does not suit the rank's ends.
  bool deliver_again(const parcel& header, const std::byte* payload);
  bool send_again(const parcel& header, const std::byte* payload);

 private:
  enum lane_set : std::uint8_t { even, odd, replies, nowhere, lane_sets };

  struct alignas(line_pair) branch {
    std::vector<lane> lanes;  // every set, made when the worker's first endpoint is
    alignas(line_pair) lane* outgoing = nullptr;
    std::uint64_t deliveries = 0;
  };

  struct holdings {
    std::vector<endpoint*> ends;  // by channel
    std::uint32_t channels = 0;
  };

  struct get_request {
    void* into;
    std::size_t bytes;
  };

  lane& lane_of(std::size_t from, std::size_t set, std::size_t to) noexcept {
    return branches_[from].lanes[set * branches_.size() + to];
  }
  endpoint* find(const parcel::address& to) const noexcept;
  endpoint* taker_of(std::size_t rank, const parcel& header,
                     const std::byte* payload) const noexcept;
  void record_holdings(std::size_t rank) noexcept;
  void answer_gets(std::size_t worker, std::size_t set);
  void take_replies(std::size_t worker);

  roll_call& ranks_;
  std::vector<std::uint32_t> worker_of_;
  std::vector<holdings> holdings_;
  std::vector<branch> branches_;
  // For odd and even deliveries, one more than the number of the latest that had a get.
  alignas(line_pair) std::array<std::atomic<std::uint64_t>, 2> gets_due_ = {};
};

}  // namespace lockstep::detail
