#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lockstep::learn {

/// The running mean and variance of each column of all the rows seen. Several threads may call the
/// const members at once. Rows that are not whole, or sizes that disagree, throw `error`.
class normaliser {
 public:
  explicit normaliser(std::size_t columns = 0);

  /// From what the three accessors gave, to the same bits. Throws `error` for nonsense.
  normaliser(std::uint64_t count, std::span<const double> mean, std::span<const double> variance);

  std::uint64_t count() const noexcept { return count_; }
  std::span<const double> mean() const noexcept { return mean_; }
  std::span<const double> variance() const noexcept { return variance_; }

  /// None of these allocates.
  void add(std::span<const float> rows);
  void merge(const normaliser& other);
  void clear() noexcept;

  /// (x - mean) / sqrt(variance + 1e-8), clipped to ±10. Before any row is seen it only copies.
  /// A NaN stays a NaN. `out` may be `rows`.
  void apply(std::span<const float> rows, std::span<float> out) const;

 private:
  void absorb(std::size_t column, std::uint64_t count, double mean, double variance) noexcept;

  std::uint64_t count_ = 0;
  std::vector<double> mean_;
  std::vector<double> variance_;
  std::vector<double> scale_;  // What `apply` multiplies by.
};

}  // namespace lockstep::learn
