#include "device/conveyor.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace lockstep::detail {
namespace {

// A chunk must take much longer than the 10 µs or so that queueing it and waiting for it cost,
// while the first download and the last upload overlap with nothing.
constexpr std::size_t smallest_chunk = 1 << 20;
constexpr std::size_t largest_chunk = 4 << 20;
constexpr std::size_t wanted_chunks = 16;

// Bounds a lane's memory when it takes a chunk from each of many sources.
constexpr std::size_t lane_bytes = 16 << 20;

constexpr std::size_t slot_alignment = 256;

std::size_t aligned_up(std::size_t bytes) {
  return (bytes + slot_alignment - 1) / slot_alignment * slot_alignment;
}

std::size_t chunk_for(std::size_t bytes, std::size_t sources) {
  const std::size_t alone = std::clamp(bytes / wanted_chunks, smallest_chunk, largest_chunk);
  return aligned_up(std::max<std::size_t>(1, std::min(alone, lane_bytes / sources)));
}

}  // namespace

/// Hands out memory until it is reset. One that has settled at its size allocates no more.
class slot_arena {
 public:
  using allocator = region (*)(const device&, std::size_t, std::size_t);

  region take(std::size_t bytes, allocator allocate, const device& where) {
    const std::size_t start = std::exchange(used_, used_ + aligned_up(bytes));
    if (used_ > block_.bytes) block_ = allocate(where, std::max(used_, 2 * start), 1);
    return block_.part(start, bytes);
  }
  void reset() noexcept { used_ = 0; }

 private:
  region block_;
  std::size_t used_ = 0;
};

class conveyor::lane {
 public:
  /// Starts a copy that needs only one step.
  void copy(const region& from, const region& to) {
    if (to.is_on_device) {
      own(to.where()).copy(from, to);
    } else if (from.is_on_device) {
      source_on(from.where()).downloads.copy(from, to);
    } else {
      std::memcpy(to.host, from.host, from.bytes);
    }
  }

  /// Starts a download, and returns where it will be.
  region download(const region& from) {
    source& remote = source_on(from.where());
    region slot = remote.slots.take(from.bytes, allocate_pinned, from.where());
    remote.downloads.copy(from, slot);
    return slot;
  }

  void relay(const region& from, const region& to) { uploads_.push_back({download(from), to}); }

  region landing(const device& home, std::size_t bytes) {
    return landings_.take(bytes, allocate_on_device, home);
  }

  queue& own(const device& home) {
    if (!own_) own_ = std::make_unique<queue>(home);
    return *own_;
  }

  void flush() {
    for (const auto& each : sources_) each->downloads.flush();
    if (own_) own_->flush();
  }

  /// Waits for the downloads, and starts their uploads.
  void land() {
    for (const auto& each : sources_) each->downloads.wait();
    for (const move& each : uploads_) copy(each.from, each.to);
    uploads_.clear();
  }

  void drain() {
    if (own_) own_->wait();
    reset();
  }

  void reset() noexcept {
    if (own_) own_->quiesce();
    for (const auto& each : sources_) {
      each->downloads.quiesce();
      each->slots.reset();
    }
    landings_.reset();
    uploads_.clear();
    arrivals.clear();
  }

  std::vector<region> arrivals;

 private:
  struct source {
    explicit source(const device& where) : downloads(where) {}
    queue downloads;
    slot_arena slots;
  };

  source& source_on(const device& where) {
    for (const auto& each : sources_) {
      if (each->downloads.where() == where) return *each;
    }
    return *sources_.emplace_back(std::make_unique<source>(where));
  }

  std::vector<std::unique_ptr<source>> sources_;
  std::unique_ptr<queue> own_;
  slot_arena landings_;
  std::vector<move> uploads_;
};

conveyor::conveyor(std::optional<device> home, routes allowed)
    : home_(std::move(home)), allowed_(allowed), lanes_(3) {}

conveyor::~conveyor() = default;

bool conveyor::is_at_home(const region& bytes) const noexcept {
  return bytes.is_on_device ? home_ == bytes.where() : !home_;
}

bool conveyor::is_direct(const region& from) {
  if (!home_ || !from.is_on_device) return true;
  if (allowed_ == routes::staged) return false;
  if (from.where() == *home_) return true;
  for (const auto& [peer, is_connected] : connections_) {
    if (peer == from.where()) return is_connected;
  }
  const device_state& near = device_access::of(*home_);
  const device_state& far = device_access::of(from.where());
  const bool is_connected = &near.api() == &far.api() && near.api().connect != nullptr &&
                            near.api().connect(near.handle, far.handle) != 0;
  return connections_.emplace_back(from.where(), is_connected).second;
}

void conveyor::pipeline(std::size_t chunks, function_ref<void(lane&, std::size_t)> start,
                        function_ref<void(lane&, std::size_t)> finish) {
  try {
    for (std::size_t chunk = 0; chunk <= chunks; ++chunk) {
      if (chunk < chunks) {
        lane& next = lanes_[chunk % lanes_.size()];
        next.drain();
        start(next, chunk);
        next.flush();
      }
      if (chunk > 0) {
        lane& previous = lanes_[(chunk - 1) % lanes_.size()];
        previous.land();
        finish(previous, chunk - 1);
        previous.flush();
      }
    }
    for (lane& each : lanes_) each.drain();
  } catch (...) {
    for (lane& each : lanes_) each.reset();
    throw;
  }
}

// The direct copies all start with the first chunk, and the others go side by side.
void conveyor::carry(std::span<const move> moves) {
  std::size_t longest = 0;
  std::size_t relayed = 0;
  for (const move& each : moves) {
    if (is_direct(each.from)) continue;
    longest = std::max(longest, each.from.bytes);
    ++relayed;
  }
  const std::size_t step = chunk_for(longest, std::max<std::size_t>(1, relayed));

  const auto start = [&](lane& next, std::size_t chunk) {
    const std::size_t offset = chunk * step;
    for (const auto& [from, to] : moves) {
      if (offset >= from.bytes || start_together(from, to)) continue;
      if (!is_direct(from)) {
        const std::size_t bytes = std::min(step, from.bytes - offset);
        next.relay(from.part(offset, bytes), to.part(offset, bytes));
      } else if (chunk == 0) {
        next.copy(from, to);
      }
    }
  };
  pipeline(std::max<std::size_t>(1, (longest + step - 1) / step), start, [](lane&, std::size_t) {});
}

void conveyor::feed(std::span<const region> sources, consumer use) {
  const std::size_t total = sources.front().bytes;
  if (total == 0) return;
  const auto away = static_cast<std::size_t>(
      std::ranges::count_if(sources, [&](const region& each) { return !is_at_home(each); }));
  const std::size_t step = away == 0 ? total : chunk_for(total, away);

  const auto start = [&](lane& next, std::size_t chunk) {
    for (const region& source : sources) {
      region part = source.part(chunk * step, std::min(step, total - chunk * step));
      if (is_at_home(part)) {
        next.arrivals.push_back(std::move(part));
      } else if (!home_) {
        next.arrivals.push_back(next.download(part));
      } else if (const region& slot = next.arrivals.emplace_back(next.landing(*home_, part.bytes));
                 is_direct(part)) {
        next.copy(part, slot);
      } else {
        next.relay(part, slot);
      }
    }
  };
  pipeline((total + step - 1) / step, start, [&](lane& landed, std::size_t chunk) {
    use(chunk * step, landed.arrivals, home_ ? &landed.own(*home_) : nullptr);
  });
}

}  // namespace lockstep::detail
