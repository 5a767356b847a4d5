#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>

#include "../../vertex_names.hpp"

namespace lockstep::graph::readers {

/// A batch of edges whose ends are still names: the first edge's two, then the second's, and so on.
class name_pairs {
 public:
  void add(std::string_view prefix, std::string_view name) {
    if (!prefix.empty()) text_ += prefix;
    text_ += name;
    starts_.push_back(text_.size());
  }
  void clear() {
    text_.clear();
    starts_.resize(1);
  }
  /// In edges.
  std::size_t size() const { return starts_.size() / 2; }

 private:
  friend class name_table;

  struct lookup {
    std::uint64_t hash;
    std::size_t index;
  };

  std::string_view name(std::size_t i) const {
    return {text_.data() + starts_[i], starts_[i + 1] - starts_[i]};
  }

  std::string text_;
  std::vector<std::size_t> starts_ = {0};
  // The table's working memory, kept here to be used again.
  std::vector<std::uint64_t> hashes_;
  std::vector<lookup> by_shard_;
};

/// Gives each distinct name a ticket. Tickets depend on timing, so once every name is in, they are
/// exchanged for the names' places in sorted order, which do not.
class name_table {
 public:
  /// Writes the batch's edges, with tickets for ends. Several threads may call this at once.
  void look_up(name_pairs& batch, std::span<edge> edges);
  /// For a reader that works alone. Requires a name that is not empty.
  vertex look_up(std::string_view name);

  void clear() { shards_ = std::vector<shard>(shard_count); }
  std::size_t size() const;
  /// About how much memory the names hold.
  std::size_t bytes() const;

  struct numbering {
    std::vector<vertex> by_ticket;
    vertex_names names;
  };
  /// Orders the names by their stems, then by the numbers that they end in.
  numbering sort(runtime& rt) const;

 private:
  // A batch takes each shard's lock once, so the shards need only outnumber the threads that
  // usually collide.
  static constexpr std::size_t shard_count = 64;

  /// An open-addressing hash table.
  class alignas(64) shard {
   public:
    std::mutex mutex;

    void prefetch(std::uint64_t hash) const { __builtin_prefetch(&slots_[home(hash)]); }
    /// The name's index in this shard, after adding it if it is new.
    std::uint32_t find_or_add(std::string_view name, std::uint64_t hash);

    std::size_t size() const { return starts_.size() - 1; }
    std::size_t bytes() const { return text_.size() + slots_.size() * sizeof(slot); }
    std::string_view name(std::size_t i) const {
      return {text_.data() + starts_[i], starts_[i + 1] - starts_[i]};
    }

   private:
    struct slot {
      std::uint64_t hash;
      std::uint32_t length;  // 0 in a free slot
      std::uint32_t index;
    };

    std::size_t home(std::uint64_t hash) const { return hash / shard_count & (slots_.size() - 1); }
    void grow();

    std::vector<slot> slots_ = std::vector<slot>(16);
    std::string text_;
    std::vector<std::size_t> starts_ = {0};
  };

  std::vector<shard> shards_ = std::vector<shard>(shard_count);
};

}  // namespace lockstep::graph::readers
