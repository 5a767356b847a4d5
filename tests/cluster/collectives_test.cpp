// Collectives over any transport, against what a serial program says that one process gives.

#include <array>
#include <cmath>
#include <cstdint>

#include <lockstep/narrow.hpp>

#include "cluster/processes.hpp"
#include "collective/trials.hpp"
#include "support/bracketing.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

#ifdef LOCKSTEP_TEST_SANITIZED
constexpr std::size_t thrift = 4;  // divides the work
#else
constexpr std::size_t thrift = 1;
#endif

// Eight ranks in each way; blocks that are no subtrees; and one rank to a process.
constexpr std::array<shape, 7> all_shapes = {
    {{1, 8, 2}, {2, 8, 4}, {4, 8, 1}, {3, 7, 2}, {2, 13, 3}, {2, 2, 1}, {3, 3, 1}}};

template <class T, class Operation>
void check_everywhere(const arithmetic<T>& math, Operation operation, std::size_t trials_each) {
  for (const shape& layout : all_shapes) {
    std::minstd_rand random(static_cast<unsigned>(100 * layout.processes + layout.ranks));
    std::vector<trial<T>> trials;
    while (trials.size() < trials_each / thrift) trials.emplace_back(layout.ranks, math, random);
    const auto faults_in = [&](auto& self) {
      std::string faults;
      for (const trial<T>& each : trials) {
        if (!each.passes(self, operation)) faults += each.name() + "; ";
      }
      return faults;
    };
    CHECK(faults_of(layout, [&](group& self) { return faults_in(self); }) == "none");
    if (layout.ranks == layout.processes) {
      CHECK(in_processes(layout.processes, faults_in) == outcomes(layout.processes));
    }
  }
}

// Of many magnitudes, so that the order of additions shows.
float wide_float(std::minstd_rand& random) {
  return std::ldexp(static_cast<float>(random() % 2001) - 1000.5F,
                    static_cast<int>(random() % 24) - 16);
}

TEST_CASE("every collective brackets a user's operation in the fixed order") {
  check_everywhere<std::uint64_t>({[](auto& random) { return random(); },
                                   [](const auto& all) { return in_fixed_order(all, bracket); }},
                                  bracket, 100);
}

TEST_CASE("a float sum has the bits of one process") {
  check_everywhere<float>({wide_float, [](const auto& all) { return in_fixed_order(all, sum); }},
                          sum, 40);
}

TEST_CASE("a narrow mean is rounded once, whatever travels") {
  const auto reduce = [](const std::vector<bfloat16>& all) {
    const float total = in_fixed_order(std::vector<float>(all.begin(), all.end()), sum);
    return bfloat16(total / static_cast<float>(all.size()));
  };
  check_everywhere<bfloat16>({[](auto& random) { return bfloat16(wide_float(random)); }, reduce},
                             mean, 25);
}

TEST_CASE("an exact sum stays exact between processes") {
  // These floats span 35 bits, so doubles add them without error.
  const auto reduce = [](const std::vector<float>& all) {
    return static_cast<float>(std::accumulate(all.begin(), all.end(), 0.0));
  };
  check_everywhere<float>({wide_float, reduce}, exact_sum, 20);
}

TEST_CASE("single values cross processes") {
  const auto body = [](rank& self) {
    std::string faults;
    const std::size_t id = self.id();
    const std::size_t last = self.size() - 1;
    const double cancelling = id == 0 ? 1e100 : id == last ? -1e100 : 1;
    EXPECT(faults, self.all_reduce(std::uint64_t{id}, bracket) == bracketed(self.size()));
    EXPECT(faults, self.scan(std::uint64_t{id}, bracket) == bracketed(id + 1));
    EXPECT(faults, self.broadcast(10 * id, last) == 10 * last);
    EXPECT(faults, self.all_reduce(static_cast<double>(2 * id), mean) == static_cast<double>(last));
    EXPECT(faults, self.all_reduce(cancelling, exact_sum) == static_cast<double>(last - 1));
    EXPECT(faults, std::isnan(self.all_reduce(id == last ? NAN : 1.F, min)));
    EXPECT(faults, self.all_reduce(self.block(100).size(), sum) == 100);
    EXPECT(faults, self.rank_of(last) == last);
    return faults;
  };
  for (const shape& layout : all_shapes) CHECK(faults_of(layout, body) == "none");
}

