#include <algorithm>
#include <cmath>

#include <lockstep/error.hpp>
#include <lockstep/learn/normaliser.hpp>

#include "learn/checks.hpp"

namespace lockstep::learn {
namespace {

double scale_for(double variance) { return 1 / std::sqrt(variance + 1e-8); }

}  // namespace

normaliser::normaliser(std::size_t columns) : mean_(columns), variance_(columns), scale_(columns) {}

normaliser::normaliser(std::uint64_t count, std::span<const double> mean,
                       std::span<const double> variance)
    : count_(count),
      mean_(mean.begin(), mean.end()),
      variance_(variance.begin(), variance.end()),
      scale_(mean.size()) {
  detail::check_size("a normaliser's variances", variance.size(), mean.size());
  for (std::size_t column = 0; column < mean.size(); ++column) {
    if (!std::isfinite(mean[column]) || !std::isfinite(variance[column]) || variance[column] < 0) {
      throw error("column " + std::to_string(column) +
                  " of a normaliser needs a finite mean, and a finite variance of zero or more");
    }
    scale_[column] = scale_for(variance[column]);
  }
}

void normaliser::add(std::span<const float> rows) {
  const std::size_t columns = mean_.size();
  const std::size_t count = detail::whole_rows("a normaliser's inputs", rows.size(), columns);
  if (count == 0) return;
  // Two passes, because a sum of raw squares loses a small variance beside a large mean.
  for (std::size_t column = 0; column < columns; ++column) {
    double sum = 0;
    for (std::size_t i = column; i < rows.size(); i += columns) sum += rows[i];
    const double mean = sum / static_cast<double>(count);
    double squares = 0;
    for (std::size_t i = column; i < rows.size(); i += columns) {
      squares += (rows[i] - mean) * (rows[i] - mean);
    }
    absorb(column, count, mean, squares / static_cast<double>(count));
  }
  count_ += count;
}

void normaliser::merge(const normaliser& other) {
  detail::check_size("the other normaliser's columns", other.mean_.size(), mean_.size());
  if (other.count_ == 0) return;
  for (std::size_t column = 0; column < mean_.size(); ++column) {
    absorb(column, other.count_, other.mean_[column], other.variance_[column]);
  }
  count_ += other.count_;
}

// Chan, Golub and LeVeque's rule for pooling two samples.
void normaliser::absorb(std::size_t column, std::uint64_t count, double mean,
                        double variance) noexcept {
  const auto total = static_cast<double>(count_ + count);
  const double ours = static_cast<double>(count_) / total;
  const double theirs = static_cast<double>(count) / total;
  const double gap = mean - mean_[column];
  mean_[column] += theirs * gap;
  variance_[column] = ours * variance_[column] + theirs * variance + ours * theirs * gap * gap;
  scale_[column] = scale_for(variance_[column]);
}

void normaliser::clear() noexcept {
  count_ = 0;
  std::ranges::fill(mean_, 0.0);
  std::ranges::fill(variance_, 0.0);
}

void normaliser::apply(std::span<const float> rows, std::span<float> out) const {
  constexpr float limit = 10;
  const std::size_t columns = mean_.size();
  detail::whole_rows("a normaliser's inputs", rows.size(), columns);
  detail::check_size("a normaliser's outputs", out.size(), rows.size());
  if (count_ == 0) {
    if (out.data() != rows.data()) std::ranges::copy(rows, out.begin());
    return;
  }
  // One flat loop: rows are too short to repay the set-up of a vectorised inner one.
  for (std::size_t i = 0, column = 0; i < rows.size(); ++i) {
    const auto standard = static_cast<float>((rows[i] - mean_[column]) * scale_[column]);
    out[i] = std::clamp(standard, -limit, limit);
    if (++column == columns) column = 0;
  }
}

}  // namespace lockstep::learn
