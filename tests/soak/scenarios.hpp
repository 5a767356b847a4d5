// A round is one of these. Each makes and destroys all that it uses, and its dice decide everything
// but the timing.
#pragma once

#include <array>
#include <string_view>

#include "soak/dice.hpp"

namespace lockstep::soak {

void cross_barriers(dice& roll);
void spawn_members(dice& roll);
void race_for_quorums(dice& roll);
void run_supersteps(dice& roll);
void run_ranks(dice& roll);
void run_processes(dice& roll);
void recover(dice& roll);

struct scenario {
  std::string_view name;
  void (*play)(dice&);
};

inline constexpr std::array<scenario, 7> scenarios{{{"barriers", cross_barriers},
                                                    {"members", spawn_members},
                                                    {"quorums", race_for_quorums},
                                                    {"supersteps", run_supersteps},
                                                    {"ranks", run_ranks},
                                                    {"processes", run_processes},
                                                    {"recovery", recover}}};

}  // namespace lockstep::soak
