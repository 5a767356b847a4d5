#include "harness.hpp"

#include <stdexcept>

namespace lockstep::fuzz {

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

std::vector<target> all_targets() {
  std::vector<target> all = graph_targets();
  all.push_back(checkpoint_target());
  all.push_back(policy_target());
  return all;
}

}  // namespace lockstep::fuzz
