// Random collectives through gateways, against the same job in one process. It reaches what real
// transports reach only with huge buffers or many cores.

#include "transport/gateway.hpp"

#include <barrier>
#include <deque>
#include <numeric>
#include <random>
#include <thread>

#include <lockstep/narrow.hpp>
#include <lockstep/operations.hpp>

#include "strict_transport.hpp"
#include "support/catch.hpp"

namespace {

using namespace lockstep;
using namespace lockstep::detail;
using bytes = std::vector<std::byte>;

struct bulky {
  std::array<std::uint32_t, 90> words;
};

// Neither commutative nor associative, so any other order shows.
struct scramble {
  bulky operator()(bulky left, const bulky& right) const {
    for (std::size_t i = 0; i < left.words.size(); ++i) {
      left.words[i] = left.words[i] * 31 + right.words[i] * 7 + 1;
    }
    return left;
  }
};

template <class T, class Operation>
constexpr collective_call any_reduction =
    reduction_call<pattern::all_reduce, T, std::remove_const_t<Operation>>;

struct patient final : lookout {
  std::chrono::nanoseconds look(const transport& /*waiting*/,
                                std::chrono::nanoseconds /*waited*/) override {
    return {};
  }
  std::string describe_call() const override { return {}; }
};

struct teamed_emissary final : emissary {
  teamed_emissary(std::span<const desk> local, workspace& own, lookout& waits, std::barrier<>& all)
      : emissary(local, own, waits), gate(all) {}
  bool meet() override { return gate.arrive_and_wait(), true; }
  std::barrier<>& gate;
};

/// One call, with every rank's buffers.
class trial {
 public:
  trial(std::uint32_t seed, std::size_t ranks) : random_(seed), ranks_(ranks), desks(ranks) {
    constexpr std::array kinds = {
        any_reduction<float, decltype(sum)>, any_reduction<bfloat16, decltype(mean)>,
        any_reduction<double, decltype(exact_sum)>, any_reduction<std::int8_t, decltype(max)>,
        any_reduction<bulky, scramble>};
    call_ = kinds[below(kinds.size())];
    call_.shape = static_cast<pattern>(1 + below(10));
    root_ = has_root(call_.shape) ? below(ranks) : rank_record::no_root;
    is_in_place_ = below(2) == 0;
    is_uneven_ = below(2) == 0;
    const std::size_t most = call_.bytes > 8 ? 4 : below(2) == 0 ? 6 : 150;
    const std::size_t even = below(most);
    counts_.assign(ranks, std::vector<std::size_t>(ranks, even));
    for (std::size_t from = 0; from < ranks && is_uneven_; ++from) {
      for (std::size_t to = 0; to < ranks; ++to) {
        counts_[from][to] = is_in_place_ && to < from ? counts_[to][from] : below(most);
      }
    }
    memory.resize(2 * ranks);
    for (std::size_t rank = 0; rank < ranks; ++rank) admit_rank(rank);
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  // The bit that is cleared keeps every floating-point number finite.
  std::byte* filled(std::size_t index, std::size_t items) {
    memory[index].resize(items * call_.bytes);
    for (std::byte& each : memory[index]) each = static_cast<std::byte>(random_() & 0xBF);
    return memory[index].data();
  }

  void admit_rank(std::size_t rank) {
    const auto add_up = [](std::span<const std::size_t> some) {
      return std::accumulate(some.begin(), some.end(), std::size_t{0});
    };
    const pattern shape = call_.shape;
    const bool gathers = shape == pattern::gather || shape == pattern::all_gather;
    const bool scatters = shape == pattern::scatter || shape == pattern::reduce_scatter;
    const bool exchanges = shape == pattern::all_to_all;
    const std::span<const std::size_t> sent = counts_[exchanges ? rank : 0];
    std::vector<std::size_t> column;
    for (const auto& row : counts_) column.push_back(row[rank]);
    const std::span<const std::size_t> received = column;

    const std::size_t in = gathers ? sent[rank] : add_up(sent);
    const std::size_t out = scatters ? sent[rank] : add_up(exchanges ? received : sent);
    request asked{call_, call_site::here(), nullptr, in, nullptr, out, root_};
    if (is_in_place_ || shape == pattern::broadcast) {
      std::byte* const whole = filled(2 * rank, std::max(in, out));
      std::byte* const block = whole + add_up(sent.first(rank)) * call_.bytes;
      asked.in = gathers ? block : whole;
      asked.out = scatters ? block : whole;
    } else {
      asked.in = filled(2 * rank, in);
      asked.out = filled(2 * rank + 1, out);
    }
    if (is_uneven_ && (gathers || scatters || exchanges)) asked.counts = &sent;
    if (is_uneven_ && exchanges) asked.receive_counts = &received;
    asked.operation = &operation_;
    agreed = admit(asked, rank, ranks_, rank, desks[rank].own);
  }

  std::mt19937 random_;
  std::size_t ranks_;
  collective_call call_;
  scramble operation_;
  std::size_t root_;
  bool is_in_place_;
  bool is_uneven_;
  std::vector<std::vector<std::size_t>> counts_;

 public:
  std::vector<bytes> memory;
  std::vector<desk> desks;
  terms agreed;
};

/// Processes with so many ranks each, as threads.
struct cluster {
  cluster(const std::vector<std::size_t>& shape, transport::traits traits) : network(shape.size()) {
    for (const std::size_t ranks : shape) starts.push_back(starts.back() + ranks);
    traits.size = shape.size();
    for (traits.id = 0; traits.id < shape.size(); ++traits.id) {
      gates.emplace_back(std::make_unique<test::strict_transport>(network, traits), starts);
    }
  }

