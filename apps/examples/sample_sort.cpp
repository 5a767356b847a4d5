// Sample sort in three supersteps: agree on splitters, send each key to its bucket's rank, and
// write the sorted buckets side by side.

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "example.hpp"

namespace {

void sort_keys(lockstep::rank& self, std::vector<unsigned>& keys) {
  const std::size_t ranks = self.size();
  const lockstep::range block = self.block(keys.size());
  const std::span own(keys.data() + block.start(), block.size());
  std::ranges::sort(own);

  lockstep::mailbox<unsigned> mail(self);
  for (std::size_t to = 0; to < ranks; ++to) {
    for (std::size_t i = 0; i < ranks; ++i) mail.send(to, own[i * own.size() / ranks]);
  }
  self.sync();

  std::vector<unsigned> samples(mail.begin(), mail.end());
  std::ranges::sort(samples);
  std::size_t bucket = 0;
  for (const unsigned key : own) {
    while (bucket + 1 < ranks && key >= samples[(bucket + 1) * ranks]) ++bucket;
    mail.send(bucket, key);
  }
  self.sync();

  std::vector<unsigned> sorted(mail.begin(), mail.end());
  std::ranges::sort(sorted);
  lockstep::mailbox<std::size_t> keys_before(self, lockstep::sum);
  for (std::size_t to = self.id() + 1; to < ranks; ++to) keys_before.send(to, sorted.size());
  self.sync();

  std::ranges::copy(sorted, keys.data() + (keys_before.empty() ? 0 : keys_before[0]));
}

bool sample_sort(lockstep::runtime& rt) {
  std::vector<unsigned> expected(200'000);
  std::iota(expected.begin(), expected.end(), 0U);
  std::vector<unsigned> keys = expected;
  std::ranges::shuffle(keys, std::mt19937(1));

  rt.run(16, [&](lockstep::rank& self) { sort_keys(self, keys); });
  std::printf("%zu keys are %s\n", keys.size(), keys == expected ? "sorted" : "NOT sorted");
  return keys == expected;
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, sample_sort); }
