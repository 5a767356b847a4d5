// Dirichlet splits are as in Yurochkin and others, 2019: each class is divided among the clients.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <lockstep/train/federated.hpp>

#include "../draws.hpp"
#include "../preconditions.hpp"

namespace lockstep::train {
namespace detail {
namespace {

/// The logarithm of a gamma variate, which for a small shape would itself underflow. It draws one
/// of the next shape by Marsaglia and Tsang's method, and scales that down.
double log_gamma_variate(double shape, random_stream& random) {
  const double d = shape + 2.0 / 3;
  while (true) {
    const double x = gaussian(random);
    const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && std::log(1 - random.uniform()) < x * x / 2 + d - d * v + d * std::log(v)) {
      return std::log(d * v) + std::log(1 - random.uniform()) / shape;
    }
  }
}

/// The running totals of a Dirichlet distribution's shares, up to a factor.
std::vector<double> running_shares(std::size_t clients, double concentration,
                                   random_stream random) {
  std::vector<double> shares(clients);
  for (double& share : shares) share = log_gamma_variate(concentration, random);
  const double greatest = std::ranges::max(shares);
  for (double& share : shares) share = std::exp(share - greatest);
  std::partial_sum(shares.begin(), shares.end(), shares.begin());
  return shares;
}

void append_row(const dataset& from, std::size_t row, dataset& to) {
  const auto append = [row](const auto& source, auto& target, std::size_t width) {
    if (source.empty()) return;
    const auto values = std::span(source).subspan(row * width, width);
    target.insert(target.end(), values.begin(), values.end());
  };
  append(from.inputs, to.inputs, from.features);
  append(from.labels, to.labels, 1);
  append(from.targets, to.targets, from.outputs);
}

}  // namespace
}  // namespace detail

std::vector<dataset> split_among(std::size_t clients, const dataset& data, std::uint64_t seed,
                                 std::optional<double> concentration) {
  using namespace detail;
  check(data);
  require_option(clients > 0 && clients <= max_clients, "the clients", "from 1 to a million",
                 static_cast<double>(clients));
  const double alpha = concentration.value_or(1);
  require_option(alpha >= 1e-6 && alpha <= 1e6, "the concentration", "from 1e-6 to 1e6", alpha);

  const bool by_class = concentration && !data.labels.empty();
  std::vector<std::vector<std::size_t>> classes(by_class ? data.outputs : 1);
  const shuffled order(data.rows(), {seed, draw::deal});
  for (std::size_t place = 0; place < data.rows(); ++place) {
    const std::size_t row = order[place];
    classes[by_class ? data.labels[row] : 0].push_back(row);
  }

  std::vector<dataset> parts(clients, {.features = data.features, .outputs = data.outputs});
  for (std::size_t label = 0; label < classes.size(); ++label) {
    const std::vector<std::size_t>& rows = classes[label];
    const auto shares = concentration ? running_shares(clients, alpha, {seed, draw::shares, label})
                                      : std::vector<double>();
    for (std::size_t client = 0, dealt = 0; client < clients; ++client) {
      const std::size_t due =
          concentration ? static_cast<std::size_t>(std::llround(shares[client] / shares.back() *
                                                                static_cast<double>(rows.size())))
                        : rows.size() * (client + 1) / clients;
      for (; dealt < due; ++dealt) append_row(data, rows[dealt], parts[client]);
    }
  }
  return parts;
}

}  // namespace lockstep::train
