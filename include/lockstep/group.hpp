#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <lockstep/buffer_collectives.hpp>
#include <lockstep/detail/async_collectives.hpp>
#include <lockstep/detail/chunk_plan.hpp>
#include <lockstep/detail/membership.hpp>
#include <lockstep/range.hpp>
#include <lockstep/sparse_vector.hpp>

namespace lockstep {

class device_group;
class rank;

/// A rank's place among some of a run's ranks. A `rank` is the group of all of them. Only that
/// rank's own body may use it, and not from inside a loop or task that it starts.
///
/// A group's ranks make the same collective calls in the same order, and each call is a barrier:
/// what any of them did before it is visible to all afterwards. If a rank throws, returns early or
/// makes a different call, the others' calls throw an `error` that names it.
///
/// The calls work in catch blocks and destructors too. Once the run has failed, a rank that is
/// unwinding returns from them at once; a destructor that may also run at the normal end of its
/// scope must be `noexcept(false)` to call them.
class group : public buffer_collectives<group, void> {
 public:
  group(group&&) noexcept = default;
  group& operator=(group&&) noexcept = default;
  group(rank&&) = delete;
  group& operator=(rank&&) = delete;

  /// From 0 to `size() - 1`, in topology order.
  std::size_t id() const noexcept { return place_.id(); }
  std::size_t size() const noexcept { return place_.size(); }

  /// The id in the whole run of the rank that is `member` here. Throws `error` if there is none.
  std::size_t rank_of(std::size_t member) const { return place_.rank_of(member); }

  /// This rank's share of the indexes below `n`. It is `even_part(n, size(), id())`.
  /// Throws `error` if `n` was negative.
  range block(std::size_t n) const { return even_part(detail::checked_extent(n), size(), id()); }

  /// Only waits for the others. Unlike `rank::sync`, it delivers nothing.
  void barrier(call_site at = call_site::here()) { place_.meet(detail::barrier_call, at); }

  using buffer_collectives::all_reduce;
  using buffer_collectives::broadcast;
  using buffer_collectives::exclusive_scan;
  using buffer_collectives::scan;

  /// These four take one value where the forms in `buffer_collectives` take buffers. It comes by
  /// reference, so that a C array is a buffer rather than a pointer.
  template <detail::single_value T, class Operation>
  [[nodiscard]] T all_reduce(const T& value, Operation operation,
                             call_site at = call_site::here()) {
    if constexpr (!detail::narrow_type<T> && !detail::combined_by_item<T, Operation> &&
                  std::is_invocable_v<Operation&, T, T>) {
      return place_.all_reduce(value, operation, at);
    } else {
      T result = value;
      all_reduce(detail::as_buffer<Operation>(result), std::move(operation), at);
      return result;
    }
  }
  template <detail::single_value T>
  [[nodiscard]] T broadcast(const T& value, std::size_t root, call_site at = call_site::here()) {
    T result = value;
    broadcast(std::span(&result, 1), root, at);
    return result;
  }
  template <detail::single_value T, class Operation>
  [[nodiscard]] T scan(const T& value, Operation operation, call_site at = call_site::here()) {
    T result = value;
    scan(detail::as_buffer<Operation>(result), std::move(operation), at);
    return result;
  }
  /// Rank 0 gets `identity`.
  template <detail::single_value T, class Operation>
    requires(!std::ranges::range<T>)
  [[nodiscard]] T exclusive_scan(T value, std::type_identity_t<T> identity, Operation operation,
                                 call_site at = call_site::here()) {
    exclusive_scan(std::span(&value, 1), std::span(&identity, 1), std::move(operation), at);
    return identity;
  }

  /// Leaves the sum in every rank's vector, to the same bits as for dense ones, but never -0.
  template <class Real>
  void all_reduce(sparse_vector<Real>& vector, detail::sum_operation /*sum*/,
                  call_site at = call_site::here()) {
    place_.add_up(vector, at);
  }

  /// The collectives over buffers, in forms that return at once and are not barriers:
  /// `pending work = self.async().all_reduce(data, sum);`
  ///
  /// The ranks start the same ones in the same order. Those under way must not share an output.
  /// Workers advance them whenever they would otherwise wait. A rank's 33rd waits for its first.
  detail::async_collectives async() noexcept { return detail::async_collectives(place_); }

  /// A collective call that makes a group of each set of ranks with the same colour, in the order
  /// that they have here. Groups meet apart from each other, and last until the run ends at most.
  [[nodiscard]] group split(std::int64_t colour, call_site at = call_site::here()) {
    return group(place_.split(colour, at));
  }

  /// The same, by the NUMA node of each rank's worker. So its results depend on the machine.
  [[nodiscard]] group split_by_numa(call_site at = call_site::here()) {
    return split(place_.numa_node(), at);
  }

 private:
  friend buffer_collectives;
  friend device_group;
  friend rank;
  explicit group(detail::membership place) noexcept : place_(std::move(place)) {}

  void submit(const detail::request& asked) { place_.collect(asked); }

  template <class Operation>
  void submit(detail::request& asked, Operation& operation) {
    asked.operation = static_cast<void*>(&operation);
    submit(asked);
  }

  detail::membership place_;
};

}  // namespace lockstep
