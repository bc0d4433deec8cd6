// A pole on a cart that is pushed left or right, with the constants of Barto, Sutton and Anderson
// (1983). Each step that the pole stays up earns 1, for at most 500 steps.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <random>

class CartPole {
 public:
  explicit CartPole(std::mt19937_64& random) {
    std::uniform_real_distribution<float> near_rest(-0.05F, 0.05F);
    for (float& each : state_) each = near_rest(random);
  }

  /// The cart's position and speed, and the pole's angle and its speed.
  [[nodiscard]] const std::array<float, 4>& state() const { return state_; }
  [[nodiscard]] bool has_fallen() const {
    return std::abs(state_[0]) > 2.4F || std::abs(state_[2]) > std::numbers::pi / 15;
  }
  [[nodiscard]] bool is_over() const { return has_fallen() || steps_ == 500; }

  void push(bool right) {
    constexpr float kGravity = 9.8F, kMass = 1.1F, kPoleMass = 0.1F, kHalfLength = 0.5F;
    constexpr float kForce = 10, kTick = 0.02F;
    const auto [position, speed, angle, spin] = state_;
    const float sin = std::sin(angle), cos = std::cos(angle);
    const float drive =
        ((right ? kForce : -kForce) + kPoleMass * kHalfLength * spin * spin * sin) / kMass;
    const float turn =
        (kGravity * sin - cos * drive) / (kHalfLength * (4.0F / 3 - kPoleMass * cos * cos / kMass));
    const float shove = drive - kPoleMass * kHalfLength * turn * cos / kMass;
    state_ = {position + kTick * speed, speed + kTick * shove, angle + kTick * spin,
              spin + kTick * turn};
    ++steps_;
  }

 private:
  std::array<float, 4> state_{};
  int steps_ = 0;
};
