// Every device has all of the network and of Adam's state. Each finds the gradient of its own rows,
// they add those up in the fixed order, and each takes the same step.

#include <string>
#include <vector>

#include <lockstep/device_group.hpp>
#include <lockstep/operations.hpp>

#include "../replica.hpp"
#include "resident_network.hpp"

namespace lockstep::train::detail {
namespace {

/// What outlasts a rollback.
struct device_fleet {
  std::vector<float> first_parameters;  ///< `publish` overwrites the model's.
  std::vector<resident_network> networks = {};
};

class device_replica final : public replica {
 public:
  device_replica(seating& seats, rank_state& state, model& net, const device_fleet& fleet)
      : seats_(seats),
        net_(net),
        network_(fleet.networks[seats.home().id()]),
        all_(seats.shards()),
        work_(network_.parameters().where()) {
    network_.reset(work_, fleet.first_parameters);
    // Each keeps its own, because not every device rounds Adam's quotients alike.
    keep(state, "parameters", network_.parameters());
    keep(state, "first moments", network_.first_moments());
    keep(state, "second moments", network_.second_moments());
  }

  // Nobody waits for Adam, so the host gathers the next rows meanwhile.
  double step(const minibatch& rows, const learn::descent& how) override {
    const double loss = network_.differentiate(work_, rows);
    if (seats_.shards().size() > 1) all_.all_reduce(network_.gradient(), sum);
    network_.descend(work_, how);
    return loss;
  }

  void publish() override {
    if (seats_.leads()) work_.copy(network_.parameters(), net_.parameters);
    work_.wait();
  }

  std::uint64_t gradient_bytes() const override {
    return network_.gradient().size() * sizeof(float);
  }

 private:
  /// Through this rank's stream, so that a snapshot comes after the step that is under way.
  void keep(rank_state& state, std::string name, const device_buffer<float>& items) {
    const std::size_t bytes = items.size() * sizeof(float);
    const auto save = [this, items, bytes](state_writer& out) {
      auto* const room = reinterpret_cast<float*>(out.extend(bytes).data());
      work_.copy(items, std::span(room, items.size()));
      work_.wait();
    };
    const auto load = [this, items, bytes](state_reader& in) {
      const auto* const saved = reinterpret_cast<const float*>(in.take(bytes).data());
      work_.copy(std::span(saved, items.size()), items);
      work_.wait();
    };
    state.keep(std::move(name), save, load);
  }

  seating& seats_;
  model& net_;
  const resident_network& network_;
  device_group all_;
  stream work_;
};

}  // namespace

replica_maker device_replicas(model& net, std::span<const device> devices, std::size_t most_rows) {
  for (const device& each : devices) resident_network::require_fit(each.info(), net, most_rows);
  const auto fleet = std::make_shared<device_fleet>(device_fleet{net.parameters});
  for (const device& each : devices) fleet->networks.emplace_back(each, net, most_rows);
  return [fleet, &net](seating& seats, rank_state& state) {
    return std::make_unique<device_replica>(seats, state, net, *fleet);
  };
}

}  // namespace lockstep::train::detail
