// The calls that each collective makes to NCCL, and how failures end.

#include <array>
#include <future>
#include <utility>

#include <nccl.h>

#include "fixture.hpp"

namespace lockstep::test {
namespace {

using calls = std::vector<mock::collective_call>;

/// Two GPUs, whose ranks are not their ordinals. Inputs are at byte 0 and outputs at byte 1,000.
struct two_ranks : mock_machine {
  void start(std::uint32_t kind) {
    const std::array streams{a.stream.get(), b.stream.get()};
    call.kind = kind;
    call.streams = streams.data();
    ok(cuda().collective(clique.get(), &call));
  }

  const rig a{2};
  const rig b{0};
  const std::array<lockstep_device*, 2> devices{a.device.get(), b.device.get()};
  handle<lockstep_clique> clique =
      make(cuda().destroy_clique, cuda().create_clique, devices.data(), 2U);

  std::array<lockstep_address, 4> places{at(a.memory), at(b.memory), at(a.memory, 1000),
                                         at(b.memory, 1000)};
  std::array<const lockstep_address*, 2> inputs{&places[0], &places[1]};
  std::array<const lockstep_address*, 2> outputs{&places[2], &places[3]};
  lockstep_collective call{.size = sizeof call,
                           .kind = 0,
                           .format = LOCKSTEP_FLOAT16,
                           .operation = LOCKSTEP_SUM,
                           .is_mean = 0,
                           .root = 1,
                           .items = 10,
                           .streams = nullptr,
                           .inputs = inputs.data(),
                           .outputs = outputs.data()};
};

}  // namespace

TEST_CASE_METHOD(two_ranks, "a collective is one group, with a call for each rank") {
  CHECK(machine.nccl_ordinals == std::vector{2, 0});
  const auto on_both = [&](const std::string& name, int detail) {
    return calls{{name, 0, a.base, a.base + 1000, 10, ncclFloat16, detail, a.seen},
                 {name, 1, b.base, b.base + 1000, 10, ncclFloat16, detail, b.seen}};
  };
  call.operation = LOCKSTEP_MAX;
  start(LOCKSTEP_ALL_REDUCE);
  start(LOCKSTEP_REDUCE_SCATTER);
  start(LOCKSTEP_ALL_GATHER);
  start(LOCKSTEP_BROADCAST);
  CHECK(machine.groups == std::vector{on_both("all_reduce", ncclMax),
                                      on_both("reduce_scatter", ncclMax), on_both("all_gather", 0),
                                      on_both("broadcast", 1)});
  a.synchronize();
  b.synchronize();
  CHECK(machine.aborts == 0);
}

TEST_CASE_METHOD(two_ranks, "formats and operations have NCCL's numbers") {
  const auto seen = [&] {
    start(LOCKSTEP_ALL_REDUCE);
    return machine.groups.back().front();
  };
  using translation = std::pair<std::uint32_t, int>;
  for (const auto& [ours, theirs] :
       {translation{LOCKSTEP_FLOAT32, ncclFloat32}, translation{LOCKSTEP_BFLOAT16, ncclBfloat16}}) {
    call.format = ours;
    CHECK(seen().type == theirs);
  }
  for (const auto& [ours, theirs] :
       {translation{LOCKSTEP_PRODUCT, ncclProd}, translation{LOCKSTEP_MIN, ncclMin},
        translation{LOCKSTEP_SUM, ncclSum}}) {
    call.operation = ours;
    CHECK(seen().detail == theirs);
  }
  call.is_mean = 1;
  CHECK(seen().detail == ncclAvg);
}

TEST_CASE_METHOD(two_ranks, "a broadcast needs only the root's input and the others' outputs") {
  inputs[0] = outputs[1] = nullptr;
  start(LOCKSTEP_BROADCAST);
  CHECK(machine.groups.at(0) ==
        calls{{"broadcast", 0, a.base + 1000, a.base + 1000, 10, ncclFloat16, 1, a.seen},
              {"broadcast", 1, b.base, b.base, 10, ncclFloat16, 1, b.seen}});
}

TEST_CASE_METHOD(two_ranks, "a gather is sends to the root, but for a part that is in place") {
  outputs[0] = nullptr;
  const mock::collective_call from_a{"send", 0, a.base, 0, 10, ncclFloat16, 1, a.seen};
  const mock::collective_call from_b{"send", 1, b.base, 0, 10, ncclFloat16, 1, b.seen};
  const mock::collective_call of_a{"receive", 1, 0, b.base + 1000, 10, ncclFloat16, 0, b.seen};
  const mock::collective_call of_b{"receive", 1, 0, b.base + 1020, 10, ncclFloat16, 1, b.seen};
  start(LOCKSTEP_GATHER);
  CHECK(machine.groups.back() == calls{from_a, from_b, of_a, of_b});

  places[1].offset = 1020;
  start(LOCKSTEP_GATHER);
  CHECK(machine.groups.back() == calls{from_a, of_a});
}

TEST_CASE_METHOD(two_ranks, "a clique that cannot be made, or a bad call, harms no other") {
  const auto create = [](std::array<lockstep_device*, 2> members) {
    return make(cuda().destroy_clique, cuda().create_clique, members.data(), 2U);
  };
  CHECK_THROWS_WITH(create({devices[0], devices[0]}), says(status(LOCKSTEP_UNSUPPORTED)));
  machine.nccl_calls_until_failure = 0;
  CHECK_THROWS_WITH(create(devices), says("starting NCCL: a mock failure") && says("its details"));
  CHECK_THROWS_WITH(start(99), says(status(LOCKSTEP_UNSUPPORTED)));
  CHECK_NOTHROW(start(LOCKSTEP_ALL_REDUCE));
}

TEST_CASE_METHOD(two_ranks, "a collective that only some ranks started is aborted") {
  machine.collectives_hang = true;
  machine.nccl_calls_until_failure = GENERATE(0, 1, 2);
  CHECK_THROWS_WITH(start(LOCKSTEP_ALL_REDUCE), says("queueing a collective"));
  CHECK(machine.aborts == 2);
  CHECK_NOTHROW(a.synchronize());
  CHECK_THROWS_WITH(start(LOCKSTEP_ALL_REDUCE), says("an earlier collective failed"));
}

TEST_CASE_METHOD(two_ranks, "an asynchronous error ends the wait of every rank") {
  machine.collectives_hang = true;
  machine.failed_rank = 1;
  start(LOCKSTEP_ALL_REDUCE);
  auto other = std::async(std::launch::async, [&] { b.synchronize(); });
  const auto names_it = says("a collective on cuda:0: a mock failure");
  CHECK_THROWS_WITH(a.synchronize(), names_it);
  CHECK_THROWS_WITH(other.get(), names_it);
  CHECK(machine.aborts == 2);
  CHECK_NOTHROW(a.synchronize());
}

TEST_CASE_METHOD(two_ranks, "a lost GPU ends the wait of whatever comes after the collective") {
  machine.collectives_hang = true;
  start(LOCKSTEP_ALL_REDUCE);
  const auto later = make(cuda().destroy_stream, cuda().create_stream, a.device.get());
  ok(cuda().wait(later.get(), make(cuda().destroy_event, cuda().record, a.stream.get()).get()));
  machine.gpus[0].fault = CUDA_ERROR_ILLEGAL_ADDRESS;

  CHECK_THROWS_WITH(ok(cuda().synchronize(later.get())),
                    says(status(LOCKSTEP_FAILED) + "a collective on cuda:0: a bad access"));
  CHECK_THROWS_WITH(b.synchronize(), says(status(LOCKSTEP_DEVICE_LOST)));
}

TEST_CASE_METHOD(two_ranks, "a clique with a lost GPU is destroyed without waiting") {
  machine.collectives_hang = true;
  start(LOCKSTEP_ALL_REDUCE);
  machine.gpus[2].fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  clique.reset();
  CHECK(machine.aborts == 2);
}

}  // namespace lockstep::test
