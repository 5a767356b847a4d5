// A refusal is a fine answer. What is accepted must survive being written and read again.

#include "harness.hpp"
#include "tuning/tuning_file.hpp"

namespace lockstep::fuzz {
namespace {

void read_tuning_file(context& /*shared*/, std::string_view input) {
  support::tuning found;
  try {
    found = support::parse_tuning(input, "input");
  } catch (const error& refusal) {
    return require(is_fit_for_terminal(refusal.what()), "a refusal has no control characters");
  }
  require(found.limits.chunk_bytes > 0 && found.limits.spin.count() >= 0, "limits are usable");
  require(support::parse_tuning(support::tuning_text(found), "copy") == found,
          "a copy is the same");
}

}  // namespace

target tuning_target() { return {"tuning", read_tuning_file}; }

}  // namespace lockstep::fuzz
