// What a rank says about each collective call, so that ranks that disagree get an error.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include <lockstep/call_site.hpp>
#include <lockstep/detail/combine.hpp>
#include <lockstep/detail/format.hpp>
#include <lockstep/detail/opcode.hpp>

namespace lockstep::detail {

template <class T>
constexpr std::string_view type_name() noexcept {
  std::string_view name =
      __PRETTY_FUNCTION__;  // "... [with T = double; ...]" or "... [T = double]"
  name.remove_prefix(name.find("T = ") + 4);
  const std::size_t semicolon = name.find(';');
  return name.substr(0, semicolon == std::string_view::npos ? name.size() - 1 : semicolon);
}

/// All lambdas count as one operation, because two branches may spell the same one twice.
template <class Operation>
constexpr std::string_view operation_name() noexcept {
  if (opcode_of<Operation> != opcode::own) return name_of(opcode_of<Operation>);
  const std::string_view name = type_name<Operation>();
  return name.find("lambda") == std::string_view::npos ? name : "a lambda";
}

/// Trivially copyable types, and those like `std::pair` that fall short only in their assignment.
template <class T>
concept plain_data =
    std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

/// A value from memory of any alignment.
template <plain_data T>
T load_bytes(const void* source) noexcept {
  alignas(T) std::byte bytes[sizeof(T)];
  return *static_cast<T*>(std::memcpy(bytes, source, sizeof(T)));
}

/// Where the items of a collective over buffers go.
enum class pattern : std::uint8_t {
  none,  ///< It has no buffers.
  all_reduce,
  reduce,
  reduce_scatter,
  scan,
  exclusive_scan,
  broadcast,
  gather,
  all_gather,
  scatter,
  all_to_all,
};

constexpr std::string_view verb_of(pattern shape) noexcept {
  constexpr std::array<std::string_view, 11> verbs = {
      "called all_reduce", "called all_reduce",     "called reduce",    "called reduce_scatter",
      "called scan",       "called exclusive_scan", "called broadcast", "called gather",
      "called all_gather", "called scatter",        "called all_to_all"};
  return verbs[static_cast<std::size_t>(shape)];
}

/// All that is known of a call at compile time.
struct collective_call {
  /// `out[i] = operation(left[i], right[i])`, at any alignment. `out` may be either input.
  using join_function = void(void* operation, std::byte* out, const std::byte* left,
                             const std::byte* right, std::size_t items);

  std::string_view verb;
  std::string_view type = {};
  std::string_view operation = {};
  std::size_t bytes = 0;  ///< Of one item.
  pattern shape = pattern::none;

  /// A reduction has either a `join`, or compiled kernels for its format and opcode.
  join_function* join = nullptr;
  format numbers = format::none;
  opcode code = opcode::own;
  bool saturates = false;

  /// Equal for calls that match. It is zero for `sync`, which then has nothing to add to a check.
  std::uint64_t signature = hash();

  constexpr bool has_count() const noexcept { return shape != pattern::none; }

  constexpr std::uint64_t hash() const noexcept {
    std::uint64_t state = 0xCBF2'9CE4'8422'2325 + 2 * bytes + (saturates ? 1 : 0);  // FNV-1a
    for (const std::string_view text : {verb, type, operation}) {
      for (const char c : text) state = (state ^ static_cast<unsigned char>(c)) * 0x100'0000'01B3;
    }
    return state;
  }
};

inline constexpr collective_call sync_call{.verb = "called sync", .signature = 0};
inline constexpr collective_call barrier_call{.verb = "called barrier"};

template <class T, class Operation>
void join_items(void* operation, std::byte* out, const std::byte* left, const std::byte* right,
                std::size_t items) {
  for (std::size_t at = 0; at < items * sizeof(T); at += sizeof(T)) {
    const T joined = combine(*static_cast<Operation*>(operation), load_bytes<T>(left + at),
                             load_bytes<T>(right + at));
    std::memcpy(out + at, static_cast<const void*>(&joined), sizeof(T));
  }
}

template <pattern Shape, class T>
inline constexpr collective_call movement_call{
    .verb = verb_of(Shape), .type = type_name<T>(), .bytes = sizeof(T), .shape = Shape};

/// With `pattern::none`, it is the `all_reduce` of one value.
template <pattern Shape, class T, class Operation>
constexpr collective_call describe_reduction() noexcept {
  constexpr format numbers = format_of<T>();
  constexpr opcode code = opcode_of<Operation>;
  constexpr bool is_real = numbers == format::float32 || numbers == format::float64;
  static_assert(code != opcode::mean || is_real || is_narrow(numbers),
                "a mean is of float, double or a narrow type");
  static_assert(code != opcode::exact_sum || is_real, "an exact sum is of float or double");
  static_assert(!is_bitwise(code) || !(is_real || is_narrow(numbers)),
                "bitwise operations are for integers");
  static_assert(!saturates<Operation> || (is_narrow(numbers) && code != opcode::own),
                "only a built-in operation on a narrow type can saturate");

  collective_call::join_function* join = nullptr;
  if constexpr (Shape == pattern::none || numbers == format::none || code == opcode::own) {
    join = join_items<T, Operation>;
  }
  return {.verb = verb_of(Shape),
          .type = type_name<T>(),
          .operation = operation_name<Operation>(),
          .bytes = sizeof(T),
          .shape = Shape,
          .join = join,
          .numbers = numbers,
          .code = code,
          .saturates = saturates<Operation>};
}

template <pattern Shape, class T, class Operation>
inline constexpr collective_call reduction_call = describe_reduction<Shape, T, Operation>();

}  // namespace lockstep::detail
