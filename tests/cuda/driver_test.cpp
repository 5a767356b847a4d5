// The plug-in's devices, memory, streams, launches and errors, against the mock driver.

#include <array>
#include <initializer_list>
#include <string_view>

#include "fixture.hpp"

namespace lockstep::test {
namespace {

const std::string scale_ptx = R"(.version 7.0
.visible .entry scale(.param .u64 values, .param .u64 other, .param .f32 by) { ret; })";

lockstep_argument buffer(lockstep_memory* memory) {
  return {sizeof(lockstep_argument), memory, nullptr, 0};
}

template <class T>
lockstep_argument value(const T& number) {
  return {sizeof(lockstep_argument), nullptr, &number, sizeof number};
}

void launch(const rig& gpu, const handle<lockstep_kernel>& kernel,
            std::initializer_list<lockstep_argument> arguments, std::uint32_t rows = 3) {
  std::vector<const lockstep_argument*> list;
  for (const lockstep_argument& each : arguments) list.push_back(&each);
  const lockstep_launch call{sizeof call, kernel.get(), {2, rows, 4},
                             {5, 6, 7},   list.data(),  static_cast<std::uint32_t>(list.size())};
  ok(cuda().launch(gpu.stream.get(), &call));
}

/// The inputs start 4,096 bytes apart, from `offset`.
void reduce(const rig& gpu, std::uint32_t count, std::uint32_t format, std::uint64_t items = 1000,
            std::uint64_t offset = 0) {
  std::array<lockstep_address, 9> inputs{};
  std::array<const lockstep_address*, 9> list{};
  for (std::uint64_t i = 0; i < count; ++i)
    list[i] = &(inputs[i] = at(gpu.memory, offset + 4096 * i));
  const lockstep_address output = at(gpu.memory, offset + 40'000);
  const lockstep_reduction call{sizeof call, list.data(),  count, format, &output,
                                format,      LOCKSTEP_MAX, count, items};
  ok(cuda().reduce(gpu.stream.get(), &call));
}

}  // namespace

TEST_CASE_METHOD(mock_machine, "GPUs are listed without opening them") {
  std::uint32_t count = 0;
  ok(cuda().count_devices(&count));
  CHECK(count == 3);

  lockstep_device_info info{};
  info.size = sizeof info;
  ok(cuda().describe(1, &info));
  CHECK(std::string(info.name) == "Mock 1");
  CHECK(std::string(info.pci_address) == "0000:3b:00.0");
  CHECK(std::string(info.language) == "cuda");
  CHECK(info.memory_bytes == mock::memory_bytes);
  CHECK(info.compute_units == 132);
  CHECK(info.largest_group == 1024);
}

TEST_CASE_METHOD(mock_machine, "a driver that does not start, or is too old, is unavailable") {
  std::uint32_t count = 0;
  machine.version = CUDA_VERSION - 1000;
  CHECK_THROWS_WITH(ok(cuda().count_devices(&count)),
                    says(status(LOCKSTEP_UNAVAILABLE)) && says("update the driver"));
  machine.start = CUDA_ERROR_NO_DEVICE;
  CHECK_THROWS_WITH(ok(cuda().count_devices(&count)),
                    status(LOCKSTEP_UNAVAILABLE) + "starting the NVIDIA driver: CUDA error 100");
}

TEST_CASE_METHOD(mock_machine, "bytes reach a peer, and only where the GPUs have a path") {
  machine.gpus[2].has_peers = false;
  const rig first(0);
  const rig second(1);
  const rig apart(2);
  CHECK(cuda().connect(second.device.get(), apart.device.get()) == 0);
  CHECK(cuda().connect(second.device.get(), first.device.get()) == 1);
  CHECK(cuda().connect(second.device.get(), first.device.get()) == 1);

  const std::string_view sent = "across the bus";
  std::string arrived(3, ' ');
  const std::array places{at(first.memory, 5), at(first.memory, 12), at(second.memory, 100),
                          at(second.memory, 200)};
  ok(cuda().upload(first.stream.get(), &places[0], sent.data(), sent.size()));
  ok(cuda().copy(second.stream.get(), &places[2], &places[1], 3));
  ok(cuda().copy(second.stream.get(), &places[3], &places[2], 3));
  ok(cuda().download(second.stream.get(), arrived.data(), &places[3], 3));
  second.synchronize();
  CHECK(arrived == "the");
  CHECK(machine.peer_copies == 1);
}

TEST_CASE_METHOD(mock_machine, "streams wait for events, and not for the default stream") {
  const rig gpu(1);
  const auto later = make(cuda().destroy_stream, cuda().create_stream, gpu.device.get());
  const auto event = make(cuda().destroy_event, cuda().record, gpu.stream.get());
  ok(cuda().wait(later.get(), event.get()));
  CHECK(machine.streams.back().comes_after == std::vector{gpu.seen});
  CHECK(machine.streams.back().flags == CU_STREAM_NON_BLOCKING);
}

TEST_CASE_METHOD(mock_machine, "a thread sleeps only for work that takes long") {
  const rig gpu(0);
  gpu.synchronize();
  gpu.seen->is_slow = true;
  ok(cuda().flush(gpu.stream.get()));
  CHECK(machine.sleeps == 0);
  gpu.synchronize();
  CHECK(machine.sleeps == 1);
  CHECK_FALSE(gpu.seen->is_slow);
}

TEST_CASE_METHOD(mock_machine, "a launch passes its grid and arguments") {
  machine.tells_parameters = GENERATE(true, false);
  const rig gpu(1);
  const auto program = gpu.load(scale_ptx);
  launch(gpu, find_kernel(program, "scale"),
         {buffer(gpu.memory.get()), buffer(nullptr), value(1.5F)});

  const mock::launch& seen = machine.launches.at(0);
  CHECK(seen.groups == std::array{2U, 3U, 4U});
  CHECK(seen.threads == std::array{5U, 6U, 7U});
  CHECK(seen.arguments == std::vector{bytes_of(gpu.base), bytes_of(0ULL), bytes_of(1.5F)});
}

TEST_CASE_METHOD(mock_machine, "a launch that does not fit its kernel is refused") {
  const rig gpu(0);
  const auto program = gpu.load(scale_ptx);
  const auto scale = find_kernel(program, "scale");
  const lockstep_argument some = buffer(gpu.memory.get());
  const std::string invalid = status(LOCKSTEP_INVALID);

  CHECK_THROWS_WITH(find_kernel(program, "absent"), says(invalid) && says("no kernel 'absent'"));
  CHECK_THROWS_WITH(launch(gpu, scale, {some, some}),
                    invalid + "kernel 'scale' takes 3 arguments, not 2");
  CHECK_THROWS_WITH(launch(gpu, scale, {some, some, value(1.5)}),
                    invalid + "argument 3 of kernel 'scale' takes 4 bytes, not 8");
  CHECK_THROWS_WITH(launch(gpu, scale, {some, some, some}), says("4 bytes, not a buffer"));
  CHECK_THROWS_WITH(launch(gpu, scale, {some, some, value(1.5F)}, 70'000),
                    says(invalid) && says("2x70000x4 groups of 5x6x7"));
  CHECK(machine.launches.empty());
}

TEST_CASE_METHOD(mock_machine, "a bad image is refused, and a short one never reaches the driver") {
  const rig gpu(0);
  CHECK_THROWS_WITH(gpu.load("text"), says(status(LOCKSTEP_INVALID)) && says("not a cubin"));
  CHECK_THROWS_WITH(gpu.load(".version 7.0"),
                    says(status(LOCKSTEP_COMPILE_FAILED)) && says("\nptxas: no entry"));

  reduce(gpu, 1, LOCKSTEP_FLOAT32);
  const std::string fatbin = machine.modules.back().image;
  const std::string cubin = mock::image_at(&fatbin.at(fatbin.find("\177ELF")));
  for (const std::string& image : {fatbin, cubin}) {
    CHECK(find_kernel(gpu.load(image), "reduce_float16_4") != nullptr);
    CHECK_THROWS_WITH(gpu.load(image.substr(0, image.size() - 1)), says("cut short"));
    CHECK_THROWS_WITH(gpu.load(image.substr(0, 9)), says("cut short"));
  }
}

TEST_CASE_METHOD(mock_machine, "each reduction has a kernel with room for its inputs") {
  const rig gpu(0);
  const std::array<std::string, 3> formats{"float32", "float16", "bfloat16"};
  const std::array capacities{"1", "2", "4", "4", "8", "8", "8", "8"};
  for (std::uint32_t format = 0; format < formats.size(); ++format) {
    for (std::uint32_t count = 1; count <= 8; ++count) {
      reduce(gpu, count, format);
      CHECK(machine.launches.back().kernel ==
            "reduce_" + formats[format] + "_" + capacities[count - 1]);
    }
  }
  CHECK(machine.modules.size() == 1);
  CHECK_THROWS_WITH(reduce(gpu, 9, LOCKSTEP_FLOAT32), says(status(LOCKSTEP_INVALID)));
}

TEST_CASE_METHOD(mock_machine, "a reduction's arguments are in the kernel's order") {
  const rig gpu(0);
  // Three items come before the first whole pack of four, and two after the last.
  reduce(gpu, 2, LOCKSTEP_FLOAT32, 3 + 256 * 4 + 2, 4);

  std::vector<std::string> due;
  for (const std::uint64_t offset :
       {4U, 4100U, 4100U, 4100U, 4100U, 4100U, 4100U, 4100U, 40'004U}) {
    due.insert(due.end(), {bytes_of(gpu.base), bytes_of(offset)});
  }
  due.insert(due.end(), {bytes_of(3ULL), bytes_of(256ULL), bytes_of(5ULL), bytes_of(2U),
                         bytes_of(LOCKSTEP_FLOAT32), bytes_of(LOCKSTEP_MAX), bytes_of(2.0F)});
  const mock::launch& seen = machine.launches.at(0);
  CHECK(seen.arguments == due);
  CHECK(seen.groups[0] * seen.threads[0] >= 256 + 2);
  CHECK((seen.groups[0] - 1) * seen.threads[0] < 256 + 2);
}

TEST_CASE_METHOD(mock_machine, "running out of memory leaves the GPU usable") {
  const rig gpu(0);
  CHECK_THROWS_WITH(make(cuda().release, cuda().allocate, gpu.device.get(), 1ULL << 40),
                    says(status(LOCKSTEP_OUT_OF_MEMORY)) && says("1099511627776 bytes"));
  CHECK_NOTHROW(gpu.synchronize());
}

TEST_CASE_METHOD(mock_machine, "a kernel's fault loses its GPU, which can still be closed") {
  const rig gpu(0);
  const rig other(1);
  const auto program = gpu.load(scale_ptx);
  reduce(gpu, 2, LOCKSTEP_FLOAT32);
  machine.gpus[0].fault = CUDA_ERROR_ILLEGAL_ADDRESS;

  const auto lost = says(status(LOCKSTEP_DEVICE_LOST));
  CHECK_THROWS_WITH(gpu.synchronize(), lost && says("a bad access (CUDA_ERROR_ILLEGAL_ADDRESS)"));
  CHECK_THROWS_WITH(reduce(gpu, 2, LOCKSTEP_FLOAT32), lost);
  CHECK_THROWS_WITH(gpu.load(scale_ptx), lost);
  CHECK_NOTHROW(other.synchronize());
}

TEST_CASE_METHOD(mock_machine,
                 "whichever call to the driver fails, it is reported and nothing leaks") {
  const auto use_everything = [] {
    const rig gpu(1);
    lockstep_pinned* made = nullptr;
    void* data = nullptr;
    ok(cuda().allocate_pinned(gpu.device.get(), 64, &made, &data));
    const handle<lockstep_pinned> pinned(made, cuda().release_pinned);
    const lockstep_address start = at(gpu.memory);
    ok(cuda().upload(gpu.stream.get(), &start, data, 64));
    const auto event = make(cuda().destroy_event, cuda().record, gpu.stream.get());
    ok(cuda().wait(gpu.stream.get(), event.get()));
    const auto program = gpu.load(scale_ptx);
    launch(gpu, find_kernel(program, "scale"), {buffer(nullptr), buffer(nullptr), value(1.5F)});
    gpu.synchronize();
  };
  machine.calls_until_failure = 1000;
  use_everything();
  const int calls = 1000 - machine.calls_until_failure;
  REQUIRE(calls > 15);

  for (int victim = 0; victim < calls; ++victim) {
    CAPTURE(victim);
    machine.calls_until_failure = victim;
    CHECK_THROWS_WITH(use_everything(), says(status(LOCKSTEP_FAILED)) && says("CUDA error 999"));
    CHECK(machine.alive.empty());
  }
}

TEST_CASE_METHOD(mock_machine, "reductions that failed to load are loaded at the next use") {
  const rig gpu(0);
  machine.calls_until_failure = GENERATE(0, 1, 100);
  CHECK_THROWS_AS(reduce(gpu, 2, LOCKSTEP_BFLOAT16), refusal);
  reduce(gpu, 2, LOCKSTEP_BFLOAT16);
  CHECK(machine.launches.at(0).kernel == "reduce_bfloat16_2");
}

// CTest runs each of these in a process of its own, which is told of a library that is not there.

TEST_CASE("a missing driver is reported", "[.no-driver]") {
  std::uint32_t count = 0;
  CHECK_THROWS_WITH(ok(cuda().count_devices(&count)),
                    says(status(LOCKSTEP_UNAVAILABLE) + "the NVIDIA driver cannot be loaded") &&
                        says("libabsent.so") && says("LOCKSTEP_CUDA_DRIVER"));
}

TEST_CASE_METHOD(mock_machine, "without NVRTC and NCCL, the rest works", "[.no-extras]") {
  const rig gpu(0);
  const std::string unavailable = status(LOCKSTEP_UNAVAILABLE);
  CHECK_THROWS_WITH(gpu.compile(LOCKSTEP_PORTABLE_SOURCE, ""),
                    says(unavailable + "NVRTC cannot be loaded"));
  lockstep_device* const only = gpu.device.get();
  CHECK_THROWS_WITH(make(cuda().destroy_clique, cuda().create_clique, &only, 1U),
                    says(unavailable) && says("is too old or is not NCCL"));
  CHECK_NOTHROW(gpu.load(scale_ptx));
  CHECK_NOTHROW(reduce(gpu, 2, LOCKSTEP_FLOAT32));
}

}  // namespace lockstep::test
