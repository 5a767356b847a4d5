// What the public handles point to, and the owners of the ABI's objects.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <lockstep/detail/region.hpp>
#include <lockstep/device.hpp>
#include <lockstep/function_ref.hpp>
#include <lockstep/plugin.h>

#include "device/plugins.hpp"

namespace lockstep::detail {

/// One use of a device, which is open while there are any.
struct device_state {
  explicit device_state(device_slot& place);
  ~device_state();
  device_state(const device_state&) = delete;
  device_state& operator=(const device_state&) = delete;

  /// Throws `error` after a fork, where a call would wait for the parent's driver threads.
  const lockstep_plugin& api() const;

  /// Turns a failure into "opencl:0 failed to DEED: the plug-in's message".
  void check(lockstep_status status, std::string_view deed) const {
    if (status != LOCKSTEP_OK) fail(status, deed, slot.owner.last_error());
  }
  [[noreturn]] void fail(lockstep_status status, std::string_view deed,
                         const std::string& reason) const;

  device_slot& slot;
  lockstep_device* handle = nullptr;
};

/// An object of a plug-in, which keeps its device open.
template <class Object, void (*lockstep_plugin::*Destroy)(Object*)>
class owned {
 public:
  explicit owned(const device& where) noexcept : where_(where) {}
  ~owned();
  owned(const owned&) = delete;
  owned& operator=(const owned&) = delete;

  const device& where() const noexcept { return where_; }
  Object* get() const noexcept { return object_; }

  /// Calls a function of the ABI that leaves a new object in its argument.
  template <class Make>
  void create(std::string_view deed, const Make& make);

 private:
  device where_;
  Object* object_ = nullptr;
};

/// Only one of the two holds an object.
struct allocation {
  explicit allocation(const device& where) noexcept : memory(where), pinned(where) {}

  owned<lockstep_memory, &lockstep_plugin::release> memory;
  owned<lockstep_pinned, &lockstep_plugin::release_pinned> pinned;
};

struct program_state : owned<lockstep_program, &lockstep_plugin::destroy_program> {
  using owned::owned;
};

struct kernel_state {
  kernel_state(std::shared_ptr<const program_state> from, std::string called)
      : source(std::move(from)), entry(source->where()), name(std::move(called)) {}

  std::shared_ptr<const program_state> source;
  owned<lockstep_kernel, &lockstep_plugin::destroy_kernel> entry;
  std::string name;
};

struct device_access {
  static const device_state& of(const device& handle) noexcept { return *handle.state_; }
  static const std::shared_ptr<const kernel_state>& of(const kernel& handle) noexcept {
    return handle.state_;
  }
};

template <class Object, void (*lockstep_plugin::*Destroy)(Object*)>
owned<Object, Destroy>::~owned() {
  const loaded_plugin& plugin = device_access::of(where_).slot.owner;
  if (object_ != nullptr && !plugin.fork.is_in_child()) (plugin.api.*Destroy)(object_);
}

template <class Object, void (*lockstep_plugin::*Destroy)(Object*)>
template <class Make>
void owned<Object, Destroy>::create(std::string_view deed, const Make& make) {
  const device_state& open = device_access::of(where_);
  Object* made = nullptr;
  open.check(make(open.api(), open.handle, &made), deed);
  object_ = made;
}

inline lockstep_address address_of(const region& bytes) noexcept {
  return {sizeof(lockstep_address), bytes.owner->memory.get(), bytes.offset};
}

/// For a call that may compile, which can need more stack than a fiber has.
void with_deep_stack(const device& where, std::string_view deed, function_ref<void()> action);

/// Whether they have a byte in common.
bool overlap(const region& one, const region& other) noexcept;

inline bool start_together(const region& one, const region& other) noexcept {
  return one.host == other.host && one.offset == other.offset &&
         (!one.is_on_device || one.owner == other.owner);
}

/// "4096 bytes" or "1.5 GiB".
std::string describe_bytes(std::uint64_t bytes);

}  // namespace lockstep::detail
