// Carries mail, puts and gets between the ranks of one run.
//
// Each worker writes into a lane towards each worker. At a `sync` it seals its lanes, meets the
// others, and reads the lanes towards itself in worker order, which is sender order. Odd and even
// supersteps use different lanes, so a quick worker can send again while a slow one is still
// reading. If anyone asked for a get, the workers first answer those and meet once more.
//
// Each other process is one more destination. During a meeting, the workers' lanes towards it are
// joined and sent as one stream, from which its workers pick their own ranks' parcels.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <lockstep/detail/endpoint.hpp>
#include <lockstep/detail/membership.hpp>
#include <lockstep/function_ref.hpp>

#include "rank/roll_call.hpp"
#include "transport/gateway.hpp"

namespace lockstep::detail {

class post_office {
 public:
  /// `gate` is null in a run of one process.
  post_office(roll_call& ranks, std::size_t workers, gateway* gate);

  /// For a rank of another process, it is some number beyond the workers'.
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

  /// For one thread, while all the workers are at one of those two meetings. Throws what the
  /// gateway throws.
  enum class round : std::uint8_t { parcels, replies };
  void exchange(round carried, std::uint64_t signature, lookout& watch);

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
    return branches_[from].lanes[set * destinations_ + to];
  }
  std::span<lane> outgoing_of(std::size_t worker) noexcept {
    return {branches_[worker].outgoing, destinations_};
  }
  holdings& held_by(std::size_t rank) noexcept { return holdings_[rank - first_rank_]; }
  const holdings& held_by(std::size_t rank) const noexcept { return holdings_[rank - first_rank_]; }

  template <class Visit>
  void for_each_arrival(std::size_t worker, std::size_t set, const Visit& visit);
  endpoint* find(const parcel::address& to) const noexcept;
  endpoint* taker_of(std::size_t rank, const parcel& header,
                     const std::byte* payload) const noexcept;
  void record_holdings(std::size_t rank) noexcept;
  void answer_gets(std::size_t worker, std::size_t set);
  void take_replies(std::size_t worker);

  roll_call& ranks_;
  gateway* gate_;
  std::size_t first_rank_;
  std::size_t destinations_;  // the workers, and then any processes
  std::vector<std::uint32_t> worker_of_;
  std::vector<holdings> holdings_;
  std::vector<branch> branches_;
  // By process.
  std::vector<byte_buffer> joined_;
  std::vector<std::span<const std::byte>> departures_;
  std::vector<byte_buffer> arrivals_;
  std::vector<byte_buffer> arrived_replies_;
  // For odd and even deliveries, one more than the number of the latest that had a get.
  alignas(line_pair) std::array<std::atomic<std::uint64_t>, 2> gets_due_ = {};
};

}  // namespace lockstep::detail
