#include "soak/setting.hpp"

#include <chrono>
#include <thread>

#include "support/threads.hpp"

namespace lockstep::soak {
namespace {

topology any_machine(dice& roll) {
  return topology::synthetic(
      roll.among({"pack:2 numa:1 core:2 pu:1", "pack:2 numa:2 l3:1 core:3 pu:1",
                  "pack:3 numa:1 core:9 pu:1"}));
}

}  // namespace

runtime_options any_runtime(dice& roll) {
  if (roll.one_in(4)) {
    return {
        .workers = roll.from(2, 12), .placement = placement::spread, .topology = any_machine(roll)};
  }
  return {.workers = roll.one_in(3) ? roll.from(1, 5) : 0,
          .placement = roll.among({placement::compact, placement::spread, placement::none}),
          .pin_caller = !roll.one_in(4)};
}

run_options any_run(dice& roll) {
  using enum collective_algorithm;
  return {.collectives = {
              .algorithm = roll.among({automatic, automatic, staged, tree, sliced, hierarchical}),
              .chunk_bytes = roll.among<std::size_t>({0, 0, 4096, 65'536}),
              .progress_worker = roll.one_in(6)}};
}

std::optional<layout> any_layout(dice& roll, std::size_t participants) {
  if (roll.one_in(2)) return std::nullopt;
  return layout(any_machine(roll), participants, placement::spread);
}

void side_by_side(dice& roll, std::size_t count, const std::function<void(std::size_t)>& body) {
  if (roll.one_in(2)) return test::on_threads(count, body);
  runtime rt(any_runtime(roll));
  rt.run(count, [&](rank& self) { body(self.id()); });
}

void dawdle(dice& roll) {
  if (roll.one_in(200)) {
    std::this_thread::sleep_for(std::chrono::microseconds(roll.below(600)));
  } else if (roll.one_in(40)) {
    std::this_thread::yield();
  }
}

}  // namespace lockstep::soak
