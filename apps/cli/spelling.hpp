#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::cli {

/// The one of `names` that `typed` is a misspelling or a beginning of, if any is near enough.
std::optional<std::string> likely_meant(std::string_view typed, std::span<const std::string> names);

}  // namespace lockstep::cli
