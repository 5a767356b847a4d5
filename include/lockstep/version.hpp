#pragma once

#include <string_view>

namespace lockstep {

/// The version of the library that the program runs with, as "MAJOR.MINOR.PATCH".
std::string_view version() noexcept;

}  // namespace lockstep
