// A process's ports. A transport is made by opening one under an identity that its members agree
// on, and finding the others' in their directories. That takes no lock that a dying process could
// be holding, makes no file, and once the ports have been used needs no system call.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "cluster/shared_memory/segment.hpp"
#include "cluster/shared_memory/tenant.hpp"

namespace lockstep::detail::shm {

/// Any thread may call it. Identities are even, and not zero.
class port_pool {
 public:
  explicit port_pool(const tenant& owner) : owner_(owner), directories_(owner.part(0, 0)) {}

  /// Throws `error` if there are too many, or /dev/shm is full.
  port& open(std::uint64_t identity);

  /// Null until that process has opened it. It stays valid while this one's own is open.
  port* find(std::size_t process, std::uint64_t identity) const;

  port* port_at(std::size_t process, std::size_t index) const {
    return reinterpret_cast<port*>(owner_.part(storey_of_port(index), process));
  }

  /// A run of chunks in any process's port. Throws `error` if /dev/shm is full.
  void reserve(std::size_t process, port& theirs, std::uint64_t chunks) const;

  /// The port is used again once all the `members` have closed theirs. Unless this process had
  /// found all of those, it is withdrawn, so that no latecomer finds it after that check.
  void close(port& used, std::vector<std::size_t> members, bool had_found_all) noexcept;

 private:
  struct closed_port {
    port* which;
    std::uint64_t identity;
    std::vector<std::size_t> members;
  };

  directory& directory_of(std::size_t process) const noexcept {
    return *reinterpret_cast<directory*>(directories_ + process * port_bytes);
  }
  std::span<const std::atomic<std::uint64_t>> entries_of(std::size_t process) const noexcept;
  bool is_still_read(const closed_port& old) const noexcept;
  port& take();

  const tenant& owner_;
  std::byte* directories_;
  std::mutex mutex_;
  std::vector<closed_port> closed_;  // with room for all
};

}  // namespace lockstep::detail::shm
