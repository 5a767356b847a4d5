// The ports of one transport's members, as one of them sees them.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/shared_memory/port_pool.hpp"
#include "cluster/shared_memory/tenant.hpp"

namespace lockstep::detail::shm {

/// What all of a process's transports in one group have in common.
struct home {
  home(std::string_view name, std::size_t id, std::size_t size,
       std::chrono::duration<double> join_timeout)
      : self(name, id, size, join_timeout), ports(self) {}

  tenant self;
  port_pool ports;
  alignas(line_pair) std::atomic<std::uint64_t> bytes_sent = 0;
};

/// That of a family's first transport also records the family's failure, so the branches keep it.
class circle {
 public:
  /// Opens this process's port. `processes` are the members' ids in the whole group.
  circle(std::shared_ptr<home> base, std::vector<std::size_t> processes, std::size_t own_index,
         std::uint64_t identity);
  ~circle();
  circle(const circle&) = delete;
  circle& operator=(const circle&) = delete;

  const std::shared_ptr<home>& base() const noexcept { return base_; }
  std::uint64_t identity() const noexcept { return identity_; }
  std::size_t process_of(std::size_t member) const noexcept { return processes_[member]; }
  port& own() const noexcept { return own_; }

  /// Looks for the members' ports, and says whether it now has them all.
  bool gather();
  /// For the group itself, which has every process's first port, once all have joined.
  void gather_first_ports();
  bool is_whole() const noexcept { return is_whole_; }
  /// Null until `gather` has found it.
  port* port_of(std::size_t member) const noexcept { return ports_[member]; }

  /// The rest needs a whole circle, and any thread may call it.

  std::byte* address_of(std::size_t member, std::size_t offset) const noexcept {
    return reinterpret_cast<std::byte*>(ports_[member]) + offset;
  }
  /// The same, for writing. Throws `error` if /dev/shm is full.
  std::byte* room_at(std::size_t member, std::size_t offset, std::size_t bytes) const {
    const std::uint64_t needed = chunks_of(offset, bytes);
    if ((needed & ~ports_[member]->reserved) != 0) [[unlikely]] {
      base_->ports.reserve(processes_[member], *ports_[member], needed);
    }
    return address_of(member, offset);
  }

  doorbell& bell() const noexcept { return ports_[0]->bell; }

  /// The first cause stands. Each process writes its own before it claims to be first, so that one
  /// that is killed meanwhile leaves no half of a message.
  void fail(std::string_view cause) noexcept;
  bool has_failed() const noexcept { return ports_[0]->first_to_fail.load() != 0; }
  std::string cause() const { return ports_[ports_[0]->first_to_fail.load() - 1]->cause.read(); }

 private:
  std::shared_ptr<home> base_;
  std::vector<std::size_t> processes_;
  std::vector<port*> ports_;
  std::size_t own_index_;
  std::uint64_t identity_;
  port& own_;
  bool is_whole_ = false;
  std::mutex failing_;
};

}  // namespace lockstep::detail::shm
