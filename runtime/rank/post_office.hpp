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
#include <vector>

#include <lockstep/detail/endpoint.hpp>
#include <lockstep/detail/function_ref.hpp>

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

  /// For a worker that gives up a meeting. Others may still be reading its lanes, so whatever it
  /// sends from now on goes nowhere.
  void divert(std::size_t worker) noexcept;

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
