#pragma once

#include <string>

namespace lockstep::input {

/// The machine's memory, or its control group's limit if that is less.
double usable_bytes();

/// For a message: "1.5 GiB".
std::string gibibytes(double bytes);

}  // namespace lockstep::input
