// The routes of a round, with all the processes played in this one.

#include <algorithm>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "cluster/mpi/cpu_shares.hpp"
#include "cluster/mpi/round.hpp"
#include "support/catch.hpp"
#include "transport/transport.hpp"

namespace {

namespace bridge = lockstep::detail::mpi;

class cluster {
 public:
  /// Each process sends `length_of(process)` bytes to everyone, unless that is zero.
  cluster(std::size_t size, std::function<std::size_t(std::size_t)> length_of)
      : sent(size), length_of_(std::move(length_of)), has_started_(size) {
    rounds_.reserve(size);
    for (std::size_t own = 0; own < size; ++own) {
      bridge::round& round = rounds_.emplace_back(*paper_, own, size);
      for (std::size_t from = 0; from < size; ++from) {
        const std::size_t bytes = length_of_(from);
        if (bytes > 0 && from != own) round.expect(from, true, bytes, nullptr);
      }
      if (length_of_(own) == 0) continue;
      std::byte* const room = round.stage(lockstep::detail::transport::everyone, length_of_(own));
      for (std::size_t at = 0; at < length_of_(own); ++at) room[at] = byte_of(own, at);
    }
  }

  void start(std::size_t own, bool is_barrier) {
    has_started_[own] = true;
    rounds_[own].start({}, is_barrier,
                       [&](std::size_t to, const bridge::letter& each) { post(own, to, each); });
  }

  void start_all(bool is_barrier) {
    for (std::size_t own = 0; own < rounds_.size(); ++own) start(own, is_barrier);
  }

  /// Delivers to those that have started, in a random order or else step by step.
  void deliver(bool is_shuffled) {
    for (bool is_moving = true; is_moving;) {
      is_moving = false;
      std::vector<flight> batch = std::exchange(flights_, {});
      if (is_shuffled) std::shuffle(batch.begin(), batch.end(), random_);
      for (flight& each : batch) {
        if (!has_started_[each.to] || (is_shuffled && is_moving && random_() % 2 == 0)) {
          flights_.push_back(std::move(each));
          continue;
        }
        is_moving = true;
        const auto pass_on = [&](std::size_t to, const bridge::letter& next) {
          post(each.to, to, next);
        };
        if (!rounds_[each.to].take(each.carried, pass_on)) ++refused;
      }
      if (is_moving) ++steps;
    }
  }

  std::size_t finished() const {
    std::size_t count = 0;
    for (std::size_t own = 0; own < rounds_.size(); ++own) {
      if (has_started_[own] && rounds_[own].has_all()) ++count;
    }
    return count;
  }

  bool has_delivered() const {
    if (finished() != rounds_.size() || refused != 0) return false;
    for (std::size_t own = 0; own < rounds_.size(); ++own) {
      for (std::size_t from = 0; from < rounds_.size(); ++from) {
        const std::size_t bytes = from == own ? 0 : length_of_(from);
        if (bytes == 0) continue;
        const std::byte* const data = rounds_[own].received(from, true);
        if (reinterpret_cast<std::uintptr_t>(data) % 16 != 0) return false;
        for (std::size_t at = bytes - 1; at < bytes; at -= 61) {
          if (data[at] != byte_of(from, at)) return false;
        }
      }
    }
    return true;
  }

  std::vector<std::size_t> sent;  ///< Letters, by each process.
  std::size_t steps = 0;
  std::size_t refused = 0;

 private:
  struct flight {
    std::size_t to;
    bridge::letter carried;
  };

  static std::byte byte_of(std::size_t from, std::size_t at) {
    return static_cast<std::byte>((from * 7 + at) % 251);
  }
  void post(std::size_t from, std::size_t to, const bridge::letter& carried) {
    ++sent[from];
    flights_.push_back({to, carried});
  }

  std::function<std::size_t(std::size_t)> length_of_;
  std::shared_ptr<bridge::stationery> paper_ = std::make_shared<bridge::stationery>();
  std::vector<bridge::round> rounds_;
  std::vector<flight> flights_;
  std::vector<bool> has_started_;
  std::mt19937 random_{7};
};

}  // namespace

TEST_CASE("a thousand processes tell everyone a little in ten steps, barrier included") {
  cluster all(1000, [](std::size_t) { return 8; });
  all.start_all(true);
  all.deliver(false);
  CHECK(all.has_delivered());
  CHECK(all.steps == 10);
  CHECK(std::ranges::max(all.sent) == 10);
}

TEST_CASE("one of a thousand processes tells everyone a lot, and nobody sends it more than twice") {
  cluster all(1000, [](std::size_t from) { return from == 617 ? 20'000 : 0; });
  all.start_all(false);
  all.deliver(false);
  CHECK(all.has_delivered());
  CHECK(all.steps == 9);
  CHECK(std::ranges::max(all.sent) == 2);
}

TEST_CASE("among few, the barrier adds no letter when each sends to each") {
  cluster all(8, [](std::size_t) { return 100; });
  all.start_all(true);
  all.deliver(false);
  CHECK(all.has_delivered());
  CHECK(all.sent == std::vector<std::size_t>(8, 7));
}

TEST_CASE("every route delivers in any order, and no barrier ends without the last process") {
  const std::vector<std::function<std::size_t(std::size_t)>> lengths = {
      [](std::size_t) { return 0; }, [](std::size_t from) { return from % 3 * 37; },
      [](std::size_t from) { return from == 1 ? 17'000 : 0; },
      [](std::size_t from) { return from % 7 == 1 ? 17'000 + from : 0; },
      [](std::size_t) { return 17'000; }};
  for (const std::size_t size : {2U, 3U, 8U, 9U, 16U, 17U, 23U}) {
    for (std::size_t kind = 0; kind < lengths.size(); ++kind) {
      CAPTURE(size, kind);
      cluster all(size, lengths[kind]);
      for (std::size_t own = 0; own + 1 < size; ++own) all.start(own, true);
      all.deliver(true);
      CHECK(all.finished() == 0);
      all.start(size - 1, true);
      all.deliver(true);
      CHECK(all.has_delivered());
    }
  }
}

TEST_CASE("a step of the relay that outgrows a letter goes in pieces") {
  cluster all(64, [](std::size_t from) { return from < 20 ? 40'000 : 1; });
  all.start_all(true);
  all.deliver(true);
  CHECK(all.has_delivered());
  CHECK(std::ranges::max(all.sent) == 8);  // the last two of six steps take two each
}

TEST_CASE("processes that share CPUs get whole cores each") {
  const auto machine = lockstep::topology::synthetic("pack:2 numa:1 core:3 pu:2");
  const auto share = [&](std::size_t index, std::size_t sharers) {
    return bridge::share_of_cpus(machine.cpus(), index, sharers);
  };
  using cpus = std::vector<unsigned>;
  CHECK(share(0, 2) == cpus{0, 1, 2, 3, 4, 5});
  CHECK(share(1, 2) == cpus{6, 7, 8, 9, 10, 11});
  CHECK(share(0, 4) == cpus{0, 1});
  CHECK(share(3, 4) == cpus{8, 9, 10, 11});
  CHECK(share(1, 12) == cpus{0, 1});
  CHECK(share(11, 12) == cpus{10, 11});
}
