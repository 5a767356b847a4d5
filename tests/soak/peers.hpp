#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include <lockstep/lockstep.hpp>

#include "soak/dice.hpp"

namespace lockstep::soak {

/// How the names of this process's files in /dev/shm begin.
std::string shm_prefix();

/// A process group of this process and some forks of it, one of which may be doomed.
class peers {
 public:
  peers(dice& roll, bool has_victim);

  std::size_t size() const noexcept { return size_; }
  std::optional<std::size_t> victim() const noexcept { return victim_; }

  /// Has all of them join and call `body`. The victim must be killed in it, and then the others'
  /// must throw an error that names it. The calling process has no other thread.
  void run(const std::function<void(process_group&)>& body) const;

 private:
  void join_as(std::size_t id, const std::string& name,
               const std::function<void(process_group&)>& body) const;

  std::size_t size_;
  std::size_t own_id_;
  std::optional<std::size_t> victim_;
};

}  // namespace lockstep::soak
