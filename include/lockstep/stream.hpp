#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include <lockstep/detail/device_arithmetic.hpp>
#include <lockstep/device.hpp>
#include <lockstep/device_buffer.hpp>

namespace lockstep {
namespace detail {

/// A buffer, or else some bytes.
struct kernel_argument {
  const region* buffer = nullptr;
  const void* value = nullptr;
  std::size_t bytes = 0;
};

template <class T>
kernel_argument argument_of(const T& value) noexcept {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                    !std::is_same_v<T, bool> && !std::ranges::borrowed_range<T>,
                "a kernel takes device buffers and plain values, but no host pointer and no bool");
  return {nullptr, &value, sizeof value};
}
template <class T>
kernel_argument argument_of(const device_buffer<T>& buffer) noexcept {
  return {&bytes_of(buffer)};
}
template <class T>
kernel_argument argument_of(const std::reference_wrapper<T>& reference) noexcept {
  return argument_of(reference.get());
}

}  // namespace detail

struct device_matrix;

/// How many threads run a kernel: CUDA's blocks and threads, OpenCL's work-groups and work-items.
struct grid {
  std::array<std::uint32_t, 3> groups{1, 1, 1};
  std::array<std::uint32_t, 3> threads{1, 1, 1};  ///< In each group.

  /// At least a thread for each item, in one dimension. Throws `error` for 2^31 groups or more.
  static grid covering(std::size_t items, std::uint32_t threads = 256);
};

/// A queue of work that one device does in order. Different streams may overlap. One thread uses it
/// at a time. One that was moved from can only be assigned to or destroyed.
///
/// It keeps the buffers and kernels of its work alive; other host memory must stay in place until
/// `wait`. Bad arguments throw `device_error` at the call, and the device's own failures there or
/// in `wait`.
class stream {
 public:
  explicit stream(const device& where);
  stream(stream&&) noexcept;
  stream& operator=(stream&&) noexcept;

  /// Waits for the work, and ignores its failures.
  ~stream();

  const device& where() const noexcept;

  /// Copies between equally long buffers that do not overlap. One is on this stream's device, and
  /// the other is anywhere. Between two devices with no direct path it goes through the host, in a
  /// pipeline that this call drives to its end.
  template <class From, class To>
    requires detail::copyable_between<From, To>
  void copy(From&& from, To&& to) {
    copy_bytes(detail::region_of(from), detail::region_of(to));
    if constexpr (!detail::outlives_call<From>) wait();
  }

  /// The arguments are values of exactly the parameters' types, and buffers on this device. A slice
  /// must start where its buffer does. An empty buffer is a null pointer, and an empty grid does
  /// nothing.
  template <class... Arguments>
  void launch(const kernel& code, const grid& size, const Arguments&... arguments) {
    const std::array<detail::kernel_argument, sizeof...(Arguments)> all{
        detail::argument_of(arguments)...};
    launch_with(code, size, all);
  }

  /// Combines buffers on this device item by item, to the bits that `all_reduce` gives for ranks
  /// with these inputs. The operation is `sum`, `product`, `min`, `max` or `mean`. `out` may be one
  /// of the inputs.
  template <detail::device_number T, detail::device_operation Operation>
  void reduce(const std::vector<device_buffer<T>>& inputs, const device_buffer<T>& out,
              Operation /*operation*/) {
    std::vector<detail::region> regions;
    regions.reserve(inputs.size());
    for (const auto& each : inputs) regions.push_back(bytes_of(each));
    reduce_bytes(regions, bytes_of(out), detail::arithmetic_of<T, Operation>);
  }

  /// Sets `out` to the product, in float32; see <lockstep/device_matrix.hpp>. All three are on this
  /// device, and `out` overlaps neither input. The same call gives the same bits, but another kind
  /// of device may not.
  void multiply(const device_matrix& left, const device_matrix& right, const device_matrix& out);

  /// Work queued from now on starts after all that `earlier` has now. If that is on another device,
  /// this call waits for it.
  void after(stream& earlier);

  /// Blocks the thread until the work is done, or has failed and stopped.
  void wait();

 private:
  friend class superstep;
  void copy_bytes(const detail::region& from, const detail::region& to);
  void launch_with(const kernel& code, const grid& size,
                   std::span<const detail::kernel_argument> arguments);
  void reduce_bytes(std::span<const detail::region> inputs, const detail::region& out,
                    detail::arithmetic how);

  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace lockstep
