#include "ppo/gradient_pool.hpp"

#include <algorithm>
#include <bit>

#include <lockstep/learn/optimiser.hpp>

namespace lockstep::rl::detail {
namespace {

std::size_t bundles_in(std::size_t shards, std::size_t size) { return (shards + size - 1) / size; }

/// The largest bundles, and so the fewest bytes, that give no process more jobs than one must have.
std::size_t best_bundle_size(std::size_t shards, std::size_t processes) {
  const auto most_jobs = [&](std::size_t size) {
    return even_part(2 * bundles_in(shards, size), processes, 0).size() * std::min(size, shards);
  };
  std::size_t size = std::bit_ceil(shards);
  while (most_jobs(size) > most_jobs(1)) size /= 2;
  return size;
}

}  // namespace

gradient_pool::gradient_pool(const actor_critic& model,
                             std::span<const std::span<const float>> shards, std::size_t process,
                             std::size_t processes)
    : networks_{range(0, model.critic_part.start()),
                range(model.critic_part.start(), model.parameters.size())},
      shards_(shards.size()),
      bundle_size_(best_bundle_size(shards_, processes)),
      bundles_(bundles_in(shards_, bundle_size_)),
      own_(even_part(2 * bundles_, processes, process)),
      sums_(bundles_ * model.parameters.size()) {
  for (const range network : networks_) {
    for (const auto each : shards) of_job_.push_back(actor_critic::part_of(each, network));
  }
  for (const std::size_t each : range(0, 2 * bundles_)) {
    of_bundle_.emplace_back(sums_of({each, each + 1}));
  }
  for (const std::size_t each : range(0, processes)) {
    counts_.push_back(sums_of(even_part(2 * bundles_, processes, each)).size());
  }
}

std::size_t gradient_pool::first_job_of(std::size_t bundle) const noexcept {
  return bundle / bundles_ * shards_ + bundle % bundles_ * bundle_size_;
}

std::span<float> gradient_pool::sums_of(range bundles) noexcept {
  const auto start_of = [this](std::size_t bundle) {
    const std::size_t actors = std::min(bundle, bundles_);
    return actors * networks_[0].size() + (bundle - actors) * networks_[1].size();
  };
  return actor_critic::part_of(sums_, {start_of(bundles.start()), start_of(bundles.stop())});
}

void gradient_pool::exchange(group& learners, group& speakers) {
  constexpr std::size_t block = actor_critic::block;
  for (const std::size_t bundle : own_) {
    const std::span<float> total = sums_of({bundle, bundle + 1});
    const range jobs(first_job_of(bundle), first_job_of(bundle + 1));
    const range blocks = learners.block(total.size() / block);
    learn::add_shards(actor_critic::part_of(of_job_, jobs), total,
                      {blocks.start() * block, blocks.stop() * block});
  }
  learners.barrier();
  if (learners.id() == 0) {
    speakers.all_gather(sums_of(own_), sums_, std::span<const std::size_t>(counts_));
  }
  learners.barrier();
}

double gradient_pool::add_up(std::size_t block, std::span<float> total) const {
  const std::size_t network = networks_[0].contains(block * actor_critic::block) ? 0 : 1;
  const std::size_t start = block * actor_critic::block - networks_[network].start();
  return learn::add_shards(std::span(of_bundle_).subspan(network * bundles_, bundles_),
                           actor_critic::part_of(total, networks_[network]),
                           {start, start + actor_critic::block});
}

}  // namespace lockstep::rl::detail
