// libFuzzer's entry points. It leaves alone the flag that picks the target: --target=NAME.

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>
#include <string>

#include "harness.hpp"

namespace {

// libFuzzer passes no state from one call to the next.
lockstep::fuzz::target chosen;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  std::string names;
  for (const lockstep::fuzz::target& each : lockstep::fuzz::all_targets()) {
    names.append(" ").append(each.name);
    for (const char* argument : std::span(*arguments, static_cast<std::size_t>(*count))) {
      if (argument == "--target=" + std::string(each.name)) chosen = each;
    }
  }
  if (chosen.run != nullptr) return 0;
  std::cerr << "pass --target=NAME, where NAME is one of:" << names << '\n';
  std::_Exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static lockstep::fuzz::context shared;
  chosen.run(shared, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
