#include "albl/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <vector>

namespace albl::ALBL_VARIANT {
namespace {

constexpr std::size_t kPairsKept = 10;
constexpr int kMostIterations = 1000, kMostTrials = 50;
constexpr double kSmallGradient = 1e-4, kEpsilon = std::numeric_limits<double>::epsilon();
constexpr double kEnoughDecrease = 1e-3, kFlatEnough = 0.9, kNarrowEnough = 0.1;

// The objective along the direction of search.
struct Trial {
  double step, value, slope;
  Trial tilted(double by) const { return {step, value - by * step, slope - by}; }
};

// Where the cubic through two trials has its minimum; NaN if it has none.
double cubic_minimum(const Trial& a, const Trial& b) {
  const double bend = 3 * (a.value - b.value) / (b.step - a.step) + a.slope + b.slope;
  const double root = std::copysign(std::sqrt(bend * bend - a.slope * b.slope), b.step - a.step);
  return a.step + (b.step - a.step) * (root - a.slope + bend) / (2 * root - a.slope + b.slope);
}

// Chooses trial steps between the best one so far and one beyond the minimum, once that is known.
class LineSearch {
 public:
  LineSearch(const Trial& start, double step)
      : start_(start), best_(start), other_(start), farthest_(5 * step) {}

  bool accepts(const Trial& trial) const {
    return (decreases(trial) && std::abs(trial.slope) <= -kFlatEnough * start_.slope) ||
           (bracketed_ && is_exhausted(trial.step));
  }

  double step_after(const Trial& trial) {
    // Until a step has overshot, values count from the line of sufficient decrease.
    overshot_ |= decreases(trial) && trial.slope >= 0;
    const bool tilts = !overshot_ && trial.value <= best_.value && !decreases(trial);
    const double tilt = tilts ? kEnoughDecrease * start_.slope : 0;
    const Trial best = best_.tilted(tilt), latest = trial.tilted(tilt);
    double step = interpolated(best, latest);
    if (latest.value > best.value) {
      other_ = trial;
      bracketed_ = true;
    } else {
      if (latest.slope * best.slope < 0) {
        other_ = best_;
        bracketed_ = true;
      }
      best_ = trial;
    }
    if (!bracketed_) {
      nearest_ = step + 1.1 * (step - best_.step);
      farthest_ = step + 4 * (step - best_.step);
      return step;
    }
    const double width = std::abs(other_.step - best_.step);
    if (width >= 0.66 * widths_[0]) step = (best_.step + other_.step) / 2;
    widths_[0] = widths_[1];
    widths_[1] = width;
    nearest_ = std::min(best_.step, other_.step);
    farthest_ = std::max(best_.step, other_.step);
    return is_exhausted(step) ? best_.step : step;
  }

 private:
  bool decreases(const Trial& trial) const {
    return trial.value <= start_.value + kEnoughDecrease * trial.step * start_.slope;
  }

  bool is_exhausted(double step) const {
    return !(nearest_ < step && step < farthest_) ||
           farthest_ - nearest_ <= kNarrowEnough * farthest_;
  }

  double interpolated(const Trial& best, const Trial& latest) const {
    const double span = latest.step - best.step;
    double cubic = cubic_minimum(best, latest);
    if (latest.value > best.value) {
      const double excess = (best.value - latest.value) / span + best.slope;
      const double quadratic = best.step + span * best.slope / excess / 2;
      const bool is_nearer = std::abs(cubic - best.step) < std::abs(quadratic - best.step);
      return is_nearer ? cubic : (cubic + quadratic) / 2;
    }
    const double secant = latest.step - span * latest.slope / (latest.slope - best.slope);
    const auto reach = [&](double step) { return std::abs(step - latest.step); };
    if (latest.slope * best.slope < 0) return reach(cubic) > reach(secant) ? cubic : secant;

    // Still downhill. By convexity the slope has flattened, and the minimum lies further on.
    if (!((cubic - latest.step) * span > 0)) cubic = span > 0 ? farthest_ : nearest_;
    if (!bracketed_) {
      return std::clamp(reach(cubic) > reach(secant) ? cubic : secant, nearest_, farthest_);
    }
    const double step = reach(cubic) < reach(secant) ? cubic : secant;
    const double limit = latest.step + 0.66 * (other_.step - latest.step);
    return span > 0 ? std::min(step, limit) : std::max(step, limit);
  }

  Trial start_, best_, other_;
  double nearest_ = 0, farthest_;
  double widths_[2] = {2e10, 1e10};
  bool bracketed_ = false, overshot_ = false;
};

struct Pair {
  Eigen::VectorXd move, turn;  // Of the point, and of the gradient.
  double curvature;
};

Eigen::VectorXd descent(const std::deque<Pair>& pairs, const Eigen::VectorXd& gradient) {
  Eigen::VectorXd direction = -gradient;
  std::vector<double> shares(pairs.size());
  for (std::size_t k = pairs.size(); k-- > 0;) {
    shares[k] = pairs[k].move.dot(direction) / pairs[k].curvature;
    direction -= shares[k] * pairs[k].turn;
  }
  if (!pairs.empty()) direction *= pairs.back().curvature / pairs.back().turn.squaredNorm();
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    direction += (shares[k] - pairs[k].turn.dot(direction) / pairs[k].curvature) * pairs[k].move;
  }
  return direction;
}

}  // namespace

Eigen::VectorXd minimise(const Objective& objective, Index size) {
  Eigen::VectorXd point = Eigen::VectorXd::Zero(size), gradient(size), next(size), ahead(size);
  double value = objective(point, gradient);
  std::deque<Pair> pairs;
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    if (!(gradient.cwiseAbs().maxCoeff() > kSmallGradient)) break;
    const Eigen::VectorXd direction = descent(pairs, gradient);
    const Trial start{0, value, gradient.dot(direction)};
    Trial trial{iteration == 0 ? 1 / direction.norm() : 1, 0, 0};
    LineSearch search(start, trial.step);
    for (int trials = 1;; ++trials) {
      next = point + trial.step * direction;
      trial.value = objective(next, ahead);
      trial.slope = ahead.dot(direction);
      if (search.accepts(trial)) break;
      if (trials == kMostTrials) return point;
      trial.step = search.step_after(trial);
    }
    const double curvature = (trial.slope - start.slope) * trial.step;
    if (curvature > -kEpsilon * start.slope * trial.step) {
      if (pairs.size() == kPairsKept) pairs.pop_front();
      pairs.push_back({trial.step * direction, ahead - gradient, curvature});
    }
    point.swap(next);
    gradient.swap(ahead);
    if (value - trial.value <= 64 * kEpsilon * std::max(value, 1.0)) break;
    value = trial.value;
  }
  return point;
}

}  // namespace albl::ALBL_VARIANT
