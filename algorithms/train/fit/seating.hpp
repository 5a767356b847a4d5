#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <lockstep/process_group.hpp>
#include <lockstep/rank.hpp>

namespace lockstep::train::detail {

/// One rank's groups in training. In one process they are all the run itself.
///
/// There is a rank for each shard, and a spare one for each process beyond those.
class seating {
 public:
  /// A collective call.
  seating(rank& self, std::size_t shards, const process_group* across)
      : self_(self), is_spare_(self.id() >= shards) {
    if (across == nullptr || across->size() == 1) return;
    home_ = self.split(static_cast<std::int64_t>(across->id()));
    leaders_ = self.split(leads() ? 0 : 1);
    if (self.size() > shards) shards_ = self.split(is_spare_ ? 1 : 0);
  }

  bool is_spare() const noexcept { return is_spare_; }
  bool is_in_one_process() const noexcept { return !home_; }
  /// Whether it is its process's first rank.
  bool leads() const noexcept { return home().id() == 0; }

  rank& all() const noexcept { return self_; }
  group& shards() noexcept { return shards_ ? *shards_ : self_; }
  /// The ranks of this process.
  const group& home() const noexcept { return home_ ? *home_ : self_; }
  /// For one that leads, among several processes.
  group& leaders() noexcept { return leaders_ ? *leaders_ : self_; }

 private:
  rank& self_;
  bool is_spare_;
  std::optional<group> home_;
  std::optional<group> leaders_;
  std::optional<group> shards_;
};

}  // namespace lockstep::train::detail
