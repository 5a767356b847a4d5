#include "harness.hpp"

#include <stdexcept>

namespace lockstep::fuzz {

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

std::vector<target> all_targets() { return graph_targets(); }

}  // namespace lockstep::fuzz
