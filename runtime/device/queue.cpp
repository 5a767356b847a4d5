#include "device/queue.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

namespace lockstep::detail {
namespace {

constexpr std::size_t fan_in = LOCKSTEP_MOST_INPUTS;

// Bounds the float32 partial results of a reduction of many inputs, which takes several passes.
constexpr std::size_t partial_result_bytes = 32 << 20;

}  // namespace

std::uint32_t abi_format(format numbers) noexcept {
  if (numbers == format::float32) return LOCKSTEP_FLOAT32;
  return numbers == format::float16 ? LOCKSTEP_FLOAT16 : LOCKSTEP_BFLOAT16;
}

std::uint32_t abi_operation(opcode code) noexcept {
  if (code == opcode::product) return LOCKSTEP_PRODUCT;
  if (code == opcode::min) return LOCKSTEP_MIN;
  return code == opcode::max ? LOCKSTEP_MAX : LOCKSTEP_SUM;
}

queue::queue(const device& where) : stream_(where) {
  stream_.create("create a stream", [](const auto& api, auto* handle, auto** made) {
    return api.create_stream(handle, made);
  });
}

lockstep_stream* queue::lend() noexcept {
  is_busy_ = true;
  return stream_.get();
}

void queue::hold(std::shared_ptr<const void> needed) {
  if (needed == nullptr) return;
  // Dropping repeats when it is full keeps the list short in a stream that is never waited for.
  if (held_.size() == held_.capacity() && held_.size() >= 64) {
    std::ranges::sort(held_);
    held_.erase(std::unique(held_.begin(), held_.end()), held_.end());
    held_.reserve(2 * held_.size());
  }
  held_.push_back(std::move(needed));
}

void queue::copy(const region& from, const region& to) {
  if (from.bytes == 0) return;
  const lockstep_plugin& api = open().api();
  hold(from.owner);
  hold(to.owner);
  if (!from.is_on_device) {
    const lockstep_address target = address_of(to);
    return open().check(api.upload(lend(), &target, from.host, from.bytes), "upload");
  }
  const lockstep_address source = address_of(from);
  if (!to.is_on_device) {
    return open().check(api.download(lend(), to.host, &source, from.bytes), "download");
  }
  const lockstep_address target = address_of(to);
  open().check(api.copy(lend(), &target, &source, from.bytes), "copy");
}

void queue::launch(const kernel& code, const grid& size,
                   std::span<const kernel_argument> arguments) {
  const auto& entry = device_access::of(code);
  hold(entry);
  arguments_.clear();
  for (const kernel_argument& each : arguments) {
    const bool has_memory = each.buffer != nullptr && each.buffer->bytes > 0;
    if (has_memory) hold(each.buffer->owner);
    arguments_.push_back({sizeof(lockstep_argument),
                          has_memory ? each.buffer->owner->memory.get() : nullptr, each.value,
                          each.bytes});
  }
  argument_list_.clear();
  for (const lockstep_argument& each : arguments_) argument_list_.push_back(&each);

  const lockstep_launch call{sizeof call,
                             entry->entry.get(),
                             {size.groups[0], size.groups[1], size.groups[2]},
                             {size.threads[0], size.threads[1], size.threads[2]},
                             argument_list_.data(),
                             arguments.size()};
  if (const lockstep_status status = open().api().launch(lend(), &call); status != LOCKSTEP_OK) {
    open().check(status, "launch \"" + entry->name + '"');
  }
}

void queue::reduce_level(std::span<const region> inputs, format from, const region& out, format to,
                         opcode code, std::size_t divisor) {
  std::array<lockstep_address, fan_in> sources{};
  std::array<const lockstep_address*, fan_in> source_list{};
  for (std::size_t each = 0; each < inputs.size(); ++each) {
    hold(inputs[each].owner);
    sources[each] = address_of(inputs[each]);
    source_list[each] = &sources[each];
  }
  hold(out.owner);
  const lockstep_address target = address_of(out);
  const lockstep_reduction call{.size = sizeof call,
                                .inputs = source_list.data(),
                                .input_count = static_cast<std::uint32_t>(inputs.size()),
                                .input_format = abi_format(from),
                                .output = &target,
                                .output_format = abi_format(to),
                                .operation = abi_operation(code),
                                .divisor = static_cast<std::uint32_t>(divisor),
                                .items = out.bytes / arithmetic{to}.item_bytes()};
  open().check(open().api().reduce(lend(), &call), "reduce");
}

// Every eight neighbours are a subtree of the fixed order, so each pass does three of its levels.
void queue::reduce(std::span<const region> inputs, const region& out, arithmetic how) {
  if (out.bytes == 0) return;
  const std::size_t divisor = how.code == opcode::mean ? inputs.size() : 1;
  if (inputs.size() <= fan_in) {
    return reduce_level(inputs, how.numbers, out, how.numbers, how.code, divisor);
  }

  const std::size_t width = how.item_bytes();
  const std::size_t items = out.bytes / width;
  const std::size_t subtrees = (inputs.size() + fan_in - 1) / fan_in;
  const std::size_t batch =
      (std::min(items, partial_result_bytes / sizeof(float) / subtrees) / 64 + 1) * 64;
  if (partial_results_.bytes < subtrees * batch * sizeof(float)) {
    partial_results_ = allocate_on_device(where(), subtrees * batch, sizeof(float));
  }

  std::vector<region> level;
  for (std::size_t first = 0; first < items; first += batch) {
    const std::size_t count = std::min(batch, items - first);
    level.clear();
    for (const region& input : inputs) level.push_back(input.part(first * width, count * width));
    format numbers = how.numbers;
    for (; level.size() > fan_in; numbers = format::float32) {
      std::size_t made = 0;
      for (std::size_t left = 0; left < level.size(); left += fan_in, ++made) {
        region partial = partial_results_.part(made * batch * sizeof(float), count * sizeof(float));
        reduce_level(std::span(level).subspan(left, std::min(fan_in, level.size() - left)), numbers,
                     partial, format::float32, how.code, 1);
        level[made] = std::move(partial);
      }
      level.resize(made);
    }
    reduce_level(level, numbers, out.part(first * width, count * width), how.numbers, how.code,
                 divisor);
  }
}

void queue::after(queue& earlier) {
  if (!earlier.is_busy_) return;
  owned<lockstep_event, &lockstep_plugin::destroy_event> mark(where());
  mark.create("record an event", [&](const auto& api, auto* /*open*/, auto** made) {
    return api.record(earlier.stream_.get(), made);
  });
  earlier.flush();
  open().check(open().api().wait(lend(), mark.get()), "wait for an event");
}

void queue::flush() {
  if (is_busy_) open().check(open().api().flush(stream_.get()), "start its work");
}

void queue::wait() {
  if (!is_busy_) return;
  const lockstep_status status = open().api().synchronize(stream_.get());
  const std::string reason = status == LOCKSTEP_OK ? "" : open().slot.owner.last_error();
  is_busy_ = false;
  held_.clear();
  if (status != LOCKSTEP_OK) open().fail(status, "finish its work", reason);
}

void queue::quiesce() noexcept {
  const loaded_plugin& plugin = open().slot.owner;
  if (std::exchange(is_busy_, false) && !plugin.fork.is_in_child()) {
    plugin.api.synchronize(stream_.get());
  }
  held_.clear();
}

}  // namespace lockstep::detail
