// A file in /dev/shm, with locks that show who is alive.
//
// The locks are POSIX record locks. The kernel drops them as their process ends, before it is
// reaped, no child inherits them, and they do not depend on pids. But closing any descriptor of a
// file drops all the process's locks on it, so the process's threads share one `shared_file`.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include <sys/types.h>

namespace lockstep::detail::shm {

/// Any thread may call it. The child of a `fork()` gets neither its descriptor nor its mappings, so
/// it keeps no memory alive, and may only destroy it.
class shared_file {
 public:
  /// Makes the file if `may_create`, and otherwise returns null if there is none. Throws `error` if
  /// it cannot be opened, or is not this user's alone.
  static std::shared_ptr<shared_file> open(const std::string& path, bool may_create);

  /// Only for `open`.
  explicit shared_file(std::string path) noexcept : path_(std::move(path)) {}
  ~shared_file();
  shared_file(const shared_file&) = delete;
  shared_file& operator=(const shared_file&) = delete;

  std::size_t size() const;
  bool is_linked() const;
  /// Does nothing if the path has passed to another file. Callers exclude each other with a lock.
  void unlink() const;

  /// These hold between threads as well as processes.
  bool try_lock(std::size_t byte);
  void unlock(std::size_t byte) noexcept;
  bool is_any_locked(std::size_t first, std::size_t count) const;

  /// Allocates pages now, by the calling thread's NUMA policy, so that using them cannot raise
  /// SIGBUS. Throws `error` if there is no room.
  void reserve(std::size_t offset, std::size_t bytes) const;

  /// An offset is mapped once, always with the same length, and stays mapped.
  std::byte* map(std::size_t offset, std::size_t bytes);

 private:
  class registry;
  struct mapping {
    void* address = nullptr;
    std::size_t bytes = 0;
  };

  std::string path_;
  int descriptor_ = -1;  // negative in the child of a fork
  dev_t device_ = 0;
  ino_t inode_ = 0;
  std::size_t users_ = 1;  // guarded by the registry

  mutable std::mutex mutex_;
  std::set<std::size_t> locks_;
  std::map<std::size_t, mapping> mappings_;
};

}  // namespace lockstep::detail::shm
