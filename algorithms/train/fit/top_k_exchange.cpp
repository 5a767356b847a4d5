// Each rank adds its gradient to a residual, and sends only the residual's largest values (Stich,
// Cordonnier and Jaggi, "Sparsified SGD with Memory", 2018).

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include <lockstep/operations.hpp>
#include <lockstep/sparse_vector.hpp>

#include "exchange.hpp"

namespace lockstep::train::detail {
namespace {

/// Orders numbers by magnitude, with NaN above all.
std::uint32_t magnitude_of(float value) {
  return std::bit_cast<std::uint32_t>(value) & 0x7FFF'FFFFU;
}

class sparse_exchange final : public exchange {
 public:
  sparse_exchange(seating& seats, rank_state& state, std::span<float> gradient, double fraction)
      : shards_(seats.shards()),
        gradient_(gradient),
        owned_(seats.home().block(gradient.size())),
        sent_(static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(gradient.size())))),
        residual_(gradient.size()),
        chosen_(gradient.size()),
        sum_(gradient.size()) {
    state.keep("residual", std::span(residual_));
  }

  void offer(range layer) override {
    for (const std::size_t i : layer) residual_[i] += gradient_[i];
  }

  std::span<const range> collect() override {
    const std::span<const std::size_t> indexes = choose();
    values_.clear();
    for (const std::size_t i : indexes) values_.push_back(std::exchange(residual_[i], 0.0F));
    sum_.assign(indexes, values_);
    shards_.all_reduce(sum_, sum);

    std::ranges::fill(gradient_.subspan(owned_.start(), owned_.size()), 0.0F);
    sum_.for_each([this](std::size_t i, float value) {
      if (i >= owned_.start() && i < owned_.stop()) gradient_[i] = value;
    });
    return {&owned_, 1};
  }

  std::uint64_t bytes_sent() const override { return sent_ * sum_.pair_bytes(); }

 private:
  /// The indexes of exactly the largest values, ascending. A tie goes to the earlier.
  std::span<const std::size_t> choose() {
    // The last step's threshold, a little lowered, leaves few candidates. It changes only the time.
    constexpr std::uint32_t margin = 1U << 20;
    std::size_t count = sift(threshold_ - std::min(threshold_, margin));
    if (count < sent_) count = sift(threshold_ - std::min(threshold_, 16 * margin));
    if (count < sent_) count = sift(0);

    magnitudes_.resize(count);
    for (std::size_t i = 0; i < count; ++i) magnitudes_[i] = magnitude_of(residual_[chosen_[i]]);
    const auto last = magnitudes_.begin() + static_cast<std::ptrdiff_t>(sent_ - 1);
    std::ranges::nth_element(magnitudes_, last, std::greater());
    threshold_ = *last;

    auto ties = std::count(magnitudes_.begin(), last + 1, threshold_);
    for (std::size_t i = 0, kept = 0; kept < sent_; ++i) {
      const std::uint32_t magnitude = magnitude_of(residual_[chosen_[i]]);
      chosen_[kept] = chosen_[i];
      kept += magnitude > threshold_ || (magnitude == threshold_ && ties-- > 0) ? 1U : 0U;
    }
    return std::span(chosen_).first(sent_);
  }

  /// Lists the values of at least this magnitude in `chosen_`, and returns how many they are.
  std::size_t sift(std::uint32_t least) {
    std::size_t* const list = chosen_.data();
    const std::span<const float> values = residual_;
    std::size_t count = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      list[count] = i;
      count += magnitude_of(values[i]) >= least ? 1U : 0U;
    }
    return count;
  }

  group& shards_;
  std::span<float> gradient_;
  range owned_;
  std::size_t sent_;
  std::uint32_t threshold_ = 0;
  std::vector<float> residual_;
  std::vector<std::size_t> chosen_;
  std::vector<std::uint32_t> magnitudes_;
  std::vector<float> values_;
  sparse_vector<float> sum_;
};

}  // namespace

std::unique_ptr<exchange> top_k_exchange(seating& seats, rank_state& state,
                                         std::span<float> gradient, double fraction) {
  return std::make_unique<sparse_exchange>(seats, state, gradient, fraction);
}

}  // namespace lockstep::train::detail
