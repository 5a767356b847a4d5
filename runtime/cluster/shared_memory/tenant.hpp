// A process's place in a group's file, from joining until the last of its transports has gone.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cluster/shared_memory/segment.hpp"
#include "cluster/shared_memory/shared_file.hpp"
#include "workers/fork_guard.hpp"

namespace lockstep::detail::shm {

/// Once all have joined, any thread may call it. joining.cpp has what comes before.
class tenant {
 public:
  /// Takes a seat in the lobby, and does not wait for the others. Throws `error`, as do those who
  /// are there already, if it does not fit in with them.
  tenant(std::string_view name, std::size_t id, std::size_t size,
         std::chrono::duration<double> join_timeout);
  /// Leaves.
  ~tenant();
  tenant(const tenant&) = delete;
  tenant& operator=(const tenant&) = delete;

  /// Throws `error` if the group is refused. If `look` throws, it refuses the group.
  void await_others(look_function look);

  std::size_t id() const noexcept { return id_; }
  std::size_t size() const noexcept { return size_; }
  crowding crowd() const noexcept { return crowd_; }
  std::string name_of(std::size_t process) const;

  /// Then the shared memory is not mapped.
  bool is_in_child() const noexcept { return forks_.is_in_child(); }

  presence presence_of(std::size_t process) const { return lobby_->seats[process].state.load(); }

  /// Finds out whether all are alive, unless some process has just done so.
  void call_roll();
  /// As far as any roll call has found.
  std::optional<std::size_t> first_dead() const noexcept {
    const std::uint32_t found = lobby_->first_dead.load();
    return found == 0 ? std::nullopt : std::optional<std::size_t>(found - 1);
  }

  /// A process's share of a storey.
  std::byte* part(std::size_t storey, std::size_t process) const {
    return file_->map(offset_of(storey, 0), size_ * port_bytes) + process * port_bytes;
  }
  void reserve(std::size_t storey, std::size_t process, std::size_t offset,
               std::size_t bytes) const {
    file_->reserve(offset_of(storey, process) + offset, bytes);
  }

 private:
  std::size_t offset_of(std::size_t storey, std::size_t process) const noexcept {
    return lobby_bytes + (storey * size_ + process) * port_bytes;
  }
  std::optional<std::size_t> find_dead(std::size_t seats) const;

  bool try_to_enter();
  bool is_abandoned() const;
  void sit_down();
  bool refuse(std::string_view cause) noexcept;
  void check_on_others();
  std::string about_joining(const std::string& trouble) const;

  std::string name_;
  std::size_t id_;
  std::size_t size_;
  std::chrono::duration<double> join_timeout_;
  deadline join_by_;
  fork_guard forks_;
  std::shared_ptr<shared_file> file_;
  lobby* lobby_ = nullptr;
  crowding crowd_ = crowding::shared_cores;

  std::atomic<deadline> next_roll_call_{};
  std::atomic<std::uint64_t> roll_calls_seen_ = 0;
};

}  // namespace lockstep::detail::shm
