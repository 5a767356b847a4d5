// Collectives whose type and operation are known only at run time, as in a binding to another
// language or an array library. `process_group::call` makes them.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace lockstep {
namespace detail {
struct collective_call;
struct named_call;
}  // namespace detail

class process_group;

/// What a collective does, and to which type. It is immutable, cheap to copy and safe to share
/// between threads.
///
/// `type` is the caller's own name for an item's type. The processes must agree on it, and errors
/// show it.
class named_collective {
 public:
  /// `name` is "broadcast", "gather", "all_gather", "scatter" or "all_to_all". Throws `error` for
  /// another, or for items of no bytes.
  static named_collective movement(std::string_view name, std::string_view type,
                                   std::size_t item_bytes);

  /// `name` is "all_reduce", "reduce", "reduce_scatter", "scan" or "exclusive_scan". `format` is
  /// one of "int8" to "int64", "uint8" to "uint64", "float32" and "float64", or the name of a
  /// narrow type. `operation` is the name of a built-in one, such as "sum". Throws `error` for
  /// another word, or for an operation that the format does not have.
  static named_collective reduction(std::string_view name, std::string_view type,
                                    std::string_view format, std::string_view operation);

  // There are no moves, so that none is ever empty.
  named_collective(const named_collective&) = default;
  named_collective& operator=(const named_collective&) = default;

 private:
  friend process_group;
  explicit named_collective(const detail::collective_call& call);

  std::shared_ptr<const detail::named_call> call_;
};

/// One process's arguments, which mean what they do in `buffer_collectives`. The buffers hold whole
/// items, and the counts are of items.
struct collective_arguments {
  std::span<const std::byte> in = {};  ///< A broadcast ignores it, and works in `out`.
  std::span<std::byte> out = {};
  std::size_t root = 0;  ///< Ignored by a collective that has none.

  /// For uneven blocks. An `all_to_all` has both or neither, and no other has `receive_counts`.
  std::optional<std::span<const std::size_t>> counts = std::nullopt;
  std::optional<std::span<const std::size_t>> receive_counts = std::nullopt;
};

}  // namespace lockstep
