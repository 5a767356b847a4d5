// A fuzz target is a function of some bytes that must neither crash nor fail a `require`. The same
// functions serve libFuzzer (fuzzer.cpp) and the test that replays their seeds (replay_test.cpp).
#pragma once

#include <string_view>
#include <vector>

#include <lockstep/runtime.hpp>

#include "support/scratch_folder.hpp"

namespace lockstep::fuzz {

/// What targets use, kept from one input to the next.
struct context {
  runtime rt{{.workers = 1, .placement = placement::none}};
  test::scratch_folder folder;
};

struct target {
  /// Also that of its folder in seeds/ and of its file in dictionaries/.
  std::string_view name;
  void (*run)(context&, std::string_view input);
};

/// Throws `std::logic_error` with the promise unless it holds.
void require(bool holds, const char* promise);

/// Whether it is free of control characters, but for the ends of lines.
bool is_fit_for_terminal(std::string_view text);

std::vector<target> all_targets();

std::vector<target> graph_targets();
std::vector<target> train_targets();
target checkpoint_target();
target policy_target();
target trace_target();
target tuning_target();

}  // namespace lockstep::fuzz
