// The host plug-in, made as awkward as the ABI allows: work runs only when it is waited for, there
// are no peer copies, and any call can be made to fail. A copy of the file under one of the names
// at the end has that defect.

#include "mock_plugin.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <dlfcn.h>
#include <sched.h>

extern "C" {
const lockstep_plugin* host_plugin_entry();
[[gnu::visibility("default")]] lockstep::test::mock_state mock_controls;

/// A kernel that calls the function at the address in its argument. If that returns false, the
/// device is lost.
[[gnu::visibility("default")]] void call(const uint32_t*, const uint32_t*, const void** arguments);

[[gnu::visibility("default")]] void add(const uint32_t* groups, const uint32_t* threads,
                                        const void** arguments) {
  auto* values = static_cast<int*>(const_cast<void*>(arguments[0]));
  const int amount = *static_cast<const int*>(arguments[1]);
  for (uint32_t i = 0; i < groups[0] * threads[0]; ++i) values[i] += amount;
}
}

namespace {

struct counted {
  counted() { ++mock_controls.live_objects; }
  ~counted() { --mock_controls.live_objects; }
};

}  // namespace

struct lockstep_device {
  counted alive;
  std::atomic<bool> is_lost = false;
};

struct lockstep_stream {
  lockstep_device& owner;
  counted alive = {};
  std::vector<std::function<void()>> work = {};
};

struct lockstep_clique {
  uint32_t count;
  counted alive = {};
};

namespace {

const lockstep_plugin& host = *host_plugin_entry();
thread_local const char* mock_message = nullptr;
thread_local lockstep_device* running_on = nullptr;

lockstep_status admit(lockstep_device& device) {
  mock_message = "the mock was told to fail";
  if (--mock_controls.calls_until_failure == 0) {
    if (mock_controls.failure != LOCKSTEP_DEVICE_LOST) return mock_controls.failure;
    device.is_lost = true;
  }
  if (device.is_lost) return LOCKSTEP_DEVICE_LOST;
  mock_message = nullptr;
  return LOCKSTEP_OK;
}

template <class Make>
lockstep_status make(lockstep_device* device, const Make& by_host) {
  lockstep_status status = device == nullptr ? LOCKSTEP_OK : admit(*device);
  if (status == LOCKSTEP_OK) status = by_host();
  if (status == LOCKSTEP_OK) ++mock_controls.live_objects;
  return status;
}

template <auto Destroy, class Object>
void unmake(Object* object) {
  --mock_controls.live_objects;
  (host.*Destroy)(object);
}

lockstep_status defer(lockstep_stream* stream, std::function<void()> work) {
  const lockstep_status status = admit(stream->owner);
  if (status != LOCKSTEP_OK) return status;
  stream->work.push_back(std::move(work));
  ++mock_controls.queued_work;
  return LOCKSTEP_OK;
}

lockstep_status catch_up(lockstep_stream* stream) {
  running_on = &stream->owner;
  for (const auto& each : stream->work) {
    if (!stream->owner.is_lost) each();
    --mock_controls.queued_work;
  }
  stream->work.clear();
  return admit(stream->owner);
}

std::vector<lockstep_address> copies_of(const lockstep_address* const* list, uint32_t count) {
  std::vector<lockstep_address> copies(count);
  for (uint32_t i = 0; i < count; ++i) {
    if (list[i] != nullptr) copies[i] = *list[i];
  }
  return copies;
}

void reduce_now(lockstep_reduction job, const std::vector<lockstep_address>& inputs,
                const lockstep_address& output) {
  std::vector<const lockstep_address*> list(inputs.size());
  std::ranges::transform(inputs, list.begin(), [](const auto& each) { return &each; });
  job.inputs = list.data();
  job.input_count = static_cast<uint32_t>(list.size());
  job.output = &output;
  host.reduce(nullptr, &job);
}

template <bool IsBackwards>
lockstep_status reduce(lockstep_stream* stream, const lockstep_reduction* job) {
  auto inputs = copies_of(job->inputs, job->input_count);
  if (IsBackwards) std::ranges::reverse(inputs);
  return defer(stream, [=, job = *job, output = *job->output] { reduce_now(job, inputs, output); });
}

lockstep_status launch(lockstep_stream* stream, const lockstep_launch* job) {
  std::vector<std::pair<lockstep_memory*, std::vector<char>>> kept;
  for (uint32_t i = 0; i < job->argument_count; ++i) {
    const auto* value = static_cast<const char*>(job->arguments[i]->value);
    kept.emplace_back(job->arguments[i]->memory,
                      std::vector(value, value + job->arguments[i]->bytes));
  }
  return defer(stream, [kept, job = *job]() mutable {
    std::vector<lockstep_argument> arguments(kept.size());
    std::vector<const lockstep_argument*> list;
    for (const auto& [memory, value] : kept) {
      arguments[list.size()] = {sizeof(lockstep_argument), memory, value.data(), value.size()};
      list.push_back(&arguments[list.size()]);
    }
    job.arguments = list.data();
    host.launch(nullptr, &job);
  });
}

// Every output is worked out before any is written, as the call may be in place.
lockstep_status collective(lockstep_clique* clique, const lockstep_collective* job) {
  ++mock_controls.vendor_calls;
  const auto inputs = copies_of(job->inputs, clique->count);
  const auto outputs = copies_of(job->outputs, clique->count);
  return defer(job->streams[0], [=, job = *job] {
    const bool scatters = job.kind == LOCKSTEP_REDUCE_SCATTER;
    const std::size_t block = job.items * (job.format == LOCKSTEP_FLOAT32 ? 4 : 2);
    std::vector<char> result(block * inputs.size());
    std::size_t bytes = block;
    if (scatters || job.kind == LOCKSTEP_ALL_REDUCE) {
      reduce_now(
          {sizeof(lockstep_reduction), nullptr, 0, job.format, nullptr, job.format, job.operation,
           job.is_mean != 0 ? clique->count : 1, job.items * (scatters ? inputs.size() : 1)},
          inputs, {sizeof(lockstep_address), reinterpret_cast<lockstep_memory*>(result.data()), 0});
    } else if (job.kind == LOCKSTEP_BROADCAST) {
      host.download(nullptr, result.data(), &inputs[job.root], block);
    } else {
      bytes = result.size();
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        host.download(nullptr, &result[i * block], &inputs[i], block);
      }
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i].memory == nullptr) continue;
      host.upload(nullptr, &outputs[i], &result[scatters ? i * block : 0], bytes);
    }
  });
}

