#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/rl/trainer.hpp>

#include "curve.hpp"

namespace lockstep::cli {

/// The training episodes' mean return against the steps, in bounded memory: once there are too
/// many points, neighbours merge.
class learning_curve {
 public:
  struct point {
    double steps = 0;
    double mean_return = 0;
    double episodes = 0;

    /// Becomes the point for the episodes of both.
    void absorb(const point& other);
  };

  void add(const rl::progress& update);

  /// There is none for an update in which no episode ended.
  const std::vector<point>& points() const { return points_; }
  /// Each point's return is averaged with those of its neighbours.
  std::vector<point> smoothed() const;
  double steps() const { return steps_; }

 private:
  static constexpr std::size_t most_points = 512;

  std::vector<point> points_;
  std::uint64_t updates_in_a_point_ = 1;
  std::uint64_t room_in_last_ = 0;
  double steps_ = 0;
};

/// With about so many intervals.
axis axis_of_returns(const std::vector<learning_curve::point>& points, int wanted);

/// A few lines for a terminal, or none if no episode has ended.
std::string as_text(const learning_curve& curve);
std::string as_svg(const learning_curve& curve, std::string_view title, std::string_view subtitle);

}  // namespace lockstep::cli
