// The epochs of one update, shared among some ranks.
//
// Each minibatch is cut into shards whose number depends only on the settings. A job is one
// network's gradient on one shard, and the shards' gradients add up in a fixed tree, so it does not
// matter who does which. Jobs and parameters are both dealt out with the actor's first. So on two
// workers each network stays in one core's cache, and only the gradient's norm crosses over.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <lockstep/group.hpp>
#include <lockstep/learn/optimiser.hpp>

#include "ppo/actor_critic.hpp"
#include "ppo/gradient_pool.hpp"
#include "ppo/objective.hpp"
#include "ppo/peers.hpp"

namespace lockstep::rl::detail {

class learner {
 public:
  /// One rank's scratch memory.
  class desk {
   public:
    explicit desk(const learner& shared);

   private:
    friend learner;
    learn::mlp_pass actor_;
    learn::mlp_pass critic_;
    actor_objective objective_;
    aligned_vector<float> inputs_;
    aligned_vector<float> targets_;
    aligned_vector<float> value_gradient_;
  };

  learner(actor_critic& model, const ppo_options& options);

  /// How many gradients a minibatch is cut into.
  static std::size_t shards_for(const ppo_options& options, const spaces& task) noexcept;

  /// Before any update: leaves most of the jobs to other processes, which have the same samples.
  void share_with(std::size_t process, std::size_t processes);

  /// This process's. No more of its ranks than these can have work.
  range jobs() const noexcept { return pool_ ? pool_->own_jobs() : range(0, 2 * shards_.size()); }

  /// On one rank: takes each agent's samples, in the order of their ids, and says how many they
  /// are.
  std::size_t prepare(std::span<const std::span<const float>> rollouts, std::uint64_t update,
                      double rate);

  /// On all of `ranks`, each of which keeps a desk that starts empty. Throws `error` if a gradient
  /// is not finite. The first of them is among `speakers`, which has one rank of each process.
  void run(group& ranks, group& speakers, std::optional<desk>& own);

  /// Afterwards, on that first: the means over the samples and epochs.
  loss_totals mean_losses(peers& others);

  /// Between updates.
  void save(state_writer& out);
  void load(state_reader& in);

 private:
  struct alignas(line_pair) tally : loss_totals {};

  void shuffle(std::size_t epoch);
  std::span<const float* const> minibatch(std::size_t index) const noexcept;
  void find_gradients(range jobs, std::size_t index, desk& own);
  std::span<const float> gather(std::span<const float* const> samples, desk& own) const noexcept;
  void descend(group& ranks, std::size_t index);

  actor_critic& model_;
  const ppo_options& options_;
  sample_layout layout_;
  std::vector<aligned_vector<float>> shards_;
  std::vector<std::span<const float>> shard_views_;
  std::optional<gradient_pool> pool_;  // among processes
  std::size_t most_rows_ = 0;          // of any shard so far
  aligned_vector<double> block_squares_;
  learn::adam optimiser_;
  std::vector<tally> tallies_;  // for each job

  // Of this update.
  std::span<const std::span<const float>> rollouts_;
  std::uint64_t update_ = 0;
  std::uint64_t earlier_steps_ = 0;  // of the optimiser
  float rate_ = 0;
  std::size_t samples_ = 0;
  std::size_t minibatches_ = 0;         // in an epoch
  std::vector<const float*> order_;     // of each epoch's samples
  std::vector<minibatch_terms> terms_;  // of each epoch's minibatches
};

}  // namespace lockstep::rl::detail
