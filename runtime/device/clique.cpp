#include "device/clique.hpp"

#include <algorithm>

#include "topology/unpinned.hpp"

namespace lockstep::detail {
namespace {

std::uint32_t abi_kind(pattern shape) noexcept {
  if (shape == pattern::broadcast) return LOCKSTEP_BROADCAST;
  if (shape == pattern::gather) return LOCKSTEP_GATHER;
  if (shape == pattern::all_gather) return LOCKSTEP_ALL_GATHER;
  return shape == pattern::reduce_scatter ? LOCKSTEP_REDUCE_SCATTER : LOCKSTEP_ALL_REDUCE;
}

class address_list {
 public:
  explicit address_list(std::span<const region> regions) : addresses_(regions.size()) {
    for (std::size_t each = 0; each < regions.size(); ++each) {
      if (regions[each].bytes > 0) addresses_[each] = address_of(regions[each]);
      pointers_.push_back(regions[each].bytes > 0 ? &addresses_[each] : nullptr);
    }
  }
  const lockstep_address* const* get() const noexcept { return pointers_.data(); }

 private:
  std::vector<lockstep_address> addresses_;
  std::vector<const lockstep_address*> pointers_;
};

}  // namespace

clique::clique(std::span<const device> members) : handle_(members.front()) {
  constexpr std::string_view deed = "set up its vendor's collectives";
  const device_state& first = device_access::of(members.front());
  const auto refuse = [&](const std::string& reason) {
    first.fail(LOCKSTEP_UNSUPPORTED, deed, reason);
  };
  if (first.api().create_clique == nullptr) refuse("the plug-in has none");
  std::vector<lockstep_device*> handles;
  for (const device& each : members) {
    const device_state& open = device_access::of(each);
    if (&open.api() != &first.api()) refuse(each.id() + " is another plug-in's");
    if (std::ranges::count(members, each) > 1) refuse(each.id() + " holds several ranks' buffers");
    handles.push_back(open.handle);
    queues_.emplace_back(each);
  }
  handle_.create(deed, [&](const auto& api, auto* /*open*/, auto** made) {
    lockstep_status status = LOCKSTEP_OK;
    unpinned([&] {
      status = api.create_clique(handles.data(), static_cast<std::uint32_t>(handles.size()), made);
    });
    return status;
  });
}

bool clique::joins(std::span<const device> members) const noexcept {
  return std::ranges::equal(queues_, members, {}, &queue::where);
}

void clique::run(pattern shape, arithmetic how, std::size_t root, std::span<const region> inputs,
                 std::span<const region> outputs) {
  const std::size_t bytes = std::min(inputs[root].bytes, outputs[root].bytes);
  if (bytes == 0) return;
  const address_list sources(inputs);
  const address_list targets(outputs);
  std::vector<lockstep_stream*> streams;
  streams.reserve(queues_.size());
  for (queue& each : queues_) streams.push_back(each.lend());
  const lockstep_collective call{.size = sizeof call,
                                 .kind = abi_kind(shape),
                                 .format = abi_format(how.numbers),
                                 .operation = abi_operation(how.code),
                                 .is_mean = how.code == opcode::mean ? 1U : 0U,
                                 .root = static_cast<std::uint32_t>(root),
                                 .items = bytes / how.item_bytes(),
                                 .streams = streams.data(),
                                 .inputs = sources.get(),
                                 .outputs = targets.get()};
  try {
    const device_state& first = device_access::of(handle_.where());
    first.check(first.api().collective(handle_.get(), &call), "start its vendor's collective");
    for (queue& each : queues_) each.wait();
  } catch (...) {
    for (queue& each : queues_) each.quiesce();
    throw;
  }
}

}  // namespace lockstep::detail
