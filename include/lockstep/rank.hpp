#pragma once

#include <utility>

#include <lockstep/group.hpp>

namespace lockstep {
namespace detail {
class endpoint;
struct rank_access;
}  // namespace detail

/// One of the copies of a body that `runtime::run` runs side by side. Its id and its collectives
/// are those of the `group` of all the ranks.
class rank : public group {
 public:
  rank(const rank&) = delete;
  rank& operator=(const rank&) = delete;

  /// Lets the worker's other fibers run. Collectives and Lockstep's barriers do so by themselves.
  void yield() { place().yield(); }

  /// Ends the superstep, and delivers its messages, puts and gets. The ranks must hold the same
  /// mailboxes and distributed arrays.
  void sync(call_site at = call_site::here()) { place().sync(at); }

 private:
  friend detail::team;
  friend detail::endpoint;
  friend detail::rank_access;
  explicit rank(detail::membership world) noexcept : group(std::move(world)) {}

  detail::membership& place() noexcept { return place_; }
};

}  // namespace lockstep
