// Where each flag and message of a round lies.
//
// A core that writes lines which another has just read must first take them back, and that takes
// several times as long as reading them did. So two processes that have sent each other a message
// trade lanes, and each writes its next one over the one that it read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cluster/shared_memory/circle.hpp"
#include "transport/transport.hpp"

namespace lockstep::detail::shm {

class lanes {
 public:
  lanes(const circle& members, const transport::traits& about)
      : members_(members),
        id_(about.id),
        is_pair_(about.size == 2),
        lane_bytes_(about.most_to_one),
        trades_(2 * about.size) {}

  /// Flags that have one reader are traded too.
  flag& flag_of(std::uint64_t round, std::size_t member) const noexcept {
    return members_.port_of(is_pair_ ? member ^ (round / 2 % 2) : member)->flags[round % 2];
  }

  /// Throws `error` if /dev/shm is full.
  std::byte* outgoing(std::uint64_t round, std::size_t to, std::size_t bytes) {
    if (is_in_flag(to, bytes)) return flag_of(round, id_).message.data();
    const bool is_to_all = to == transport::everyone;
    if (is_to_all && !is_pair_) return members_.room_at(id_, slot_of(round), bytes);

    const std::size_t other = is_to_all ? 1 - id_ : to;
    trade& deal = settle(round, is_to_all ? id_ : other);
    deal.sent = round;
    const place lane = deal.is_made ? lane_of(round, other, id_, is_to_all)
                                    : lane_of(round, id_, other, is_to_all);
    return members_.room_at(lane.member, lane.offset, bytes);
  }

  const std::byte* incoming(std::uint64_t round, std::size_t from, std::size_t to,
                            std::size_t bytes) noexcept {
    if (is_in_flag(to, bytes)) return flag_of(round, from).message.data();
    const bool is_to_all = to == transport::everyone;
    if (is_to_all && !is_pair_) return members_.address_of(from, slot_of(round));

    trade& deal = settle(round, is_to_all ? id_ : from);
    deal.expected = round;
    const place lane =
        deal.is_made ? lane_of(round, id_, from, is_to_all) : lane_of(round, from, id_, is_to_all);
    return members_.address_of(lane.member, lane.offset);
  }

 private:
  struct place {
    std::size_t member;
    std::size_t offset;
  };

  /// What one end has sent the other has expected, so the two agree without a word.
  struct trade {
    std::uint64_t sent = 0;  ///< The last round with a message, or zero.
    std::uint64_t expected = 0;
    bool is_made = false;  ///< Each writes in the other's port.
  };

  static bool is_in_flag(std::size_t to, std::size_t bytes) noexcept {
    return to == transport::everyone && bytes <= sizeof(flag::message);
  }
  static std::size_t slot_of(std::uint64_t round) noexcept {
    return port_head_bytes + round % 2 * slot_bytes;
  }
  place lane_of(std::uint64_t round, std::size_t owner, std::size_t other,
                bool is_to_all) const noexcept {
    const std::size_t index = other < owner ? other : other - 1;
    return {owner, slot_of(round) + (is_to_all ? 0 : longest_message + index * lane_bytes_)};
  }

  // A pair's messages to everyone go under this process's own index.
  trade& settle(std::uint64_t round, std::size_t index) noexcept {
    trade& deal = trades_[2 * index + round % 2];
    if (deal.sent == deal.expected && deal.sent != 0 && deal.sent != round) {
      deal = {.is_made = !deal.is_made};
    }
    return deal;
  }

  const circle& members_;
  std::size_t id_;
  bool is_pair_;
  std::size_t lane_bytes_;
  std::vector<trade> trades_;
};

}  // namespace lockstep::detail::shm
