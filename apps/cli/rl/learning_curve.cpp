#include "learning_curve.hpp"

#include <algorithm>
#include <cmath>

#include "terminal.hpp"

namespace lockstep::cli {

void learning_curve::point::absorb(const point& other) {
  episodes += other.episodes;
  steps += (other.steps - steps) * other.episodes / episodes;
  mean_return += (other.mean_return - mean_return) * other.episodes / episodes;
}

void learning_curve::add(const rl::progress& update) {
  steps_ = static_cast<double>(update.env_steps);
  if (!update.episode_return || !std::isfinite(*update.episode_return)) return;
  const point next{steps_, *update.episode_return, static_cast<double>(update.episodes)};
  if (room_in_last_ > 0) {
    --room_in_last_;
    points_.back().absorb(next);
    return;
  }
  if (points_.size() == most_points) {
    for (std::size_t i = 0; i < most_points / 2; ++i) {
      points_[i] = points_[2 * i];
      points_[i].absorb(points_[2 * i + 1]);
    }
    points_.resize(most_points / 2);
    updates_in_a_point_ *= 2;
  }
  points_.push_back(next);
  room_in_last_ = updates_in_a_point_ - 1;
}

std::vector<learning_curve::point> learning_curve::smoothed() const {
  const std::size_t reach = points_.size() / 32;
  std::vector<point> smooth = points_;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    point around;
    const std::size_t end = std::min(i + reach + 1, points_.size());
    for (std::size_t j = i - std::min(i, reach); j < end; ++j) around.absorb(points_[j]);
    smooth[i].mean_return = around.mean_return;
  }
  return smooth;
}

axis axis_of_returns(const std::vector<learning_curve::point>& points, int wanted) {
  if (points.empty()) return {0, 1, wanted};
  const auto [low, high] = std::ranges::minmax(points, {}, &learning_curve::point::mean_return);
  return {low.mean_return, high.mean_return, wanted};
}

std::string as_text(const learning_curve& curve) {
  std::vector<curve_point> points;
  for (const learning_curve::point& each : curve.smoothed()) {
    points.push_back({each.steps / curve.steps(), each.mean_return});
  }
  return terminal_curve("Mean return of training episodes", points,
                        abbreviated(curve.steps()) + " steps");
}

}  // namespace lockstep::cli