// As a compiler does, it takes more stack than a fiber has.
[[gnu::noinline]] void descend() {
  volatile char frames[1 << 20];
  for (std::size_t at = sizeof frames; at > 0; at -= 1024) frames[at - 1] = 0;
}

void set_objects(lockstep_plugin& api) {
  api.open = [](uint32_t, lockstep_device** device) -> lockstep_status {
    cpu_set_t mask{};
    sched_getaffinity(0, sizeof mask, &mask);
    mock_controls.cpus_at_open = CPU_COUNT(&mask);
    *device = new lockstep_device;
    return LOCKSTEP_OK;
  };
  api.close = [](lockstep_device* device) { delete device; };
  api.allocate = [](lockstep_device* device, uint64_t bytes, lockstep_memory** memory) {
    return make(device, [&] { return host.allocate(nullptr, bytes, memory); });
  };
  api.allocate_pinned = [](lockstep_device* device, size_t bytes, lockstep_pinned** pinned,
                           void** data) {
    mock_controls.pinned_bytes += static_cast<std::int64_t>(bytes);
    return make(device, [&] { return host.allocate_pinned(nullptr, bytes, pinned, data); });
  };
  api.compile = [](lockstep_device* device, uint32_t dialect, const char* source,
                   const char* options, lockstep_program** made) {
    descend();
    return make(device, [&] { return host.compile(nullptr, dialect, source, options, made); });
  };
  api.load = [](lockstep_device* device, const void* image, size_t bytes, lockstep_program** made) {
    descend();
    return make(device, [&] { return host.load(nullptr, image, bytes, made); });
  };
  api.find_kernel = [](lockstep_program* program, const char* name, lockstep_kernel** kernel) {
    return make(nullptr, [&] { return host.find_kernel(program, name, kernel); });
  };
  api.record = [](lockstep_stream* stream, lockstep_event** event) {
    const lockstep_status status = catch_up(stream);
    return make(nullptr,
                [&] { return status == LOCKSTEP_OK ? host.record(nullptr, event) : status; });
  };
  api.release = unmake<&lockstep_plugin::release>;
  api.release_pinned = unmake<&lockstep_plugin::release_pinned>;
  api.destroy_program = unmake<&lockstep_plugin::destroy_program>;
  api.destroy_kernel = unmake<&lockstep_plugin::destroy_kernel>;
  api.destroy_event = unmake<&lockstep_plugin::destroy_event>;
  api.create_stream = [](lockstep_device* device, lockstep_stream** stream) {
    const lockstep_status status = admit(*device);
    if (status == LOCKSTEP_OK) *stream = new lockstep_stream{*device};
    return status;
  };
  api.destroy_stream = [](lockstep_stream* stream) { delete stream; };
  api.create_clique = [](lockstep_device* const* devices, uint32_t count,
                         lockstep_clique** clique) {
    const lockstep_status status = admit(*devices[0]);
    if (status == LOCKSTEP_OK) *clique = new lockstep_clique{count};
    return status;
  };
  api.destroy_clique = [](lockstep_clique* clique) { delete clique; };
}

