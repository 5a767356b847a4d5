#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <lockstep/detail/collective_call.hpp>
#include <lockstep/detail/device_arithmetic.hpp>
#include <lockstep/device_buffer.hpp>
#include <lockstep/group.hpp>

namespace lockstep {
namespace detail {

template <pattern Shape, class T, opcode Code>
inline constexpr collective_call device_call{
    .verb = Shape == pattern::all_reduce   ? "called a device all_reduce"
            : Shape == pattern::broadcast  ? "called a device broadcast"
            : Shape == pattern::gather     ? "called a device gather"
            : Shape == pattern::all_gather ? "called a device all_gather"
                                           : "called a device reduce_scatter",
    .type = type_name<T>(),
    .operation = name_of(Code),
    .bytes = sizeof(T),
    .numbers = format_of<T>(),
    .code = Code};

/// The same call, made on copies in the host's memory.
template <pattern Shape, class T, opcode Code>
inline constexpr collective_call staged_device_call = [] {
  collective_call call = device_call<Shape, T, Code>;
  call.shape = Shape;
  return call;
}();

struct device_request {
  const collective_call& call;
  const collective_call& staged_call;
  pattern shape;
  call_site site;
  region in;
  region out;
  std::size_t root;
};

template <class Buffer>
concept of_device_numbers = device_number<item_in<Buffer>>;

}  // namespace detail

/// In which order a `device_group` combines values.
enum class device_order : std::uint8_t {
  fixed,  ///< As on the CPU, so the bits do not depend on where any rank's buffers are.
  /// Experimental: the plug-in's own collectives, such as NCCL, in their order and precision. Each
  /// rank's buffers must be on a different device of that plug-in.
  vendor,
};

/// One rank's means of taking part in collectives on devices. Each rank of `ranks` makes one, and
/// keeps it for as many calls as it can, because it holds streams and staging memory.
///
/// The calls mean what they do in `buffer_collectives`, and fail in the same ways. A rank passes
/// `device_buffer`s of one device, or host memory; ranks may differ in that. Work that uses the
/// buffers must be over before a call, and is over after it. A device's failure fails the run.
/// If the group spans processes, all data goes through the host, and only in the fixed order.
class device_group {
  using pattern = detail::pattern;

 public:
  /// `ranks` must stay in place while this lives. Only that rank's own body uses it, and one that
  /// was moved from can only be assigned to or destroyed.
  explicit device_group(group& ranks, device_order order = device_order::fixed);
  device_group(device_group&&) noexcept;
  device_group& operator=(device_group&&) noexcept;
  ~device_group();

  /// Reductions are of `float`, `float16` or `bfloat16`, by `sum`, `product`, `min`, `max` or
  /// `mean`.
  template <detail::of_device_numbers In, detail::writable_from<In> Out,
            detail::device_operation Operation>
  void all_reduce(In&& in, Out&& out, Operation /*operation*/, call_site at = call_site::here()) {
    submit<pattern::all_reduce, detail::opcode_of<Operation>>(in, out, 0, at);
  }
  template <detail::writable Data, detail::device_operation Operation>
    requires detail::of_device_numbers<Data>
  void all_reduce(Data&& data, Operation /*operation*/, call_site at = call_site::here()) {
    submit<pattern::all_reduce, detail::opcode_of<Operation>>(data, data, 0, at);
  }
  template <detail::of_device_numbers In, detail::writable_from<In> Out,
            detail::device_operation Operation>
  void reduce_scatter(In&& in, Out&& out, Operation /*operation*/,
                      call_site at = call_site::here()) {
    submit<pattern::reduce_scatter, detail::opcode_of<Operation>>(in, out, 0, at);
  }

  /// These three take any plain data.
  template <detail::writable Data>
  void broadcast(Data&& data, std::size_t root, call_site at = call_site::here()) {
    submit<pattern::broadcast>(data, data, root, at);
  }
  template <class In, detail::writable_from<In> Out>
  void gather(In&& in, Out&& out, std::size_t root, call_site at = call_site::here()) {
    submit<pattern::gather>(in, out, root, at);
  }
  template <class In, detail::writable_from<In> Out>
  void all_gather(In&& in, Out&& out, call_site at = call_site::here()) {
    submit<pattern::all_gather>(in, out, 0, at);
  }

 private:
  template <pattern Shape, detail::opcode Code = detail::opcode::own, class In, class Out>
  void submit(In& in, Out& out, std::size_t root, call_site at) {
    take_part({detail::device_call<Shape, detail::item_in<In>, Code>,
               detail::staged_device_call<Shape, detail::item_in<In>, Code>, Shape, at,
               detail::region_of(in), detail::region_of(out), root});
  }
  void take_part(const detail::device_request& asked);

  struct state;
  detail::membership* place_;
  std::unique_ptr<state> state_;
};

}  // namespace lockstep
