// A process's shards share one copy of the parameters and of Adam's state. Each gets the gradients'
// sum for a slice of every layer, and updates that slice.

#include <algorithm>

#include "../replica.hpp"
#include "exchange.hpp"

namespace lockstep::train::detail {
namespace {

struct shared_weights {
  explicit shared_weights(const model& net)
      : parameters(net.parameters.begin(), net.parameters.end()), optimiser(parameters.size()) {}

  line_vector parameters;  ///< Unlike the model's own, they start a cache line.
  learn::adam optimiser;
};

class shard final : public replica {
 public:
  shard(seating& seats, rank_state& state, model& net, shared_weights& weights,
        const compression& how, std::size_t most_rows)
      : leads_(seats.leads()),
        net_(net),
        weights_(weights),
        pass_(net.shape, most_rows),
        exchange_(how.kind == compression::method::top_k
                      ? top_k_exchange(seats, state, pass_.gradient(), how.fraction)
                      : dense_exchange(seats, state, net.shape, pass_.gradient(), how.kind)) {}

  double step(const minibatch& rows, const learn::descent& how) override {
    const double loss =
        pass_.run(weights_.parameters, rows, [this](range layer) { exchange_->offer(layer); });
    // No shard reads the parameters once it has offered the first layer.
    for (const range part : exchange_->collect()) {
      weights_.optimiser.step(weights_.parameters, pass_.gradient(), how, part);
    }
    return loss;
  }

  void publish() override {
    if (leads_) std::ranges::copy(weights_.parameters, net_.parameters.begin());
  }

  std::uint64_t gradient_bytes() const override { return exchange_->bytes_sent(); }

 private:
  bool leads_;
  model& net_;
  shared_weights& weights_;
  differentiator pass_;
  std::unique_ptr<exchange> exchange_;
};

}  // namespace

replica_maker shard_replicas(model& net, const compression& how, std::size_t most_rows,
                             kept_state& state) {
  const auto weights = std::make_shared<shared_weights>(net);
  state.keep("parameters", std::span(weights->parameters));
  state.keep("first moments", weights->optimiser.first_moments());
  state.keep("second moments", weights->optimiser.second_moments());
  return [=, &net](seating& seats, rank_state& own) {
    return std::make_unique<shard>(seats, own, net, *weights, how, most_rows);
  };
}

}  // namespace lockstep::train::detail
