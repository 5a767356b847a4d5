#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lockstep/error.hpp>

namespace lockstep {
namespace detail {
struct device_access;
struct device_state;
struct kernel_state;
struct program_state;
}  // namespace detail

class layout;
class program;

/// A device as its plug-in describes it.
struct device_info {
  std::string id;  ///< The plug-in's name and an index: "cuda:0".
  std::string plugin;
  std::string name;
  std::string pci_address;  ///< "0000:3b:00.0", or empty.
  std::string language;     ///< "cuda", "opencl", or empty for a device without a compiler.
  std::uint64_t memory_bytes = 0;
  std::uint64_t largest_allocation = 0;
  std::uint32_t compute_units = 0;
  std::uint32_t largest_group = 0;  ///< The most threads in one group of a `grid`.
  bool has_double = false;
};

struct device_list {
  struct unusable_plugin {
    std::string path;
    std::string reason;
  };
  std::vector<device_info> devices;
  std::vector<unusable_plugin> unusable;
};

/// Loads the plug-ins in `LOCKSTEP_PLUGIN_PATH` and beside the library. One that cannot be used is
/// listed with the reason. Any thread may call it.
device_list list_devices();

/// The workers on the CPUs that the device is attached to: all of them if that is unknown, or if
/// none is there.
std::vector<std::size_t> nearest_workers(const layout& workers, const device_info& device);

/// A failure of a device or its plug-in. The message names the device.
class device_error : public error {
 public:
  enum class reason : std::uint8_t {
    failed,       ///< For none of the reasons below.
    unavailable,  ///< There is no such device, or its plug-in or driver cannot be used.
    unsupported,  ///< This device cannot do it.
    invalid,      ///< An argument is wrong.
    out_of_memory,
    compile_failed,  ///< The message holds the compiler's log.
    lost,            ///< All later work fails too, for as long as anything keeps the device open.
  };

  device_error(reason cause, const std::string& message) : error(message), cause_(cause) {}
  reason cause() const noexcept { return cause_; }

 private:
  reason cause_;
};

/// A shared handle to an open device, as are all the types that are made from one: copies are
/// cheap, any thread may use them, and each keeps alive what it needs. Failures are `device_error`.
class device {
 public:
  /// "opencl:1", or "opencl" for "opencl:0". Only that plug-in is loaded.
  explicit device(std::string_view id);

  // Moving a handle copies it, so that none is ever empty.
  device(const device&) = default;
  device& operator=(const device&) = default;

  const device_info& info() const noexcept;
  const std::string& id() const noexcept { return info().id; }

  /// Compiles source in the device's own language, with that compiler's `options`.
  program compile(const std::string& source, const std::string& options = {}) const;

  /// Compiles the part of OpenCL C that every device with a compiler takes. `options` may hold
  /// `-DNAME=VALUE`.
  program compile_portable(const std::string& source, const std::string& options = {}) const;

  /// Loads compiled code, in a form that depends on the plug-in.
  program load(std::span<const std::byte> image) const;

  /// Whether they are handles to the same device.
  friend bool operator==(const device& left, const device& right) noexcept {
    return &left.info() == &right.info();
  }

 private:
  friend detail::device_access;
  std::shared_ptr<const detail::device_state> state_;
};

/// An entry point of a program.
class kernel {
 public:
  kernel(const kernel&) = default;
  kernel& operator=(const kernel&) = default;

  const device& where() const noexcept;

 private:
  friend program;
  friend detail::device_access;
  explicit kernel(std::shared_ptr<const detail::kernel_state> state) noexcept
      : state_(std::move(state)) {}
  std::shared_ptr<const detail::kernel_state> state_;
};

/// Compiled code on one device.
class program {
 public:
  program(const program&) = default;
  program& operator=(const program&) = default;

  /// Throws `device_error` if there is no such kernel.
  lockstep::kernel kernel(const std::string& name) const;

 private:
  friend device;
  explicit program(std::shared_ptr<const detail::program_state> state) noexcept
      : state_(std::move(state)) {}
  std::shared_ptr<const detail::program_state> state_;
};

}  // namespace lockstep
