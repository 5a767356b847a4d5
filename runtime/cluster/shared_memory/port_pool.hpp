// A process's ports. A transport is made by opening one under an identity that its members agree
// on, and finding the others' in their directories. That takes no lock that a dying process could
// be holding, makes no file, and once the ports have been used needs no system call.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "cluster/shared_memory/segment.hpp"
#include "cluster/shared_memory/tenant.hpp"

namespace lockstep::detail::shm {

/// One of this process's ports, as only it needs to know it. Pages are reserved as messages first
/// need them, so a transport that carries little costs little.
class own_port {
 public:
  own_port(const tenant& owner, std::size_t index);

  std::size_t index() const noexcept { return index_; }
  port& head() const noexcept { return *reinterpret_cast<port*>(bytes_); }

  /// Throws `error` if /dev/shm is full.
  std::byte* room_at(std::size_t offset, std::size_t bytes) {
    const std::size_t first = offset / chunk;
    const std::size_t end = (offset + bytes + chunk - 1) / chunk;
    const std::uint64_t needed = (std::uint64_t{1} << end) - (std::uint64_t{1} << first);
    if ((needed & ~reserved_) != 0) [[unlikely]] {
      owner_.reserve(storey_of(index_), first * chunk, (end - first) * chunk);
      reserved_ |= needed;
    }
    return bytes_ + offset;
  }

  static constexpr std::size_t storey_of(std::size_t index) { return index + 1; }

 private:
  static constexpr std::size_t chunk = 16 << 10;
  static_assert(port_bytes / chunk < 64);

  const tenant& owner_;
  std::size_t index_;
  std::byte* bytes_;
  std::uint64_t reserved_ = 0;  // a bit for each chunk
};

/// Any thread may call it. Identities are even, and not zero.
class port_pool {
 public:
  explicit port_pool(const tenant& owner) : owner_(owner), directories_(owner.part(0, 0)) {}

  /// Throws `error` if there are too many, or /dev/shm is full.
  own_port& open(std::uint64_t identity);

  /// Null until that process has opened it. It stays valid while this one's own is open.
  port* find(std::size_t process, std::uint64_t identity) const;

  port* port_at(std::size_t process, std::size_t index) const {
    return reinterpret_cast<port*>(owner_.part(own_port::storey_of(index), process));
  }

  /// The port is used again once all the `members` have closed theirs. Unless this process had
  /// found all of those, it is withdrawn, so that no latecomer finds it after that check.
  void close(own_port& used, std::vector<std::size_t> members, bool had_found_all) noexcept;

 private:
  struct closed_port {
    own_port* which;
    std::uint64_t identity;
    std::vector<std::size_t> members;
  };

  directory& directory_of(std::size_t process) const noexcept {
    return *reinterpret_cast<directory*>(directories_ + process * port_bytes);
  }
  std::span<const std::atomic<std::uint64_t>> entries_of(std::size_t process) const noexcept;
  bool is_still_read(const closed_port& old) const noexcept;
  own_port& take();

  const tenant& owner_;
  std::byte* directories_;
  std::mutex mutex_;
  std::deque<own_port> ports_;
  std::vector<closed_port> closed_;  // with room for all
};

}  // namespace lockstep::detail::shm
