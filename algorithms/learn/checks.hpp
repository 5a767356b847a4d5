// Argument checks, whose failures are out of line so that a small call stays quick.
#pragma once

#include <cstddef>
#include <string>

#include <lockstep/error.hpp>

namespace lockstep::learn::detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void wrong_size(const char* what, std::size_t size,
                                                              const char* relation,
                                                              std::size_t wanted) {
  throw error(std::string(what) + " must number " + relation + std::to_string(wanted) + ", not " +
              std::to_string(size));
}

inline void check_size(const char* what, std::size_t size, std::size_t wanted) {
  if (size != wanted) wrong_size(what, size, "", wanted);
}

inline void check_reaches(const char* what, std::size_t size, std::size_t least) {
  if (size < least) wrong_size(what, size, "at least ", least);
}

inline void check_within(const char* what, std::size_t size, std::size_t most) {
  if (size > most) wrong_size(what, size, "at most ", most);
}

/// How many rows of `width` there are in `size` numbers, which must leave none over.
inline std::size_t whole_rows(const char* what, std::size_t size, std::size_t width) {
  const std::size_t rows = width == 0 ? 0 : size / width;
  if (rows * width != size) wrong_size(what, size, "a multiple of ", width);
  return rows;
}

}  // namespace lockstep::learn::detail
