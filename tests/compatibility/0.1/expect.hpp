#pragma once

#include <stdexcept>
#include <string>

namespace user {

inline void expect(bool holds, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (!holds) throw std::logic_error(std::string(file) + ":" + std::to_string(line) + " is untrue");
}

/// The `Error` that `work` must throw.
template <class Error>
Error thrown_by(const auto& work, const char* file = __builtin_FILE(),
                int line = __builtin_LINE()) {
  try {
    work();
  } catch (const Error& thrown) {
    return thrown;
  }
  throw std::logic_error(std::string(file) + ":" + std::to_string(line) + " did not throw");
}

/// For enumerators that no quick run reaches.
template <class Enum, class... Rest>
constexpr bool differ(Enum first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return true;
  } else {
    return ((first != rest) && ...) && differ(rest...);
  }
}

void use_supersteps();
void use_barriers();
void use_ranks();
void use_numbers();
void use_recovery();
void use_processes();
void use_devices();
void use_graphs();
void use_learning();
void use_rl();

}  // namespace user
