#include "harness.hpp"

#include <stdexcept>

namespace lockstep::fuzz {

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

bool is_fit_for_terminal(std::string_view text) {
  unsigned char before = 0;
  for (const char letter : text) {
    const auto c = static_cast<unsigned char>(letter);
    if ((c < ' ' && c != '\n') || c == 0x7F || (before == 0xC2 && c < 0xA0)) return false;
    before = c;
  }
  return true;
}

std::vector<target> all_targets() {
  std::vector<target> all = graph_targets();
  all.push_back(checkpoint_target());
  all.push_back(policy_target());
  all.push_back(tuning_target());
#ifdef LOCKSTEP_HAS_COMMAND
  all.push_back(trace_target());
#endif
  for (const target& each : train_targets()) all.push_back(each);
  return all;
}

}  // namespace lockstep::fuzz
