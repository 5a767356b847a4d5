// Brings bytes from anywhere to one place, a device or the host, which is its home.
//
// Between two devices with no direct path they go through pinned memory. No event spans plug-ins,
// so the calling thread drives that: while one lane's chunk is downloaded, the previous lane's is
// uploaded and used, and the third is finishing. Both devices always have work queued.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <lockstep/function_ref.hpp>

#include "device/queue.hpp"

namespace lockstep::detail {

class conveyor {
 public:
  struct move {
    region from;
    region to;  ///< At home.
  };

  /// Gets the same chunk of each source, now at home, and the queue to use them in. On the host
  /// there is none, and they are there already.
  using consumer = function_ref<void(std::size_t offset, std::span<const region>, queue*)>;

  enum class routes : std::uint8_t { best, staged };

  /// No device means the host. `routes::staged` takes every copy from a device through the host.
  explicit conveyor(std::optional<device> home, routes allowed = routes::best);
  ~conveyor();

  const std::optional<device>& home() const noexcept { return home_; }

  /// Whether home reaches `from` in one copy.
  bool is_direct(const region& from);

  /// Both return, or throw, only when no work is left running. The sources are equally long.
  void carry(std::span<const move> moves);
  void feed(std::span<const region> sources, consumer use);

 private:
  class lane;

  void pipeline(std::size_t chunks, function_ref<void(lane&, std::size_t)> start,
                function_ref<void(lane&, std::size_t)> finish);
  bool is_at_home(const region& bytes) const noexcept;

  std::optional<device> home_;
  routes allowed_;
  std::vector<std::pair<device, bool>> connections_;
  std::vector<lane> lanes_;
};

}  // namespace lockstep::detail
