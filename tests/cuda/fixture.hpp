// The plug-in's C interface with exceptions and destructors, on a fresh mock machine.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <dlfcn.h>

#include <lockstep/plugin.h>

#include "mock.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

inline const lockstep_plugin& cuda() {
  static void* const library = dlopen(CUDA_PLUGIN, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error("cannot load " CUDA_PLUGIN);
  void* const entry = dlsym(library, "lockstep_plugin_entry");
  return *reinterpret_cast<decltype(&lockstep_plugin_entry)>(entry)();
}

struct refusal : std::runtime_error {
  using runtime_error::runtime_error;
};

/// "status 4: the message", which is how a `refusal` reads.
inline std::string status(lockstep_status code) { return "status " + std::to_string(code) + ": "; }

inline void ok(lockstep_status code) {
  if (code != LOCKSTEP_OK) throw refusal(status(code) + cuda().last_error());
}

template <class Object>
using handle = std::unique_ptr<Object, void (*)(Object*)>;

template <class Object, class Create, class... Arguments>
handle<Object> make(void (*destroy)(Object*), Create create, Arguments... arguments) {
  Object* made = nullptr;
  ok(create(arguments..., &made));
  return {made, destroy};
}

inline lockstep_address at(const handle<lockstep_memory>& memory, std::uint64_t offset = 0) {
  return {sizeof(lockstep_address), memory.get(), offset};
}

/// An open device, with a stream and some memory.
struct rig {
  explicit rig(std::uint32_t index)
      : device(make(cuda().close, cuda().open, index)),
        stream(make(cuda().destroy_stream, cuda().create_stream, device.get())),
        seen(&mock::state().streams.back()),
        memory(make(cuda().release, cuda().allocate, device.get(), std::uint64_t{1} << 16)) {
    for (const auto& [start, bytes] : mock::state().allocations) {
      if (mock::state().alive.at(std::bit_cast<void*>(start)) == &mock::state().gpus[index]) {
        base = start;
      }
    }
  }

  handle<lockstep_program> load(const std::string& image) const {
    // Exactly as long, so that AddressSanitizer sees a read past the end.
    const std::vector<char> bytes(image.begin(), image.end());
    return make(cuda().destroy_program, cuda().load, device.get(), bytes.data(), bytes.size());
  }

  handle<lockstep_program> compile(std::uint32_t dialect, const std::string& source,
                                   const std::string& options = {}) const {
    return make(cuda().destroy_program, cuda().compile, device.get(), dialect, source.c_str(),
                options.c_str());
  }

  void synchronize() const { ok(cuda().synchronize(stream.get())); }

  handle<lockstep_device> device;
  handle<lockstep_stream> stream;
  CUstream seen;  ///< The stream, as the driver sees it.
  handle<lockstep_memory> memory;
  CUdeviceptr base = 0;  ///< Likewise the memory.
};

inline handle<lockstep_kernel> find_kernel(const handle<lockstep_program>& program,
                                           const char* name) {
  return make(cuda().destroy_kernel, cuda().find_kernel, program.get(), name);
}

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Every test must end with no rule broken, nothing leaked and the thread's context as it was.
struct mock_machine {
  mock_machine() {
    machine = {};
    mock::context_stack() = {&users_context};
  }
  mock_machine(const mock_machine&) = delete;
  mock_machine& operator=(const mock_machine&) = delete;

  ~mock_machine() {
    CAPTURE(machine.misuses);
    CHECK(machine.misuses.empty());
    CHECK(machine.alive.empty());
    CHECK(machine.communicators == 0);
    for (const CUctx_st& each : machine.gpus) CHECK(each.retained == 0);
    CHECK(mock::context_stack() == std::vector{&users_context});
  }

  mock::machine& machine = mock::state();
  CUctx_st users_context;
};

}  // namespace lockstep::test
