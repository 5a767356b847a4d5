// What a rank says about each collective call, so that ranks that disagree get an error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include <lockstep/detail/combine.hpp>
#include <lockstep/operations.hpp>

namespace lockstep::detail {

/// As a default argument, the caller's place in the source. Clang before 16 cannot use libstdc++'s
/// `std::source_location`.
struct call_site {
  static constexpr call_site here(const char* file = __builtin_FILE(),
                                  int line = __builtin_LINE()) noexcept {
    return {file, line};
  }
  const char* file;
  int line;
};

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
  if (std::is_same_v<Operation, sum_operation>) return "sum";
  if (std::is_same_v<Operation, product_operation>) return "product";
  if (std::is_same_v<Operation, min_operation>) return "min";
  if (std::is_same_v<Operation, max_operation>) return "max";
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

struct collective_call {
  std::string_view verb;
  std::string_view type = {};
  std::string_view operation = {};
  std::size_t bytes = 0;
  void (*join)(void* operation, void* left, const void* right) = nullptr;

  /// Equal for calls that match. It is zero for `sync`, which then has nothing to add to a check.
  std::uint64_t signature = hash();

  constexpr std::uint64_t hash() const noexcept {
    std::uint64_t state = 0xCBF2'9CE4'8422'2325 + bytes;  // FNV-1a
    for (const std::string_view text : {verb, type, operation}) {
      for (const char c : text) state = (state ^ static_cast<unsigned char>(c)) * 0x100'0000'01B3;
    }
    return state;
  }
};

inline constexpr collective_call sync_call{.verb = "called sync", .signature = 0};

template <class T, class Operation>
inline constexpr collective_call all_reduce_call{
    .verb = "called all_reduce",
    .type = type_name<T>(),
    .operation = operation_name<Operation>(),
    .bytes = sizeof(T),
    .join = [](void* operation, void* left, const void* right) {
      const T joined =
          combine(*static_cast<Operation*>(operation), load_bytes<T>(left), load_bytes<T>(right));
      std::memcpy(left, &joined, sizeof(T));
    }};

}  // namespace lockstep::detail
