#pragma once

#include <lockstep/runtime.hpp>

#include "course.hpp"
#include "harness/cores.hpp"
#include "payload.hpp"

namespace lockstep::bench {

/// The cores that the peers run on.
inline runtime_options on_two_cores() {
  return {.workers = 2, .cpus = {usable_cores()[0], usable_cores()[1]}};
}

template <class Item>
outcome lockstep_round(payload_pair<Item>& data) {
  course track(course::iterations_for(data.bytes()));
  runtime(on_two_cores()).run([&](rank& self) {
    payload<Item>& own = data[self.id()];
    const std::span<const Item> in = own.in();
    const std::span<Item> out = own.out();
    if (data.work.shape == pattern::all_reduce) {
      track.run(self.id(), own, [&] { self.all_reduce(in, out, sum); });
    } else if (data.work.shape == pattern::all_reduce_in_place) {
      track.run(self.id(), own, [&] { self.all_reduce(out, sum); });
    } else if (data.work.shape == pattern::broadcast) {
      track.run(self.id(), own, [&] { self.broadcast(out, 0); });
    } else {
      track.run(self.id(), own, [&] { self.gather(in, out, 0); });
    }
  });
  return track.result();
}

}  // namespace lockstep::bench
