#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <lockstep/detail/range_concepts.hpp>
#include <lockstep/detail/request.hpp>

namespace lockstep {

/// The collectives over buffers. In a `group` they return when the work is done, and through
/// `group::async` they return a `pending`.
///
/// A buffer is a span, a vector or any contiguous range of plain data. Other workers read and write
/// it while the call lasts. Reductions combine item by item, in a fixed binary tree over the ranks'
/// ids, and any rank's `operation` may be the one that is called, on several workers at once.
///
/// `in` and `out` either do not overlap, or the call is in place: they are the same, or the smaller
/// is this rank's own block of the larger. A buffer that only the root needs may be empty
/// elsewhere. Without `counts` the ranks' blocks are equally long; with them, all ranks pass the
/// same.
///
/// A bad root, size or overlap throws `error` at the call, which then has not happened. If ranks
/// differ in the call, count, type, operation or root, the run fails before any buffer is written.
template <class Self, class Result>
class buffer_collectives {
  using pattern = detail::pattern;
  using counts_view = detail::counts_view;

 public:
  /// Every rank gets the reduction.
  template <detail::input_buffer In, detail::output_for<In> Out, class Operation>
  Result all_reduce(In&& in, Out&& out, Operation operation, call_site at = call_site::here()) {
    return combine<pattern::all_reduce>(std::forward<In>(in), out, operation, at);
  }
  template <detail::in_place_buffer<Result> Data, class Operation>
  Result all_reduce(Data&& data, Operation operation, call_site at = call_site::here()) {
    return combine<pattern::all_reduce>(data, data, operation, at);
  }

  /// The root gets the reduction.
  template <detail::input_buffer In, detail::output_for<In> Out, class Operation>
  Result reduce(In&& in, Out&& out, Operation operation, std::size_t root,
                call_site at = call_site::here()) {
    return combine<pattern::reduce>(std::forward<In>(in), out, operation, at, root);
  }
  template <detail::output_buffer Data, class Operation>
  Result reduce(Data&& data, Operation operation, std::size_t root,
                call_site at = call_site::here()) {
    return combine<pattern::reduce>(data, data, operation, at, root);
  }

  /// Each rank gets its block of the reduction.
  template <detail::input_buffer In, detail::output_for<In> Out, class Operation>
  Result reduce_scatter(In&& in, Out&& out, Operation operation, call_site at = call_site::here()) {
    return combine<pattern::reduce_scatter>(std::forward<In>(in), out, operation, at);
  }
  template <detail::input_buffer In, detail::output_for<In> Out, class Operation>
  Result reduce_scatter(In&& in, Out&& out, counts_view counts, Operation operation,
                        call_site at = call_site::here()) {
    return combine<pattern::reduce_scatter>(std::forward<In>(in), out, operation, at, no_root,
                                            &counts);
  }

  /// Each rank gets the reduction over the ranks up to itself.
  template <detail::input_buffer In, detail::output_for<In> Out, class Operation>
  Result scan(In&& in, Out&& out, Operation operation, call_site at = call_site::here()) {
    return combine<pattern::scan>(std::forward<In>(in), out, operation, at);
  }
  template <detail::in_place_buffer<Result> Data, class Operation>
  Result scan(Data&& data, Operation operation, call_site at = call_site::here()) {
    return combine<pattern::scan>(data, data, operation, at);
  }

  /// Each rank gets the reduction over the ranks before it. Rank 0's `out` stays as it is.
  template <detail::input_buffer In, detail::output_for<In> Out, class Operation>
  Result exclusive_scan(In&& in, Out&& out, Operation operation, call_site at = call_site::here()) {
    return combine<pattern::exclusive_scan>(std::forward<In>(in), out, operation, at);
  }

  /// Every rank gets the root's `data`.
  template <detail::in_place_buffer<Result> Data>
  Result broadcast(Data&& data, std::size_t root, call_site at = call_site::here()) {
    return move<pattern::broadcast>(data, data, at, root);
  }

