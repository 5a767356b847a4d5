#pragma once

#include <cstddef>
#include <vector>

#include <lockstep/function_ref.hpp>
#include <lockstep/group.hpp>
#include <lockstep/state_stream.hpp>

namespace lockstep::rl::detail {

/// A process's line to the others that train with it, which its first rank holds. There may be
/// none.
class peers {
  template <class Signature>
  using callback = function_ref<Signature>;

 public:
  /// `speakers` has one rank of each process.
  explicit peers(group& speakers) : speakers_(speakers), counts_(speakers.size()) {}

  bool is_alone() const noexcept { return speakers_.size() == 1; }
  bool is_first() const noexcept { return speakers_.id() == 0; }
  group& speakers() const noexcept { return speakers_; }

  /// A collective call. Reads what each other process wrote, in their order, unless that is
  /// nothing.
  void swap(callback<void(state_writer&)> write, callback<void(state_reader&)> read);

  /// The same, where only process 0 writes.
  void announce(callback<void(state_writer&)> write, callback<void(state_reader&)> read);

 private:
  group& speakers_;
  state_writer own_;
  state_writer all_;
  std::vector<std::size_t> counts_;
};

}  // namespace lockstep::rl::detail