TEST_CASE("messages of many rounds arrive whole") {
  constexpr std::size_t block = 160'004 / thrift;  // of 8 bytes each
  const auto body = [](rank& self) {
    std::string faults;
    const std::size_t id = self.id();
    const std::size_t size = self.size();
    std::vector<std::uint64_t> data(size * block);
    const auto fill = [&] { std::iota(data.begin(), data.end(), id << 32); };
    const auto holds = [&](const auto& due) {
      return std::ranges::all_of(range(0, data.size()),
                                 [&](std::size_t i) { return data[i] == due(i); });
    };
    const std::size_t ids = size * (size - 1) / 2 << 32;
    fill();
    self.all_reduce(data, sum);
    EXPECT(faults, holds([&](std::size_t i) { return ids + size * i; }));
    fill();
    self.async().broadcast(data, size - 1).wait();
    EXPECT(faults, holds([&](std::size_t i) { return ((size - 1) << 32) + i; }));
    fill();
    self.all_gather(std::span(data).subspan(id * block, block), data);
    EXPECT(faults, holds([&](std::size_t i) { return (i / block << 32) + i; }));
    fill();
    self.all_to_all(data, data);
    EXPECT(faults,
           holds([&](std::size_t i) { return (i / block << 32) + id * block + i % block; }));
    return faults;
  };
  CHECK(faults_of({2, 2, 1}, body) == "none");
  CHECK(faults_of({3, 4, 2}, body) == "none");
}

TEST_CASE("the bytes between processes do not depend on the ranks in each") {
  const std::size_t items = GENERATE(1U, 100'000U);
  const auto bytes_with = [&](std::size_t ranks_each) {
    return in_processes(2, [&](process_group& processes) {
      const auto body = [&](rank& self) {
        std::vector<float> data(items);
        self.all_reduce(data, sum);
        self.broadcast(data, 0);
        self.sync();
      };
      runtime(with_workers(2)).run(2 * ranks_each, body, {.across = &processes});
      return std::to_string(processes.bytes_sent());
    });
  };
  const outcomes with_one = bytes_with(1);
  CHECK(std::stoul(with_one[0]) >= 2 * items * sizeof(float));
  CHECK(bytes_with(8) == with_one);
}

TEST_CASE("a sparse sum has the bits and the form that it has in one process") {
  constexpr std::size_t size = 4000 / thrift;
  constexpr std::array<std::size_t, 5> fullness = {0, 3, size / 64, size / 20, size / 2};
  // Each sum's values, and then whether it is dense.
  const auto sums_of = [&](rank& self) {
    std::minstd_rand random(static_cast<unsigned>(self.id() + 1));
    std::vector<float> all;
    sparse_vector<float> vector(size);
    for (const std::size_t most : fullness) {
      std::vector<std::size_t> indexes(self.id() % 3 == 2 ? 0 : most);
      std::vector<float> values(indexes.size());
      for (std::size_t& each : indexes) each = random() % std::min(size, 20 * most);
      for (float& each : values) each = wide_float(random);
      vector.assign(indexes, values);
      for (int again = 0; again < 2; ++again) self.all_reduce(vector, sum);
      for (const std::size_t index : range(0, size)) all.push_back(vector[index]);
      all.push_back(vector.is_dense() ? 1 : 0);
    }
    return all;
  };
  for (const shape& layout : all_shapes) {
    std::vector<float> due;
    runtime(with_workers(1)).run(layout.ranks, [&](rank& self) { due = sums_of(self); });
    CHECK(faults_of(layout, [&](rank& self) {
            return have_same_bits<float>(sums_of(self), due) ? "" : "other bits";
          }) == "none");
  }
}

// It takes 4.3 GB.
TEST_CASE("counts go past 2^31", "[.huge]") {
  const auto body = [](rank& self) {
    std::string faults;
    std::vector<std::uint8_t> data((std::size_t{1} << 31) + 1000);
    const auto mark = [](std::size_t i) { return static_cast<std::uint8_t>(i % 101); };
    const auto holds = [&](std::size_t times) {
      return std::ranges::all_of(range(0, data.size()),
                                 [&](std::size_t i) { return data[i] == times * mark(i); });
    };
    if (self.id() == 1) std::ranges::transform(range(0, data.size()), data.begin(), mark);
    self.broadcast(data, 1);
    EXPECT(faults, holds(1));
    self.all_reduce(data, sum);
    EXPECT(faults, holds(2));
    return faults;
  };
  CHECK(faults_of({2, 2, 1}, body) == "none");
}

}  // namespace
}  // namespace lockstep::test
