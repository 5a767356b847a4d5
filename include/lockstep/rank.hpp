#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <lockstep/detail/chunk_plan.hpp>
#include <lockstep/detail/collective_call.hpp>
#include <lockstep/detail/first_failure.hpp>
#include <lockstep/detail/pair_line.hpp>
#include <lockstep/detail/rank_record.hpp>
#include <lockstep/range.hpp>

namespace lockstep {
namespace detail {
class endpoint;
class team;
struct crew;
struct rank_access;
}  // namespace detail

/// One of the copies of a body that `runtime::run` runs side by side. Only that body itself
/// may call its collectives, and not from inside a loop or task that it starts.
///
/// Every rank makes the same collective calls in the same order, and each call is a barrier: what
/// any rank did before it is visible to all afterwards. If a rank throws, returns early or makes a
/// different call, the others' calls throw an `error` that names it.
///
/// The calls work in catch blocks and destructors too. Once the run has failed, a rank that is
/// unwinding returns from them at once; a destructor that may also run at the normal end of its
/// scope must be `noexcept(false)` to call them.
class rank {
 public:
  rank(const rank&) = delete;
  rank& operator=(const rank&) = delete;

  /// From 0 to `size() - 1`, in topology order.
  std::size_t id() const noexcept { return id_; }
  std::size_t size() const noexcept { return size_; }

  /// This rank's share of the indexes below `n`. Shares are consecutive and differ by at most one.
  /// Throws `error` if `n` was negative.
  range block(std::size_t n) const {
    return detail::even_part(detail::checked_extent(n), size_, id_);
  }

  /// Lets the worker's other fibers run. Collectives and Lockstep's barriers do so by themselves.
  void yield();

  /// Ends the superstep, and delivers its messages, puts and gets. The ranks must hold the same
  /// mailboxes and distributed arrays.
  void sync(detail::call_site site = detail::call_site::here()) {
    const std::uint64_t number = begin(detail::sync_call, site);
    if (record_.sync_signature() != 0) {
      sync_and_deliver(number);
    } else {
      meet(detail::sync_call, number);
    }
    record_.end_superstep();
  }

  /// Combines every rank's value with an associative operation and gives all ranks the same result.
  /// Values combine in a fixed binary tree over the ranks' ids, on any machine. Any rank's
  /// `operation` may be the one that is called.
  template <class T, class Operation>
  T all_reduce(T value, Operation operation, detail::call_site site = detail::call_site::here()) {
    static_assert(detail::plain_data<T>, "ranks exchange trivially copyable values");
    const detail::collective_call& call = detail::all_reduce_call<T, Operation>;
    const std::uint64_t number = begin(call, site);
    if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
      if (pair_ != nullptr) {
        std::memcpy(&pair_->of(id_, number).value, &value, sizeof(T));
        if (!meet_as_pair(call.signature, number)) return value;
        const T other = detail::load_bytes<T>(&pair_->of(1 - id_, number).value);
        return detail::combine(operation, id_ == 0 ? value : other, id_ == 0 ? other : value);
      }
    }
    if (pair_ == nullptr || meet_as_pair(call.signature, number))
      meet_in_tree(call, call.signature, static_cast<void*>(&value),
                   static_cast<void*>(&operation));
    return value;
  }

 private:
  friend detail::team;
  friend detail::endpoint;
  friend detail::rank_access;
  rank(detail::team& team, detail::crew& crew, std::size_t id);

  std::uint64_t begin(const detail::collective_call& call, detail::call_site site) {
    if (detail::this_thread.in_task) [[unlikely]] {
      refuse_task();
    }
    return record_.begin(call, site);
  }

  // These return false if the run has failed and this rank is unwinding already.
  bool meet(const detail::collective_call& call, std::uint64_t number) {
    if (pair_ != nullptr) return meet_as_pair(call.signature, number);
    return meet_in_tree(call, call.signature, nullptr, nullptr);
  }

  bool meet_as_pair(std::uint64_t signature, std::uint64_t number) {
    if (failure_.has_happened()) [[unlikely]] {
      return abandon();
    }
    const std::uint64_t note = detail::pair_line::note(number, signature);
    pair_->of(id_, number).note = note;
    pair_->asleep().wake_all();
    const auto& other = pair_->of(1 - id_, number).note;
    return detail::glance([&] { return other == note; }, crowd_) || await_pair(note, number);
  }
  bool await_pair(std::uint64_t note, std::uint64_t number);
  bool meet_in_tree(const detail::collective_call& call, std::uint64_t signature, void* value,
                    void* operation);
  bool abandon();

  void sync_and_deliver(std::uint64_t number);
  [[noreturn]] void refuse_task() const;

  detail::team& team_;
  detail::crew& crew_;
  const detail::first_failure& failure_;
  detail::rank_record& record_;
  detail::pair_line* pair_;
  std::size_t id_;
  std::size_t size_;
  detail::crowding crowd_;
  bool was_unwinding_ = false;  // in a call that failed
};

}  // namespace lockstep
