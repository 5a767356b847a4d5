#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include <lockstep/learn/optimiser.hpp>
#include <lockstep/rank.hpp>
#include <lockstep/recovery.hpp>
#include <lockstep/train/fit.hpp>

#include "fit/seating.hpp"
#include "minibatch.hpp"

namespace lockstep::train::detail {

/// One rank's part in training. Its calls are collective, and the ranks meet between any two.
class replica {
 public:
  replica() = default;
  replica(const replica&) = delete;
  replica& operator=(const replica&) = delete;
  virtual ~replica() = default;

  /// Takes a step of Adam along the sum of all ranks' gradients. Returns the sum of the losses of
  /// this rank's rows.
  virtual double step(const minibatch& rows, const learn::descent& how) = 0;

  /// Brings the model's own parameters up to date, as this process's first rank sees them.
  virtual void publish() = 0;

  /// What this rank sends in a step.
  virtual std::uint64_t gradient_bytes() const = 0;
};

/// Makes a rank's replica of the model as it was at first, and registers its state. It is called
/// again after a rollback.
using replica_maker = std::function<std::unique_ptr<replica>(seating&, rank_state&)>;

/// Shards on the runtime's workers, each of up to `most_rows`. What they share goes into `state`.
replica_maker shard_replicas(model& net, const compression& how, std::size_t most_rows,
                             kept_state& state);

/// One on each of this process's devices. Throws `device_error` if a device cannot run or hold the
/// model.
replica_maker device_replicas(model& net, std::span<const device> devices, std::size_t most_rows);

}  // namespace lockstep::train::detail