void set_work(lockstep_plugin& api) {
  api.flush = [](lockstep_stream* stream) { return admit(stream->owner); };
  api.synchronize = catch_up;
  api.upload = [](lockstep_stream* stream, const lockstep_address* to, const void* from,
                  size_t bytes) {
    return defer(stream, [=, to = *to] { host.upload(nullptr, &to, from, bytes); });
  };
  api.download = [](lockstep_stream* stream, void* to, const lockstep_address* from, size_t bytes) {
    mock_controls.bytes_downloaded += static_cast<std::int64_t>(bytes);
    return defer(stream, [=, from = *from] { host.download(nullptr, to, &from, bytes); });
  };
  api.copy = [](lockstep_stream* stream, const lockstep_address* to, const lockstep_address* from,
                uint64_t bytes) {
    return defer(stream, [=, to = *to, from = *from] { host.copy(nullptr, &to, &from, bytes); });
  };
  api.launch = launch;
  api.reduce = reduce<false>;
  api.collective = collective;
  api.connect = nullptr;
}

std::string name_of_own_file() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&name_of_own_file), &own);
  return std::filesystem::path(own.dli_fname).stem().string().substr(std::strlen("lockstep-"));
}

}  // namespace

void call(const uint32_t*, const uint32_t*, const void** arguments) {
  const std::function<bool()>* function = nullptr;
  std::memcpy(static_cast<void*>(&function), arguments[0], sizeof(void*));
  if (!(*function)()) running_on->is_lost = true;
}

const lockstep_plugin* lockstep_plugin_entry() {
  static const std::string name = name_of_own_file();
  static const struct {
    lockstep_plugin api;
    char later_fields[64];
  } table{[] {
            lockstep_plugin api = host;
            api.name = name == "misnamed" ? "other" : name.c_str();
            api.last_error = [] {
              return mock_message != nullptr ? mock_message : host.last_error();
            };
            api.count_devices = [](uint32_t* count) -> lockstep_status {
              *count = 4;
              mock_message = name == "driverless" ? "libmock.so.1 is missing" : nullptr;
              return mock_message != nullptr ? LOCKSTEP_UNAVAILABLE : LOCKSTEP_OK;
            };
            set_objects(api);
            set_work(api);
            if (name == "incompatible") api.abi_major += 1;
            if (name == "newer") api.abi_minor += 1, api.size += 64;
            if (name == "minimal") api.size = offsetof(lockstep_plugin, connect);
            if (name == "incomplete") api.size = offsetof(lockstep_plugin, reduce);
            if (name == "sloppy") api.reduce = reduce<true>, api.record = host.record;
            return api;
          }(),
          {}};
  return &table.api;
}
