#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include <lockstep/error.hpp>
#include <lockstep/learn/optimiser.hpp>

#include "learn/checks.hpp"
#include "learn/kernels/kernels.hpp"

namespace lockstep::learn {
namespace {

// Enough floats to repay a kernel's call, and few enough that each level of the tree can keep its
// partial sums on a fiber's stack.
constexpr std::size_t shard_block = 512;

// The fixed tree's left side is the greatest power of two that leaves something for its right.
void add_tree(const detail::kernel_set& kernels, std::span<const std::span<const float>> shards,
              range block, float* out) {
  std::array<const float*, detail::most_addends> addends{};
  if (shards.size() <= addends.size()) {
    for (std::size_t i = 0; i < shards.size(); ++i) addends[i] = shards[i].data() + block.start();
    kernels.add(addends.data(), shards.size(), block.size(), out);
    return;
  }
  const std::size_t left = std::bit_floor(shards.size() - 1);
  alignas(64) std::array<float, shard_block> right_sums;
  add_tree(kernels, shards.first(left), block, out);
  add_tree(kernels, shards.subspan(left), block, right_sums.data());
  addends = {out, right_sums.data()};
  kernels.add(addends.data(), 2, block.size(), out);
}

void check_step(std::size_t size, std::span<float> parameters, std::span<const float> gradient,
                range part) {
  detail::check_size("the parameters", parameters.size(), size);
  detail::check_size("the gradients", gradient.size(), size);
  detail::check_reaches("the parameters", size, part.stop());
}

bool is_decay(float factor) { return factor >= 0 && factor < 1; }

}  // namespace

double add_shards(std::span<const std::span<const float>> shards, std::span<float> total,
                  range part) {
  detail::check_reaches("the totals", total.size(), part.stop());
  for (const auto shard : shards) {
    detail::check_reaches("a shard's gradients", shard.size(), part.stop());
  }
  float* const sums = total.data();
  if (shards.empty()) {
    std::fill_n(sums + part.start(), part.size(), 0.0F);
    return 0;
  }
  const detail::kernel_set& kernels = detail::kernels();
  double squares = 0;
  for (std::size_t start = part.start(); start < part.stop(); start += shard_block) {
    const range block(start, std::min(start + shard_block, part.stop()));
    add_tree(kernels, shards, block, sums + start);
    squares += kernels.sum_of_squares(sums + start, block.size());
  }
  return squares;
}

float clipping_scale(double sum_of_squares, double max_norm) noexcept {
  const double norm = std::sqrt(sum_of_squares);
  return max_norm == 0 || norm <= max_norm ? 1 : static_cast<float>(max_norm / norm);
}

adam::adam(std::size_t parameters, const adam_options& options)
    : options_(options), first_(parameters), second_(parameters) {
  if (!is_decay(options.beta1) || !is_decay(options.beta2)) {
    throw error("Adam's betas must be at least 0 and below 1");
  }
  if (!(options.epsilon > 0)) throw error("Adam's epsilon must be above 0");
}

void adam::step(std::span<float> parameters, std::span<const float> gradient, const descent& how,
                range part) {
  check_step(first_.size(), parameters, gradient, part);
  if (how.number == 0) throw error("Adam's steps are numbered from 1");
  // The moments start at zero, which biases them low. The correction goes into two constants.
  const auto number = static_cast<double>(how.number);
  const double first_bias = 1 - std::pow(options_.beta1, number);
  const double root_of_second_bias = std::sqrt(1 - std::pow(options_.beta2, number));
  detail::kernels().adam(
      {.parameters = parameters.data() + part.start(),
       .first = first_.data() + part.start(),
       .second = second_.data() + part.start(),
       .gradient = gradient.data() + part.start(),
       .gradient_scale = how.gradient_scale,
       .beta1 = options_.beta1,
       .beta2 = options_.beta2,
       .epsilon = static_cast<float>(options_.epsilon * root_of_second_bias),
       .rate = static_cast<float>(how.learning_rate * root_of_second_bias / first_bias)},
      part.size());
}

sgd::sgd(std::size_t parameters, const sgd_options& options)
    : options_(options), velocities_(parameters) {
  if (!is_decay(options.momentum)) throw error("the momentum must be at least 0 and below 1");
}

void sgd::step(std::span<float> parameters, std::span<const float> gradient, const descent& how,
               range part) {
  check_step(velocities_.size(), parameters, gradient, part);
  detail::kernels().sgd({.parameters = parameters.data() + part.start(),
                         .velocities = velocities_.data() + part.start(),
                         .gradient = gradient.data() + part.start(),
                         .gradient_scale = how.gradient_scale,
                         .momentum = options_.momentum,
                         .rate = how.learning_rate},
                        part.size());
}

}  // namespace lockstep::learn
