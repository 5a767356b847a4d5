// What lies where in the one file that a group's processes share. All zeros is a valid state of
// everything here.
//
//   lobby | storey 0: a directory for each process | storey 1: a port for each | storey 2 ...
//
// A process has a port for each transport that it is in. The file is sparse, and a page lies on the
// NUMA node of the process that reserves it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <lockstep/detail/wait.hpp>

#include "cluster/shared_memory/doorbell.hpp"

namespace lockstep::detail::shm {

/// Raise it with any change to this file, or to what processes send each other.
inline constexpr int protocol = 1;

inline constexpr std::size_t most_processes = 1024;
inline constexpr std::size_t most_ports = 4096;  ///< Of one process.

/// A text that is cut short if it does not fit.
template <std::size_t Room>
class note {
 public:
  void write(std::string_view text) noexcept { letters_[text.copy(letters_.data(), Room - 1)] = 0; }
  std::string read() const { return {letters_.begin(), std::ranges::find(letters_, 0)}; }

 private:
  std::array<char, Room> letters_;
};

/// The file's locks, by byte. Like `preamble`, they are the same in all versions.
inline constexpr std::size_t door_lock = 0;  ///< Held to enter the lobby, and to unlink the file.
constexpr std::size_t seat_lock(std::size_t id) { return 1 + id; }  ///< Held until it has left.

enum class stage : std::uint32_t { gathering, complete, refusing, refused };

/// No version may change this, so that any two can tell each other that they differ.
struct preamble {
  note<64> version;
  std::atomic<stage> reached;
  doorbell bell;
  note<1024> refusal;
};

enum class presence : std::uint32_t { awaited, seated, left };

struct seat {
  std::atomic<presence> state;
  std::int32_t pid;  ///< In its own namespace, and only for messages.
};

struct lobby {
  preamble head;
  std::uint64_t size;
  std::uint64_t seated;
  /// A bit for each CPU that some process may run on.
  std::array<std::atomic<std::uint64_t>, 128> cpus;
  alignas(line_pair) std::atomic<std::uint64_t> roll_calls;
  alignas(line_pair) std::atomic<std::uint32_t> first_dead;  ///< Its id plus one.
  alignas(line_pair) std::array<seat, most_processes> seats;
};

/// Which transport each of a process's ports serves.
struct directory {
  /// Under an even identity: the process has done with that transport, but others may not have.
  static constexpr std::uint64_t released = 1;

  std::atomic<std::uint64_t> used;
  std::array<std::atomic<std::uint64_t>, most_ports> identities;
};

/// A process's arrival at a round, in one cache line with a short message to everyone.
struct alignas(line_pair) flag {
  std::atomic<std::uint64_t> round;
  std::uint64_t signature;
  std::array<std::byte, 48> message;
};

/// The head of a port. Two slots for messages follow, for odd and even rounds.
struct port {
  std::array<flag, 2> flags;

  // Those of the first member's port serve the whole transport.
  alignas(line_pair) doorbell bell;
  alignas(line_pair) std::atomic<std::uint32_t> first_to_fail;  ///< Its index plus one.

  alignas(line_pair) std::atomic<bool> has_left;
  std::atomic<bool> has_described_call;
  note<1024> call;
  note<4096> cause;

  // These outlast a transport.
  alignas(line_pair) std::atomic<std::uint64_t> reserved;  ///< A bit for each chunk.
  std::uint64_t index;                                     ///< In the directory.
};

/// Offsets that are mapped are multiples of the largest page size in common use.
inline constexpr std::size_t lobby_bytes = 64 << 10;
inline constexpr std::size_t port_head_bytes = 64 << 10;

/// A slot holds one message to everyone, and then a lane for each other process. Longer messages
/// would save few meetings, and push each other out of a core's own cache.
inline constexpr std::size_t longest_message = 128 << 10;
inline constexpr std::size_t lanes_bytes = 256 << 10;
inline constexpr std::size_t slot_bytes = longest_message + lanes_bytes;
inline constexpr std::size_t port_bytes = port_head_bytes + 2 * slot_bytes;

/// Pages are reserved as messages first need them, so a transport that carries little costs little.
inline constexpr std::size_t chunk_bytes = 16 << 10;

constexpr std::uint64_t chunks_of(std::size_t offset, std::size_t bytes) {
  const std::size_t end = (offset + bytes + chunk_bytes - 1) / chunk_bytes;
  return (std::uint64_t{1} << end) - (std::uint64_t{1} << offset / chunk_bytes);
}

constexpr std::size_t storey_of_port(std::size_t index) { return index + 1; }

static_assert(port_bytes / chunk_bytes < 64);
static_assert(sizeof(lobby) <= lobby_bytes && sizeof(port) <= chunk_bytes &&
              sizeof(directory) <= port_bytes);
static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

}  // namespace lockstep::detail::shm
