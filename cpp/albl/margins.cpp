#include "albl/margins.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

// The inner loops run along the pool's rows and have no branches, so that compilers vectorise them.
#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct TopTwo {
  Vector<float> first, second;
  Vector<std::int32_t> leader;
};

TopTwo top_two(const MatrixIn<float>& scores) {
  const Index size = scores.cols();
  TopTwo top{Vector<float>::Constant(size, -kInfinity), Vector<float>::Constant(size, -kInfinity),
             Vector<std::int32_t>::Zero(size)};
  for (std::int32_t c = 0; c < scores.rows(); ++c) {
    const auto score = scores.row(c).transpose().array();
    for (Index i = 0; i < size; ++i) top.leader[i] = score[i] > top.first[i] ? c : top.leader[i];
    top.second = top.second.max(top.first.min(score));
    top.first = top.first.max(score);
  }
  return top;
}

void bound_binary(const float* values, float error, VectorOut<float> bounds,
                  VectorOut<std::int32_t> predicted) {
  for (Index i = 0; i < bounds.size(); ++i) {
    const float bound = std::abs(values[i]) - error;
    const std::int32_t side = values[i] > 0;
    bounds[i] = bound;
    predicted[i] = bound > 0 ? side : kUnsure;
  }
}

void bound_one_vs_rest(const MatrixIn<float>& values, float error, VectorOut<float> bounds,
                       VectorOut<std::int32_t> predicted) {
  const TopTwo top = top_two(values);
  bounds = top.first - top.second - 2 * error;
  predicted = (bounds > 0).select(top.leader, kUnsure);
}

// A value within `error` of zero may vote either way. A class that could then finish among the
// first two is a contender, and the margin is at least the smallest value between contenders.
void bound_one_vs_one(const MatrixIn<float>& values, Index classes, float error,
                      VectorOut<float> bounds, VectorOut<std::int32_t> predicted) {
  const Index size = values.cols();
  Matrix<float> fewest(classes, size), most(classes, size);
  for (Index c = 0; c < classes; ++c) {
    const float tie_break = -static_cast<float>(c) / static_cast<float>(classes);
    fewest.row(c).setConstant(tie_break);
    most.row(c).setConstant(tie_break + static_cast<float>(classes - 1));
  }
  const auto count_win = [&](Index pair, float sign, Index winner, Index loser) {
    const float* value = values.row(pair).data();
    float *wins = &fewest(winner, 0), *losses = &most(loser, 0);
    for (Index i = 0; i < size; ++i) {
      const float won = static_cast<float>(sign * value[i] > error);
      wins[i] += won;
      losses[i] -= won;
    }
  };
  for (Index a = 0, pair = 0; a < classes; ++a) {
    for (Index b = a + 1; b < classes; ++b, ++pair) {
      count_win(pair, 1, a, b);
      count_win(pair, -1, b, a);
    }
  }

  // Scores are multiples of 1 / classes, so half of that absorbs their rounding.
  const float slack = 0.5f / static_cast<float>(classes);
  const TopTwo top = top_two(fewest);
  Vector<std::int32_t> may_lead = Vector<std::int32_t>::Zero(size);
  Matrix<float>& handicap = fewest;
  for (Index c = 0; c < classes; ++c) {
    const float* best_case = &most(c, 0);
    float* out = &handicap(c, 0);
    for (Index i = 0; i < size; ++i) may_lead[i] += best_case[i] + slack > top.first[i];
    for (Index i = 0; i < size; ++i) out[i] = best_case[i] + slack > top.second[i] ? 0 : kInfinity;
  }
  predicted = (may_lead == 1).select(top.leader, kUnsure);

  bounds.setConstant(kInfinity);
  for (Index a = 0, pair = 0; a < classes; ++a) {
    for (Index b = a + 1; b < classes; ++b, ++pair) {
      const auto between = values.row(pair).cwiseAbs() + handicap.row(a) + handicap.row(b);
      bounds = bounds.min(between.transpose().array());
    }
  }
  bounds -= error;
}

}  // namespace

void bound_margins(const MatrixIn<float>& values, Index classes, bool one_vs_one, float error,
                   VectorOut<float> bounds, VectorOut<std::int32_t> predicted) {
  if (one_vs_one) {
    bound_one_vs_one(values, classes, error, bounds, predicted);
  } else if (values.rows() == 1) {
    bound_binary(values.data(), error, bounds, predicted);
  } else {
    bound_one_vs_rest(values, error, bounds, predicted);
  }
}

void vote(const MatrixIn<double>& kernel_values, const MatrixIn<double>& weights,
          const VectorIn<std::int32_t>& own_class, const VectorIn<double>& intercepts,
          VectorOut<std::int64_t> leaders, VectorOut<double> margins, int threads) {
  const Index classes = weights.cols() + 1;
  const auto pair = [&](Index a, Index b) {
    const Index low = std::min(a, b);
    return low * (2 * classes - low - 1) / 2 + std::max(a, b) - low - 1;
  };
  const Index chunk = std::clamp<Index>((1 << 15) / intercepts.size(), 8, 256);
  threads = threads_for(0.5 * kernel_values.size() * classes, threads);
  parallel_for(kernel_values.cols(), chunk, threads, [&](Index begin, Index end) {
    const Index size = end - begin;
    Matrix<double> values = intercepts.matrix().replicate(1, size);
    for (Index j = 0; j < weights.rows(); ++j) {
      for (Index k = 0; k < weights.cols(); ++k) {
        if (weights(j, k) == 0) continue;
        const Index line = pair(own_class[j], k + (k >= own_class[j]));
        values.row(line) += weights(j, k) * kernel_values.row(j).segment(begin, size);
      }
    }
    // A class's rank is its votes, and then its place, so that the earlier one wins a tie.
    Matrix<double> ranks(classes, size);
    for (Index a = 0; a < classes; ++a) ranks.row(a).setConstant(classes - 1.0 - a);
    for (Index a = 0; a < classes; ++a) {
      for (Index b = a + 1; b < classes; ++b) {
        const double *const own = values.row(pair(a, b)).data(), won = 1.0 * classes;
        double *const first = ranks.row(a).data(), *const second = ranks.row(b).data();
        for (Index i = 0; i < size; ++i) {
          const double gain = own[i] > 0 ? won : 0.0;
          first[i] += gain, second[i] += won - gain;
        }
      }
    }
    for (Index i = 0; i < size; ++i) {
      double best = -1, next = -1;
      for (Index a = 0; a < classes; ++a) {
        next = std::max(next, std::min(best, ranks(a, i)));
        best = std::max(best, ranks(a, i));
      }
      const auto class_of = [&](double rank) {
        return classes - 1 - static_cast<Index>(rank) % classes;
      };
      leaders[begin + i] = class_of(best);
      margins[begin + i] = std::abs(values(pair(class_of(best), class_of(next)), i));
    }
  });
}

}  // namespace albl::ALBL_VARIANT
