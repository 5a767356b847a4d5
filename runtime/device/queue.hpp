#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <lockstep/stream.hpp>

#include "device/handles.hpp"

namespace lockstep::detail {

std::uint32_t abi_format(format numbers) noexcept;
std::uint32_t abi_operation(opcode code) noexcept;

/// A plug-in's stream, which keeps alive what its work needs. Callers have checked the arguments.
class queue {
 public:
  explicit queue(const device& where);
  ~queue() { quiesce(); }
  queue(const queue&) = delete;
  queue& operator=(const queue&) = delete;

  const device& where() const noexcept { return stream_.where(); }

  /// To or from the host, or to this device from one that it is connected to.
  void copy(const region& from, const region& to);

  void launch(const kernel& code, const grid& size, std::span<const kernel_argument> arguments);

  /// Of any number of inputs, in the fixed order.
  void reduce(std::span<const region> inputs, const region& out, arithmetic how);

  /// `earlier` is on the same device.
  void after(queue& earlier);

  /// The stream, for work that the caller queues itself.
  lockstep_stream* lend() noexcept;
  void hold(std::shared_ptr<const void> needed);

  void flush();
  void wait();

  /// Waits, and ignores failures.
  void quiesce() noexcept;

 private:
  void reduce_level(std::span<const region> inputs, format from, const region& out, format to,
                    opcode code, std::size_t divisor);

  const device_state& open() const noexcept { return device_access::of(where()); }

  owned<lockstep_stream, &lockstep_plugin::destroy_stream> stream_;
  bool is_busy_ = false;
  std::vector<std::shared_ptr<const void>> held_;
  region partial_results_;

  // Kept, so that a launch allocates nothing.
  std::vector<lockstep_argument> arguments_;
  std::vector<const lockstep_argument*> argument_list_;
};

}  // namespace lockstep::detail
