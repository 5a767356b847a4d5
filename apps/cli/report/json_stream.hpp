// Reads JSON of any length in bounded memory, by handing over the elements of its long arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <stdexcept>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace lockstep::cli {

struct streamed_array {
  std::vector<std::string> path;  ///< The keys that lead to it.
  /// Gets each object in it, which is then forgotten.
  std::function<void(const nlohmann::json&)> take;
  /// How much text all its objects together may have, if `take` keeps what it gets.
  std::size_t most_bytes = SIZE_MAX;
};

class bad_json : public std::runtime_error {
 public:
  enum class cause : std::uint8_t { no_object, cut_short, malformed, too_large };

  bad_json(cause why, const std::string& detail) : std::runtime_error(detail), why_(why) {}
  cause why() const noexcept { return why_; }

 private:
  cause why_;
};

/// Returns the input's one object, without the objects that were handed over. At any time it holds
/// at most 2^20 values from 16 MiB of text, 32 deep, with no string or gap above 64 KiB.
nlohmann::json read_streaming(std::istream& input, const std::vector<streamed_array>& arrays);

}  // namespace lockstep::cli
