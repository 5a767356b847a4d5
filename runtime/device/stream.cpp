// Checks a stream's arguments, and picks the route of a copy.

#include <algorithm>
#include <list>
#include <string>

#include <lockstep/stream.hpp>

#include "device/conveyor.hpp"
#include "device/product.hpp"
#include "device/queue.hpp"
#include "trace/bytes_copied.hpp"

namespace lockstep {

using detail::region;

struct stream::state {
  explicit state(const device& where) : work(where) {}

  detail::conveyor& conveyor_to(const device& home) {
    for (detail::conveyor& each : conveyors) {
      if (each.home() == home) return each;
    }
    return conveyors.emplace_back(home);
  }

  bool is_here(const region& bytes) const {
    return bytes.is_on_device && bytes.where() == work.where();
  }

  [[noreturn]] void refuse(const std::string& deed, const std::string& reason) const {
    detail::device_access::of(work.where()).fail(LOCKSTEP_INVALID, deed, reason);
  }

  detail::queue work;
  std::list<detail::conveyor> conveyors;
  bool has_multiplied = false;
};

void detail::check_copy(const region& from, const region& to) {
  const device_state& open = device_access::of((to.is_on_device ? to : from).where());
  if (from.bytes != to.bytes) {
    open.fail(LOCKSTEP_INVALID, "copy",
              "the source has " + std::to_string(from.bytes) + " bytes and the destination " +
                  std::to_string(to.bytes) + "; take a slice of the longer");
  }
  if (overlap(from, to)) open.fail(LOCKSTEP_INVALID, "copy", "the two buffers overlap");
}

grid grid::covering(std::size_t items, std::uint32_t threads) {
  constexpr std::size_t most_groups = 0x7FFF'FFFF;
  if (threads == 0 || items > most_groups * threads) {
    throw error("no grid with groups of " + std::to_string(threads) + " threads covers " +
                std::to_string(static_cast<std::ptrdiff_t>(items)) + " items");
  }
  return {{static_cast<std::uint32_t>((items + threads - 1) / threads), 1, 1}, {threads, 1, 1}};
}

stream::stream(const device& where) : state_(std::make_unique<state>(where)) {}
stream::stream(stream&&) noexcept = default;
stream& stream::operator=(stream&&) noexcept = default;
stream::~stream() = default;

const device& stream::where() const noexcept { return state_->work.where(); }

void stream::copy_bytes(const region& from, const region& to) {
  detail::check_copy(from, to);
  const bool arrives_here = state_->is_here(to);
  if (!arrives_here && !state_->is_here(from)) {
    state_->refuse("copy", "neither buffer is on this device, which is the stream's");
  }
  detail::tracing::bytes_copied += from.bytes;
  if (!from.is_on_device || !to.is_on_device || from.where() == to.where()) {
    return state_->work.copy(from, to);
  }
  detail::conveyor& route = state_->conveyor_to(to.where());
  if (arrives_here && route.is_direct(from)) return state_->work.copy(from, to);
  wait();
  const detail::conveyor::move whole{from, to};
  route.carry({&whole, 1});
}

void stream::launch_with(const kernel& code, const grid& size,
                         std::span<const detail::kernel_argument> arguments) {
  const auto refuse = [&](const std::string& reason) {
    state_->refuse("launch \"" + detail::device_access::of(code)->name + '"', reason);
  };
  if (code.where() != where()) refuse("it was made for " + code.where().id());
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const region* const buffer = arguments[at].buffer;
    if (buffer == nullptr || (state_->is_here(*buffer) && buffer->offset == 0)) continue;
    refuse("argument " + std::to_string(at + 1) +
           (state_->is_here(*buffer)
                ? " starts inside its buffer; pass the whole buffer and an index"
                : " is on " + buffer->where().id()));
  }
  const std::uint32_t most = where().info().largest_group;
  const auto [x, y, z] = size.threads;
  if (std::max({x, y, z}) > most || std::uint64_t{x} * y * z > most) {
    refuse("a group has at most " + std::to_string(most) + " threads, not " + std::to_string(x) +
           " by " + std::to_string(y) + " by " + std::to_string(z));
  }
  if (std::min({x, y, z, std::ranges::min(size.groups)}) == 0) return;
  state_->work.launch(code, size, arguments);
}

void stream::reduce_bytes(std::span<const region> inputs, const region& out,
                          detail::arithmetic how) {
  if (inputs.empty()) state_->refuse("reduce", "there is no input");
  if (!state_->is_here(out)) state_->refuse("reduce", "the output is on " + out.where().id());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const region& input = inputs[at];
    const auto refuse = [&](const std::string& reason) {
      state_->refuse("reduce", "input " + std::to_string(at) + reason);
    };
    if (!state_->is_here(input)) refuse(" is on " + input.where().id());
    if (input.bytes != out.bytes) refuse(" and the output differ in length");
    if (overlap(input, out) && input.offset != out.offset) refuse(" partly overlaps the output");
  }
  state_->work.reduce(inputs, out, how);
}

void stream::multiply(const device_matrix& left, const device_matrix& right,
                      const device_matrix& out) {
  const auto queue = [&] { return detail::queue_product(state_->work, left, right, out); };
  if (state_->has_multiplied) {
    queue();
  } else {
    detail::with_deep_stack(where(), "multiply", [&] { state_->has_multiplied = queue(); });
  }
}

void stream::after(stream& earlier) {
  if (earlier.where() != where()) return earlier.wait();
  if (&earlier != this) state_->work.after(earlier.state_->work);
}

void stream::wait() { state_->work.wait(); }

}  // namespace lockstep
