// How the processes of a run agree: on a cut, on a failure, and on what is in a checkpoint.
//
// Every agreement is the same collective call. So a process that has failed meets the others at
// whichever one they come to next, and they all learn of it there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <lockstep/function_ref.hpp>
#include <lockstep/state_stream.hpp>

namespace lockstep {
class group;
class process_group;
}  // namespace lockstep

namespace lockstep::detail {

/// Whether going back to a snapshot could help.
bool is_worth_a_retry(const std::exception_ptr& failure) noexcept;
std::string message_in(const std::exception_ptr& failure);

/// One speaker for each process. All the calls but the first three are collective.
class council {
 public:
  enum class occasion : std::uint8_t { other = 1, cut = 2, end = 4 };

  /// Between runs of ranks. Without a group, the process is alone.
  explicit council(process_group* processes = nullptr) noexcept;
  /// Inside a run, which then spreads the failures by itself.
  explicit council(group& speakers) noexcept;

  std::size_t id() const noexcept { return id_; }
  std::size_t size() const noexcept { return size_; }
  bool is_alone() const noexcept { return size_ == 1; }

  /// Returns the bits that any process's `work` did. If that throws anywhere, so does this: the
  /// exception itself where it arose, and elsewhere an `error` that names the process.
  unsigned poll(occasion when, function_ref<unsigned()> work);
  void together(function_ref<void()> work, occasion when = occasion::other);

  /// Once every process has failed, or heard that one has: whether all can try again.
  bool agrees_to_retry(const std::exception_ptr& failure) noexcept;

  std::uint64_t least(std::uint64_t own);
  std::uint64_t most(std::uint64_t own) { return ~least(~own); }

  void broadcast(state_writer& bytes, std::size_t root = 0);

  /// Process 0 gets the others' bytes in `all`, in order.
  void gather(std::span<const std::byte> own, state_writer& all);

  /// Process 0 has so many of `bytes` for each process. The others get theirs there.
  void scatter(state_writer& bytes, std::vector<std::size_t> counts);

 private:
  struct ballot;

  ballot vote(const ballot& own);
  std::exception_ptr share(const ballot& result, const std::exception_ptr& own);

  template <class Call>
  auto speak(const Call& call);

  process_group* processes_ = nullptr;
  group* speakers_ = nullptr;
  std::size_t id_ = 0;
  std::size_t size_ = 1;
  std::optional<bool> agreed_retry_;  // if the last vote found a failure
};

}  // namespace lockstep::detail
