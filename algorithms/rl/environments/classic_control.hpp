// Four classic control tasks, with the constants and the rules of Gymnasium 1.2. An object is the
// state of one instance.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include <lockstep/rl/environment.hpp>

#include "environments/angles.hpp"
#include "random_stream.hpp"

namespace lockstep::rl::detail {

struct transition {
  double reward;
  bool terminates;
};

inline double between(double low, double high, random_stream& random) noexcept {
  return low + (high - low) * random.uniform();
}

template <class... Values>
std::array<float, sizeof...(Values)> as_floats(Values... values) noexcept {
  return {static_cast<float>(values)...};
}

/// Push a cart left or right to keep its pole upright.
struct cart_pole {
  static constexpr const char* name = "CartPole-v1";
  static constexpr std::size_t time_limit = 500;
  static spaces shape() { return {.observations = 4, .choices = 2}; }

  double x, velocity, angle, rate;

  static cart_pole start(random_stream& random) noexcept {
    const auto draw = [&] { return between(-0.05, 0.05, random); };
    return {draw(), draw(), draw(), draw()};
  }

  transition step(float action) noexcept {
    constexpr double gravity = 9.8, pole_mass = 0.1, mass = 1.1, half_length = 0.5, dt = 0.02;
    constexpr double share = pole_mass / mass;
    const double force = 20.0 * action - 10;
    const auto [sin, cos] = sin_cos(angle);

    const double push = force * (1 / mass) + share * half_length * rate * rate * sin;
    const double angular_acceleration =
        (gravity * sin - push * cos) / (half_length * (4.0 / 3 - share * cos * cos));
    const double acceleration = push - share * half_length * angular_acceleration * cos;

    x += dt * velocity;
    velocity += dt * acceleration;
    angle += dt * rate;
    rate += dt * angular_acceleration;
    return {1, std::abs(x) > 2.4 || std::abs(angle) > 12 * 2 * pi / 360};
  }

  auto observe() const noexcept { return as_floats(x, velocity, angle, rate); }
};

/// Swing a pendulum up with a weak motor, and hold it there.
struct pendulum {
  static constexpr const char* name = "Pendulum-v1";
  static constexpr std::size_t time_limit = 200;
  static spaces shape() { return {.observations = 3, .low = {-2}, .high = {2}}; }

  double angle, rate;
  sine_and_cosine tip = sin_cos(angle);  ///< Both the observation and the next step need it.

  static pendulum start(random_stream& random) noexcept {
    return {between(-pi, pi, random), between(-1, 1, random)};
  }

  transition step(float action) noexcept {
    constexpr double dt = 0.05;
    const double torque = std::clamp<double>(action, -2, 2);
    const double lean = wrapped(angle);
    const double cost = lean * lean + 0.1 * rate * rate + 0.001 * torque * torque;

    rate = std::clamp(rate + dt * (15 * tip.sin + 3 * torque), -8.0, 8.0);
    angle += dt * rate;
    tip = sin_cos(angle);
    return {-cost, false};
  }

  auto observe() const noexcept { return as_floats(tip.cos, tip.sin, rate); }
};

/// Swing the end of two hanging links above a line, with a motor at the joint between them.
struct acrobot {
  static constexpr const char* name = "Acrobot-v1";
  static constexpr std::size_t time_limit = 500;
  static spaces shape() { return {.observations = 6, .choices = 3}; }

  /// The upper link's angle from hanging, the lower's from the upper, and their rates.
  struct motion {
    double p, q, u, v;

    motion operator+(const motion& b) const noexcept {
      return {p + b.p, q + b.q, u + b.u, v + b.v};
    }
    motion operator*(double k) const noexcept { return {p * k, q * k, u * k, v * k}; }
  };

  motion now;
  sine_and_cosine upper = sin_cos(now.p), lower = sin_cos(now.q);

  static acrobot start(random_stream& random) noexcept {
    const auto draw = [&] { return static_cast<float>(between(-0.1, 0.1, random)); };
    return {{draw(), draw(), draw(), draw()}};
  }

  /// Sutton and Barto's equations, for links of unit length, mass and moment of inertia.
  motion derivative(double torque) const noexcept {
    const auto [p, q, u, v] = now;
    const double a = 3.5 + lower.cos;
    const double b = 1.25 + 0.5 * lower.cos;
    const double g = 4.9 * (upper.sin * lower.cos + upper.cos * lower.sin);
    const double h = -(0.5 * v + u) * v * lower.sin + 14.7 * upper.sin + g;
    const double dv = (a * (torque - 0.5 * u * u * lower.sin - g) + b * h) / (1.25 * a - b * b);
    return {u, v, -(b * dv + h) / a, dv};
  }

  transition step(float action) noexcept {
    constexpr double dt = 0.2;
    const double torque = action - 1.0;

    // One step of the classical Runge-Kutta method.
    const motion k1 = derivative(torque);
    const motion k2 = acrobot{now + k1 * (dt / 2)}.derivative(torque);
    const motion k3 = acrobot{now + k2 * (dt / 2)}.derivative(torque);
    const motion k4 = acrobot{now + k3 * dt}.derivative(torque);
    const auto [p, q, u, v] = now + (k1 + k2 * 2 + k3 * 2 + k4) * (dt / 6);
    *this = {
        {wrapped(p), wrapped(q), std::clamp(u, -4 * pi, 4 * pi), std::clamp(v, -9 * pi, 9 * pi)}};

    const double height = -upper.cos - (upper.cos * lower.cos - upper.sin * lower.sin);
    return height > 1 ? transition{0, true} : transition{-1, false};
  }

  auto observe() const noexcept {
    return as_floats(upper.cos, upper.sin, lower.cos, lower.sin, now.u, now.v);
  }
};

/// Rock a car out of a valley that is too steep for its engine.
struct mountain_car {
  static constexpr const char* name = "MountainCarContinuous-v0";
  static constexpr std::size_t time_limit = 999;
  static spaces shape() { return {.observations = 2, .low = {-1}, .high = {1}}; }

  float position, velocity;  ///< Gymnasium rounds them to float after every step.

  static mountain_car start(random_stream& random) noexcept {
    return {static_cast<float>(between(-0.6, -0.4, random)), 0};
  }

  transition step(float action) noexcept {
    constexpr double wall = -1.2, goal = 0.45;
    const double force = std::clamp<double>(action, -1, 1);
    const double slope = sin_cos(3.0 * position).cos;

    double v = std::clamp(velocity + 0.0015 * force - 0.0025 * slope, -0.07, 0.07);
    const double x = std::clamp(position + v, wall, 0.6);
    if (x == wall && v < 0) v = 0;
    *this = {static_cast<float>(x), static_cast<float>(v)};

    const bool has_arrived = x >= goal && v >= 0;
    return {(has_arrived ? 100 : 0) - 0.1 * action * action, has_arrived};
  }

  auto observe() const noexcept { return as_floats(position, velocity); }
};

}  // namespace lockstep::rl::detail