  void collect(std::deque<trial>& trials, std::size_t most_emissaries) {
    std::deque<std::barrier<>> barriers;
    std::vector<std::jthread> threads;
    for (gateway& gate : gates) {
      const range own = gate.own_ranks();
      const std::size_t count = std::min(most_emissaries, own.size());
      std::barrier<>& local = barriers.emplace_back(static_cast<std::ptrdiff_t>(count));
      for (std::size_t index = 0; index < count; ++index) {
        threads.emplace_back([&, own, count, index] {
          workspace room;
          patient watch;
          for (const trial& each : trials) {
            teamed_emissary self(std::span(each.desks).subspan(own.start(), own.size()), room,
                                 watch, local);
            self.index = index;
            self.count = count;
            self.owns_buffers = own.size() == 1;
            gate.collect(self, each.agreed);
          }
        });
      }
    }
  }

  test::strict_transport::network network;
  std::vector<std::size_t> starts = {0};
  std::deque<gateway> gates;
};

constexpr transport::traits like_memory{
    .most_to_one = 520, .most_to_all = 700, .bytes_worth_a_round = 100, .shares_memory = true};
constexpr transport::traits like_network{
    .most_to_one = 400, .most_to_all = 330, .bytes_worth_a_round = 100, .overlaps = true};

TEST_CASE("a gateway gives the bits of one process") {
  const std::vector<std::vector<std::size_t>> shapes = {{1},       {3},    {1, 1},   {1, 1, 1},
                                                        {3, 2, 2}, {4, 4}, {1, 6, 1}};
  std::uint32_t seed = 0;
  for (const std::vector<std::size_t>& shape : shapes) {
    for (const transport::traits& traits : {like_memory, like_network}) {
      cluster all(shape, traits);
      const std::uint32_t first = seed;
      std::deque<trial> trials;
      while (trials.size() < 60) trials.emplace_back(seed++, all.starts.back());
      all.collect(trials, traits.overlaps ? 4 : 2);

      for (std::uint32_t each = first; each < seed; ++each) {
        trial alone(each, all.starts.back());
        workspace room;
        job(alone.agreed, alone.desks, 0, room).run_part(0, 1);
        INFO("seed " << each << ", which " << verb_of(alone.agreed.shape()));
        REQUIRE((alone.memory == trials[each - first].memory));
      }
    }
  }
}

TEST_CASE("a gateway exchanges streams of lengths that the receivers do not know") {
  constexpr std::size_t size = 3;
  const auto stream = [](std::size_t from, std::size_t to, std::size_t scale) {
    bytes made((from * size + to) * scale);
    for (std::size_t i = 0; i < made.size(); ++i) made[i] = static_cast<std::byte>(i * 7 + from);
    return made;
  };
  for (const std::size_t scale : {0U, 16U, 17U, 300U}) {
    cluster all({1, 2, 1}, scale == 17 ? like_memory : like_network);
    std::array<std::array<byte_buffer, size>, size> arrived;
    std::vector<std::jthread> threads;
    for (gateway& gate : all.gates) {
      threads.emplace_back([&] {
        const std::size_t id = gate.id();
        const std::array own = {stream(id, 0, scale), stream(id, 1, scale), stream(id, 2, scale)};
        const std::array<std::span<const std::byte>, size> out = {own[0], own[1], own[2]};
        patient watch;
        gate.exchange(0, out, arrived[id], watch);
      });
    }
    threads.clear();
    for (std::size_t pair = 0; pair < size * size; ++pair) {
      const std::size_t from = pair / size;
      const std::size_t to = pair % size;
      const byte_buffer& got = arrived[to][from];
      CHECK(
          (bytes(got.data(), got.data() + got.size()) == stream(from, to, from == to ? 0 : scale)));
    }
  }
}

}  // namespace
