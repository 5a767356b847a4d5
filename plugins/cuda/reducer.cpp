#include "reducer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "common/reduction.hpp"
#include "device.hpp"
#include "stream.hpp"

namespace lockstep::cuda {
namespace {

// Each format has a kernel for at most 1, 2, 4 and 8 inputs. Room for fewer inputs takes fewer
// registers, so more threads fit, and they keep about as many bytes in flight.
constexpr std::array format_names{"float32", "float16", "bfloat16"};
constexpr unsigned capacities = 4;

// Smaller groups would have to be started faster, and larger ones would leave registers unused.
constexpr std::uint32_t group_threads = 256;

/// The arguments of reduction.cl's kernel, which point to the caller's values.
class reduction_arguments {
 public:
  void add(const lockstep_address& place) {
    append({sizeof(lockstep_argument), place.memory, nullptr, 0});
    add(place.offset);
  }

  template <class Number>
  void add(const Number& value) {
    append({sizeof(lockstep_argument), nullptr, &value, sizeof value});
  }

  const lockstep_argument* const* list() const noexcept { return list_.data(); }
  std::uint32_t count() const noexcept { return count_; }

 private:
  void append(const lockstep_argument& argument) {
    arguments_.at(count_) = argument;
    list_.at(count_) = &arguments_[count_];
    ++count_;
  }

  static constexpr std::size_t room = 32;
  std::array<lockstep_argument, room> arguments_;
  std::array<const lockstep_argument*, room> list_;
  std::uint32_t count_ = 0;
};

}  // namespace

lockstep_kernel& reducer::kernel_for(const lockstep_reduction& call) {
  const std::scoped_lock lock(mutex_);
  if (!code_) {
    owned_module code = load_image(context_, reduction_image());
    kernels_.clear();
    for (const std::string format : format_names) {
      for (unsigned i = 0; i < capacities; ++i) {
        kernels_.push_back(kernel_in(code, "reduce_" + format + "_" + std::to_string(1U << i)));
      }
    }
    code_.emplace(std::move(code));
  }
  const auto capacity = static_cast<unsigned>(std::bit_width(call.input_count - 1));
  return kernels_[call.input_format * capacities + capacity];
}

void reduce(lockstep_stream* stream, const lockstep_reduction* call) {
  plugin::validate(*call);
  const plugin::reduction_split split = plugin::split(*call);
  const auto divisor = static_cast<float>(call->divisor);

  reduction_arguments arguments;
  for (std::uint32_t i = 0; i < LOCKSTEP_MOST_INPUTS; ++i) {
    arguments.add(*call->inputs[std::min(i, call->input_count - 1)]);
  }
  arguments.add(*call->output);
  arguments.add(split.head);
  arguments.add(split.packs);
  arguments.add(split.loose);
  arguments.add(call->input_count);
  arguments.add(call->output_format);
  arguments.add(call->operation);
  arguments.add(divisor);

  // The most groups that a grid can have would cover 8 TiB.
  const auto groups =
      static_cast<std::uint32_t>((split.threads + group_threads - 1) / group_threads);
  const lockstep_launch job{.size = sizeof job,
                            .kernel = &stream->device.reducer.kernel_for(*call),
                            .groups = {groups, 1, 1},
                            .threads = {group_threads, 1, 1},
                            .arguments = arguments.list(),
                            .argument_count = arguments.count()};
  launch(stream, &job);
}

}  // namespace lockstep::cuda
