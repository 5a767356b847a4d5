// The concepts and accessors of std::ranges, without its views. `std::span` is specified in terms
// of them, so <span> has them all, whereas <ranges> would add a tenth to a user's compile time.
#pragma once

#include <span>
