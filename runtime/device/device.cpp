// Opening devices, and making programs and kernels on them.

#include <future>
#include <system_error>

#include <lockstep/detail/wait.hpp>
#include <lockstep/device.hpp>

#include "device/handles.hpp"
#include "topology/unpinned.hpp"

namespace lockstep {
namespace detail {
namespace {

device_error::reason cause_of(lockstep_status status) noexcept {
  using enum device_error::reason;
  switch (status) {
    case LOCKSTEP_UNAVAILABLE:
      return unavailable;
    case LOCKSTEP_UNSUPPORTED:
      return unsupported;
    case LOCKSTEP_INVALID:
      return invalid;
    case LOCKSTEP_OUT_OF_MEMORY:
      return out_of_memory;
    case LOCKSTEP_COMPILE_FAILED:
      return compile_failed;
    case LOCKSTEP_DEVICE_LOST:
      return lost;
    default:
      return failed;
  }
}

template <class Owned, class Make>
void create_by_compiler(Owned& object, std::string_view deed, const Make& make) {
  with_deep_stack(object.where(), deed, [&] { object.create(deed, make); });
}

std::shared_ptr<const program_state> compile_on(const device& where, std::uint32_t dialect,
                                                const std::string& source,
                                                const std::string& options) {
  auto compiled = std::make_shared<program_state>(where);
  create_by_compiler(*compiled, "compile", [&](const auto& api, auto* open, auto** made) {
    return api.compile(open, dialect, source.c_str(), options.c_str(), made);
  });
  return compiled;
}

}  // namespace

// Callers without fibers keep to their own thread, which may hold the dynamic loader's lock.
void with_deep_stack(const device& where, std::string_view deed, function_ref<void()> action) {
  if (!this_thread.has_fibers) return action();
  try {
    std::async(std::launch::async, [&] { action(); }).get();
  } catch (const std::system_error& refusal) {
    device_access::of(where).fail(LOCKSTEP_FAILED, deed,
                                  "cannot start a thread: " + refusal.code().message());
  }
}

device_state::device_state(device_slot& place) : slot(place) {
  const lockstep_plugin& plugin = api();
  const std::lock_guard lock(slot.mutex);
  if (slot.users == 0) unpinned([&] { check(plugin.open(slot.index, &slot.handle), "open"); });
  ++slot.users;
  handle = slot.handle;
}

device_state::~device_state() {
  if (slot.owner.fork.is_in_child()) return;
  const std::lock_guard lock(slot.mutex);
  if (--slot.users == 0) slot.owner.api.close(handle);
}

const lockstep_plugin& device_state::api() const {
  if (slot.owner.fork.is_in_child()) {
    fail(LOCKSTEP_UNAVAILABLE, "answer",
         "its plug-in was loaded before a fork(), and drivers work only in the parent");
  }
  return slot.owner.api;
}

void device_state::fail(lockstep_status status, std::string_view deed,
                        const std::string& reason) const {
  const char* const what =
      status == LOCKSTEP_DEVICE_LOST ? " is lost, and failed to " : " failed to ";
  throw device_error(cause_of(status), slot.info.id + what + std::string(deed) + ": " + reason);
}

}  // namespace detail

device::device(std::string_view id)
    : state_(std::make_shared<detail::device_state>(detail::find_device(id))) {}

const device_info& device::info() const noexcept { return state_->slot.info; }

program device::compile(const std::string& source, const std::string& options) const {
  return program(detail::compile_on(*this, LOCKSTEP_NATIVE_SOURCE, source, options));
}

program device::compile_portable(const std::string& source, const std::string& options) const {
  return program(detail::compile_on(*this, LOCKSTEP_PORTABLE_SOURCE, source, options));
}

program device::load(std::span<const std::byte> image) const {
  if (image.empty()) state_->fail(LOCKSTEP_INVALID, "load a program", "the image is empty");
  auto loaded = std::make_shared<detail::program_state>(*this);
  detail::create_by_compiler(*loaded, "load a program",
                             [&](const auto& api, auto* /*open*/, auto** made) {
                               return api.load(state_->handle, image.data(), image.size(), made);
                             });
  return program(std::move(loaded));
}

kernel program::kernel(const std::string& name) const {
  auto found = std::make_shared<detail::kernel_state>(state_, name);
  detail::create_by_compiler(found->entry, "find the kernel \"" + name + '"',
                             [&](const auto& api, auto* /*open*/, auto** made) {
                               return api.find_kernel(state_->get(), name.c_str(), made);
                             });
  return lockstep::kernel(std::move(found));
}

const device& kernel::where() const noexcept { return state_->entry.where(); }

}  // namespace lockstep
