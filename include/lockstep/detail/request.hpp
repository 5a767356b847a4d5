#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <type_traits>

#include <lockstep/detail/collective_call.hpp>
#include <lockstep/detail/range_concepts.hpp>
#include <lockstep/detail/rank_record.hpp>

namespace lockstep::detail {

template <class Range>
using buffer_item = std::ranges::range_value_t<Range>;

template <class Range>
concept input_buffer = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                       plain_data<buffer_item<Range>>;

/// Writable, and not a temporary that owns its items.
template <class Range>
concept output_buffer =
    input_buffer<Range> && std::ranges::borrowed_range<Range> &&
    !std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<Range>>>;

template <class Out, class In>
concept output_for = output_buffer<Out> && std::same_as<buffer_item<Out>, buffer_item<In>>;

/// What a collective takes as one value. A `std::array` is one, and a span is not.
template <class T>
concept single_value = plain_data<T> && !std::is_array_v<T> && !std::ranges::borrowed_range<T>;

/// What it takes as both its input and its output. Only a blocking call, whose `Result` is void,
/// has a form for one value to leave a `std::array` to.
template <class Range, class Result>
concept in_place_buffer =
    output_buffer<Range> && !(std::is_void_v<Result> && single_value<std::remove_cvref_t<Range>>);

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t Size>
inline constexpr bool is_std_array<std::array<T, Size>> = true;

/// A built-in operation takes a `std::array` item by item, and a user's takes it whole.
template <class T, class Operation>
concept combined_by_item = is_std_array<T> && opcode_of<Operation> != opcode::own;

template <class Operation, class T>
auto as_buffer(T& value) noexcept {
  if constexpr (combined_by_item<T, Operation>) {
    return std::span(value);
  } else {
    return std::span(&value, 1);
  }
}

/// A count for each rank: a span that can also be written as a list in braces.
struct counts_view : std::span<const std::size_t> {
  using span::span;
  counts_view(span counts) noexcept : span(counts) {}
  counts_view(std::initializer_list<std::size_t> counts) noexcept
      : span(counts.begin(), counts.size()) {}
};

/// One rank's arguments to a collective over buffers, not yet checked.
struct request {
  const collective_call& call;
  call_site site;
  const void* in;
  std::size_t in_items;
  void* out;
  std::size_t out_items;
  std::size_t root = rank_record::no_root;
  /// Each rank's share of a buffer that is divided unevenly. Of the input, for `all_to_all`.
  const std::span<const std::size_t>* counts = nullptr;
  const std::span<const std::size_t>* receive_counts = nullptr;
  void* operation = nullptr;

  /// The length that an error shows.
  std::size_t own_count() const noexcept {
    return call.shape == pattern::scatter ? out_items : in_items;
  }
};

}  // namespace lockstep::detail
