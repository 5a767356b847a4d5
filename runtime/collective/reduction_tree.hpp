// Where ranks meet: a combining tree with a gate and room for a value at each node.
//
// Ranks leave their values in their cells, and each worker arrives at its node. The last to arrive
// there checks that all made the same call, folds their cells in the fixed order and goes on to the
// parent; the rest wait. On the way back it copies the result into each node that it closed, and
// opens the gate. So values cross into another cache, NUMA node or package once going up and once
// coming down.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include <lockstep/detail/collective_call.hpp>
#include <lockstep/detail/first_failure.hpp>
#include <lockstep/detail/gate.hpp>
#include <lockstep/detail/wait.hpp>

#include "topology/combining_tree.hpp"

namespace lockstep::detail {

class reduction_tree {
 public:
  enum class outcome : std::uint8_t { met, mismatch, abandoned };

  /// One collective call, as a rank makes it.
  struct visit {
    const collective_call& call;
    std::uint64_t signature;
    void* value = nullptr;
    void* operation = nullptr;
  };

  /// The ranks are dealt to the members of `shape` in even blocks. Waits are abandoned once
  /// `failure` has happened and `wake_all` has been called.
  reduction_tree(combining_tree shape, std::size_t ranks, crowding crowd,
                 const first_failure& failure);

  void deposit(std::size_t rank, const visit& mine) {
    if (const std::size_t bytes = mine.call.bytes; bytes > 0) {
      std::memcpy(cells_[rank].value.make_room(bytes), mine.value, bytes);
    }
  }

  /// For a worker whose ranks have all deposited. Replaces the value with the result. An exception
  /// from the operation passes through; after that or a mismatch, the others wait until they are
  /// abandoned.
  outcome meet(std::size_t worker, const visit& mine);

  void wake_all() noexcept;

 private:
  // A small value shares a cache line with the gate in front of it.
  class payload {
   public:
    std::byte* make_room(std::size_t bytes) {
      if (bytes > small_.size() && bytes > large_.size()) large_.resize(bytes);
      return at(bytes);
    }
    std::byte* at(std::size_t bytes) {
      return bytes <= small_.size() ? small_.data() : large_.data();
    }

   private:
    std::array<std::byte, 48> small_ = {};
    std::vector<std::byte> large_;
  };

  struct alignas(line_pair) cell {
    payload value;
  };

  struct alignas(line_pair) junction {
    explicit junction(std::uint32_t count)
        : entry(gate::pace(count, true), count), steps(count, true), inputs(count) {}

    gate entry;
    std::atomic<std::uint64_t> signatures = 0;  // the sum of the arrivals'
    payload result;

    alignas(line_pair) gate::pace steps;
    std::uint32_t inputs;
    sleepers asleep;
  };

  std::size_t first_rank(std::size_t worker) const noexcept;
  void join(const visit& mine, std::size_t left, std::size_t right);
  outcome climb(std::size_t node, const visit& mine);
  outcome await(junction& here, phase awaited, const visit& mine);

  combining_tree shape_;
  crowding crowd_;
  const first_failure& failure_;
  std::vector<cell> cells_;
  std::vector<std::unique_ptr<junction>> junctions_;
};

}  // namespace lockstep::detail
