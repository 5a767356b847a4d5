// What travels in one MPI message. Letters lie in the bridge's own memory, never in the caller's:
// MPI cannot take back a transfer that has begun, so a failure has to be able to abandon it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>
#include <span>
#include <vector>

namespace lockstep::detail::mpi {

enum class purport : std::uint8_t {
  to_one,    ///< A message to the receiver. An empty one only says that the sender has arrived.
  to_all,    ///< A message to everyone, from `origin` or passed on.
  doubling,  ///< A piece of one step of the doubling relay.
  hint,      ///< The members that the sender is waiting for.
  dispute,   ///< The sender's call, which differs from the receiver's.
  farewell,  ///< The sender has left, after `round` rounds.
  failure,   ///< For a family, not a line: a cause, and how far the sender's lines had come.
};

struct heading {
  std::uint64_t line = 0;  ///< Which transport it belongs to.
  std::uint64_t round = 0;
  std::uint64_t signature = 0;
  std::uint32_t origin = 0;  ///< By its place in the line.
  std::uint16_t piece = 0;
  std::uint8_t step = 0;
  purport kind = purport::to_one;
};
static_assert(sizeof(heading) == 32);

/// A heading and a body. Copies share the bytes.
struct letter {
  /// Short letters have receives of their own, and every MPI sends them without a handshake. So
  /// news of a failure never queues behind a transfer that has stopped halfway.
  static constexpr std::size_t longest_short = 4096 - sizeof(heading);
  /// Balances the cost of a handshake against the cache that the copies take.
  static constexpr std::size_t longest = std::size_t{512} << 10;

  std::shared_ptr<std::byte> start;
  std::size_t bytes = 0;  ///< Of the body.

  heading& head() const noexcept { return *std::launder(reinterpret_cast<heading*>(start.get())); }
  std::byte* body() const noexcept { return start.get() + sizeof(heading); }
};

/// Reuses letters' memory, which then stays in the cache and registered with the network card. Any
/// thread may use it.
class stationery : public std::enable_shared_from_this<stationery> {
 public:
  letter blank(std::size_t bytes, const heading& head = {});

 private:
  struct release {
    void operator()(std::byte* ream) const noexcept { std::free(ream); }
  };

  std::byte* take(std::size_t shelf, std::size_t bytes);
  void take_back(std::size_t shelf, std::byte* sheet) noexcept;

  std::mutex mutex_;
  std::array<std::byte*, 32> shelves_ = {};  // linked lists, by the logarithm of the size
  std::vector<std::unique_ptr<std::byte, release>> reams_;
  std::span<std::byte> uncut_;
};

}  // namespace lockstep::detail::mpi
