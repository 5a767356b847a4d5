#include "ppo/experience.hpp"

#include <cstdint>

namespace lockstep::rl::detail {

void experience::pack(state_writer& out) const {
  out.put(steps);
  out.put(samples);
  for (const learn::normaliser* seen : {&observations, &returns}) {
    out.put(seen->count());
    out.put(seen->mean());
    out.put(seen->variance());
  }
  out.put(episodes);
  out.put(total_return);
}

void experience::unpack(state_reader& in, std::vector<float>& room) {
  in.get(steps);
  in.get(room);
  samples = room;
  for (learn::normaliser* seen : {&observations, &returns}) {
    const auto count = in.get<std::uint64_t>();
    const auto mean = in.get<std::vector<double>>();
    *seen = learn::normaliser(count, mean, in.get<std::vector<double>>());
  }
  in.get(episodes);
  in.get(total_return);
}

}  // namespace lockstep::rl::detail
