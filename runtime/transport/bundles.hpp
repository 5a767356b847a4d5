// What each process sends towards a reduction: a *bundle*, with a row of items for each of the
// largest subtrees that its ranks make up. A row is wide, unless it is one rank's input. An exact
// sum has no partial results, so there every rank has a row.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/range.hpp>

#include "collective/job.hpp"

namespace lockstep::detail {

class gateway;

/// The subtrees of each process, which never change.
class subtree_table {
 public:
  struct entry {
    range ranks;
    std::vector<range> folded;
    std::vector<std::size_t> single;
  };

  explicit subtree_table(const gateway& gate);

  const entry& operator[](std::size_t process) const noexcept { return entries_[process]; }
  std::span<const entry> entries() const noexcept { return entries_; }

 private:
  std::vector<entry> entries_;
};

/// The layout of one call's bundles. The wide rows come first, which keeps every row aligned.
class bundles {
 public:
  bundles(const gateway& gate, const subtree_table& table, const terms& agreed) noexcept;

  /// The bytes for each item, in one process's bundle, in the largest and in all together.
  std::size_t width_of(std::size_t process) const noexcept;
  std::size_t widest() const noexcept { return widest_; }
  std::size_t total_width() const noexcept { return total_width_; }

  /// Writes `some` of the items of this process's bundle for a window.
  void pack(const job& work, range window, range some, std::byte* bundle) const;

  /// Reduces `some` of a window's items from the local inputs and the other processes' bundles, to
  /// the local outputs and to `copy`, which is for the whole window or null.
  void combine(job& work, range window, range some, std::span<const std::byte* const> others,
               std::byte* copy) const;

 private:
  std::size_t single_row(std::size_t process, std::size_t rank) const noexcept;

  const gateway& gate_;
  const subtree_table& table_;
  std::size_t bytes_;
  std::size_t wide_bytes_;
  bool is_exact_;
  std::size_t widest_ = 0;
  std::size_t total_width_ = 0;
};

}  // namespace lockstep::detail
