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
#include <memory>
#include <vector>

#include <lockstep/detail/first_failure.hpp>
#include <lockstep/detail/gate.hpp>
#include <lockstep/detail/wait.hpp>
#include <lockstep/function_ref.hpp>

#include "collective/seating.hpp"
#include "topology/combining_tree.hpp"

namespace lockstep::detail {

class reduction_tree {
 public:
  enum class outcome : std::uint8_t { met, mismatch, abandoned };

  /// A value this small travels in the cache line of the gate in front of it.
  static constexpr std::size_t bytes_in_line = 48;

  /// What is reduced at a meeting, if anything.
  struct cargo {
    std::size_t bytes = 0;
    std::byte* result = nullptr;
    function_ref<void(std::byte* left, const std::byte* right)> join = {};
    /// Run by the last of all to arrive, before anyone leaves. False abandons the meeting.
    function_ref<bool()> at_root = {};
  };

  /// The members of `shape` are the crews of `seats`, which must outlive the tree. Waits are
  /// abandoned once `failure` has happened and `wake_all` has been called.
  reduction_tree(combining_tree shape, const seating& seats, crowding crowd,
                 const first_failure& failure);

  /// Where the value of the subtree that starts at a rank goes. Only its crew may ask.
  std::byte* cell(std::size_t rank, std::size_t bytes) {
    return cells_[rank].value.make_room(bytes);
  }

  /// Turns one value for each of a crew's ranks into the crew's complete subtrees.
  void fold_crew(std::size_t crew, const cargo& load);

  /// For a crew whose subtrees are in their cells. An exception from the join passes through; after
  /// that or a mismatch, the others wait until they are abandoned.
  outcome meet(std::size_t crew, std::uint64_t signature, const cargo& load) {
    return climb(shape_.entry(crew), signature, load);
  }

  void wake_all() noexcept;

 private:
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
    std::array<std::byte, bytes_in_line> small_ = {};
    std::vector<std::byte> large_;
  };

  struct alignas(line_pair) leaf {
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

  void join(const cargo& load, std::size_t left, std::size_t right);
  outcome climb(std::size_t node, std::uint64_t signature, const cargo& load);
  outcome await(junction& here, phase awaited, const cargo& load);

  combining_tree shape_;
  const seating& seats_;
  crowding crowd_;
  const first_failure& failure_;
  std::vector<leaf> cells_;
  std::vector<std::unique_ptr<junction>> junctions_;
};

}  // namespace lockstep::detail
