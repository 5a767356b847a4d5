#include "collective/reducer.hpp"

namespace lockstep::detail {

reducer::reducer(const collective_call& call, void* operation) noexcept
    : call_(call), operation_(operation) {
  if (call.join != nullptr) return;
  if (is_narrow(call.numbers)) codec_ = &codec_of(call.numbers);
  kernel_ = join_kernel_of(wide_format(), call.code == opcode::mean ? opcode::sum : call.code);
}

const std::byte* reducer::widen(const std::byte* in, std::byte* room,
                                std::size_t items) const noexcept {
  if (codec_ == nullptr) return in;
  codec_->decode(in, reinterpret_cast<float*>(room), items);
  return room;
}

void reducer::join(std::byte* out, const std::byte* left, const std::byte* right,
                   std::size_t items) const {
  if (kernel_ == nullptr) return call_.join(operation_, out, left, right, items);
  kernel_({left, right, out, nullptr, values_in(items), false});
}

const std::byte* reducer::finish(const std::byte* wide, std::byte* room, std::size_t items,
                                 std::size_t terms) const noexcept {
  if (call_.code == opcode::mean) {
    divide(wide_format(), room, wide, values_in(items), terms);
    wide = room;
  }
  if (codec_ == nullptr) return wide;
  std::byte* const narrow = room + items * wide_bytes();
  codec_->encode(reinterpret_cast<const float*>(wide), narrow, items, call_.saturates);
  return narrow;
}

bool reducer::has_one_pass() const noexcept {
  if (codec_ != nullptr) return call_.code == opcode::sum || call_.code == opcode::mean;
  return kernel_ != nullptr && call_.code != opcode::exact_sum;
}

void reducer::in_one_pass(const join_task& task) const noexcept {
  const bool is_mean = call_.code == opcode::mean;
  if (codec_ == nullptr) {
    return (is_mean ? join_kernel_of(call_.numbers, opcode::mean) : kernel_)(task);
  }
  codec_->add_pair({task.left, task.right, task.out, task.second_out, task.items,
                    is_mean ? 2.0F : 1.0F, call_.saturates, task.streaming});
}

}  // namespace lockstep::detail
