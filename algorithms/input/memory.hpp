#pragma once

#include <string>

namespace lockstep::input {

/// For a message: "1.5 GiB".
std::string gibibytes(double bytes);

}  // namespace lockstep::input
