#pragma once

#include <vector>

#include <lockstep/learn/detail/line_vector.hpp>

namespace lockstep::rl::detail {

template <class T>
using aligned_vector = std::vector<T, learn::detail::line_allocator<T>>;

}  // namespace lockstep::rl::detail
