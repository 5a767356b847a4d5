// Moves streams of bytes between processes, in as many rounds as the longest one takes.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "transport/gateway.hpp"

namespace lockstep::detail {

class ferry {
 public:
  explicit ferry(transport& wire);

  /// Forgets the streams.
  void clear() noexcept;

  /// These add a piece to the end of a stream. `to` is a process or `transport::everyone`, and the
  /// two ends may cut a stream differently.
  void send(std::size_t to, const std::byte* data, std::size_t bytes);
  void expect(std::size_t from, std::size_t to, std::byte* into, std::size_t bytes);

  /// Of the streams that this process sends to one other.
  std::size_t longest_sent() const noexcept;

  struct voyage {
    std::size_t longest_to_one = 0;  ///< Over all the processes.
    std::size_t longest_to_all = 0;
    bool is_in_place = false;   ///< What arrives replaces what leaves in the same round.
    bool is_streaming = false;  ///< What arrives had better bypass the cache.
  };

  /// At least one round, within a call that has begun. Returns false if `self.reach_out` does.
  bool sail(emissary& self, const voyage& trip);

 private:
  struct stream {
    void add(std::byte* data, std::size_t bytes);
    /// Passes over the next bytes, and returns them, if they lie in one piece.
    std::byte* take_whole(std::size_t bytes) noexcept;
    /// Calls `visit(piece, offset)` for the next bytes, and passes over them.
    template <class Visit>
    void take(std::size_t bytes, const Visit& visit);

    std::size_t from = 0;
    std::size_t to = 0;
    std::vector<std::span<std::byte>> pieces = {};
    std::size_t next = 0;
    std::size_t left = 0;
    std::size_t to_unload = 0;
  };

  stream& open(std::vector<stream>& all, std::vector<stream*>& in_use, std::size_t index);
  std::size_t next_load(const stream& each) const noexcept;
  bool streams_out(const stream& each, std::size_t bytes) const noexcept;
  void load(bool may_lend, bool may_borrow);
  void unload(bool is_streaming);

  transport& wire_;
  std::vector<stream> outgoing_;  // to each process, and then to everyone
  std::vector<stream> incoming_;  // from each to this one, and then from each to everyone
  std::vector<stream*> sending_;
  std::vector<stream*> receiving_;
};

}  // namespace lockstep::detail
