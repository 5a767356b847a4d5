// A copy of a run's state in memory, and the moving of registered state into and out of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lockstep/state_stream.hpp>

namespace lockstep::detail {

struct kept_item;

struct snapshot {
  struct section {
    std::string name;
    state_writer contents;
  };
  using part = std::vector<section>;
  using setting = std::pair<std::string, std::string>;

  std::uint64_t step = 0;
  std::vector<setting> settings;
  part shared;
  std::vector<part> ranks;  // nothing in them depends on which worker ran a rank
};

/// Large copies, put off so that several workers can share them. Slice `i` is the same share of
/// each array, and so lies near the worker that has that share of a loop.
class copy_list {
 public:
  /// Does a small one at once. Without a source, it only makes the pages exist.
  void add(std::span<std::byte> to, const std::byte* from);

  bool empty() const noexcept { return copies_.empty(); }
  void clear() noexcept { copies_.clear(); }

  /// Does slices `first` up to `last` of so many.
  void run(std::size_t first, std::size_t last, std::size_t slices) const noexcept;
  void run_all() const noexcept { run(0, 1, 1); }

 private:
  struct copy {
    std::span<std::byte> to;
    const std::byte* from;
  };
  std::vector<copy> copies_;
};

/// Each of these three is complete once `copies` has run.
///
/// `reserve` takes the page faults that a first `capture` would otherwise take.
void reserve(std::span<const kept_item> items, snapshot::part& part, copy_list& copies);
void capture(std::span<const kept_item> items, snapshot::part& part, copy_list& copies);

/// Throws `checkpoint_error` if the part does not fit the items. Names and sizes are checked before
/// anything is changed.
void restore(std::span<const kept_item> items, const snapshot::part& part, copy_list& copies);

/// After `restore` and its copies: calls the `load` functions, which may thus use the plain state.
void load(std::span<const kept_item> items, const snapshot::part& part);

}  // namespace lockstep::detail