  /// The root gets all the inputs, in rank order.
  template <detail::input_buffer In, detail::output_for<In> Out>
  Result gather(In&& in, Out&& out, std::size_t root, call_site at = call_site::here()) {
    return move<pattern::gather>(std::forward<In>(in), out, at, root);
  }
  template <detail::input_buffer In, detail::output_for<In> Out>
  Result gather(In&& in, Out&& out, counts_view counts, std::size_t root,
                call_site at = call_site::here()) {
    return move<pattern::gather>(std::forward<In>(in), out, at, root, &counts);
  }

  /// Every rank gets all the inputs, in rank order.
  template <detail::input_buffer In, detail::output_for<In> Out>
  Result all_gather(In&& in, Out&& out, call_site at = call_site::here()) {
    return move<pattern::all_gather>(std::forward<In>(in), out, at);
  }
  template <detail::input_buffer In, detail::output_for<In> Out>
  Result all_gather(In&& in, Out&& out, counts_view counts, call_site at = call_site::here()) {
    return move<pattern::all_gather>(std::forward<In>(in), out, at, no_root, &counts);
  }

  /// Each rank gets its block of the root's input.
  template <detail::input_buffer In, detail::output_for<In> Out>
  Result scatter(In&& in, Out&& out, std::size_t root, call_site at = call_site::here()) {
    return move<pattern::scatter>(std::forward<In>(in), out, at, root);
  }
  template <detail::input_buffer In, detail::output_for<In> Out>
  Result scatter(In&& in, Out&& out, counts_view counts, std::size_t root,
                 call_site at = call_site::here()) {
    return move<pattern::scatter>(std::forward<In>(in), out, at, root, &counts);
  }

  /// Block `j` of rank `i`'s input becomes block `i` of rank `j`'s output. Either all ranks call it
  /// in place or none does. In place, a rank's two lists of counts are equal.
  template <detail::input_buffer In, detail::output_for<In> Out>
  Result all_to_all(In&& in, Out&& out, call_site at = call_site::here()) {
    return move<pattern::all_to_all>(std::forward<In>(in), out, at);
  }
  template <detail::input_buffer In, detail::output_for<In> Out>
  Result all_to_all(In&& in, Out&& out, counts_view send_counts, counts_view receive_counts,
                    call_site at = call_site::here()) {
    return move<pattern::all_to_all>(std::forward<In>(in), out, at, no_root, &send_counts,
                                     &receive_counts);
  }

 private:
  friend Self;
  buffer_collectives() = default;

  static constexpr std::size_t no_root = detail::rank_record::no_root;

  template <class In, class Out>
  static detail::request describe(const detail::collective_call& call, call_site at, In&& in,
                                  Out& out, std::size_t root, const counts_view* counts) {
    static_assert(std::is_void_v<Result> || std::ranges::borrowed_range<In>,
                  "the input of an asynchronous collective cannot be a temporary");
    return {.call = call,
            .site = at,
            .in = std::ranges::data(in),
            .in_items = std::ranges::size(in),
            .out = std::ranges::data(out),
            .out_items = std::ranges::size(out),
            .root = root,
            .counts = counts};
  }

  template <detail::pattern Shape, class In, class Out, class Operation>
  Result combine(In&& in, Out& out, Operation& operation, call_site at, std::size_t root = no_root,
                 const counts_view* counts = nullptr) {
    detail::request asked =
        describe(detail::reduction_call<Shape, detail::buffer_item<In>, Operation>, at,
                 std::forward<In>(in), out, root, counts);
    return static_cast<Self*>(this)->submit(asked, operation);
  }

  template <detail::pattern Shape, class In, class Out>
  Result move(In&& in, Out& out, call_site at, std::size_t root = no_root,
              const counts_view* counts = nullptr, const counts_view* receive_counts = nullptr) {
    detail::request asked = describe(detail::movement_call<Shape, detail::buffer_item<In>>, at,
                                     std::forward<In>(in), out, root, counts);
    asked.receive_counts = receive_counts;
    return static_cast<Self*>(this)->submit(asked);
  }
};

}  // namespace lockstep
