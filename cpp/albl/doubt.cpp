#include "albl/doubt.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr Index kChunkRows = 96, kFewLines = 4;
constexpr double kTie = 1e-9, kTieAtZero = 1e-12, kLeastBalance = 1e-3;

// Takes a' b off `out`, where a has few columns or few lines.
void subtract_product(const MatrixIn<double>& a, const MatrixIn<double>& b, MatrixOut<double> out) {
  if (a.rows() >= kFewLines) {
    out.noalias() -= a.transpose() * b;
    return;
  }
  for (Index x = 0; x < out.rows(); ++x) {
    for (Index k = 0; k < a.rows(); ++k) out.row(x) -= a(k, x) * b.row(k);
  }
}

// Returns the lines of F from `first` on, times the values with their constant.
Matrix<double> explained_by(const MatrixIn<double>& factor, const MatrixIn<double>& values,
                            double constant, Index first, int threads) {
  const auto lines = factor.bottomRows(factor.rows() - first);
  Matrix<double> explained(lines.rows(), values.cols());
  if (explained.size() == 0) return explained;
  const Eigen::VectorXd offsets = constant * lines.rowwise().sum();
  threads = threads_for(values.size() * (lines.rows() / 4.0 + 2), threads);
  parallel_for(values.cols(), 2 * kChunkRows, threads, [&](Index begin, Index end) {
    const auto some = values.middleCols(begin, end - begin);
    auto out = explained.middleCols(begin, end - begin);
    if (lines.rows() < kFewLines) {
      for (Index k = 0; k < lines.rows(); ++k) out.row(k).noalias() = lines.row(k) * some;
    } else if (first == 0) {
      out.noalias() = factor.triangularView<Eigen::Lower>() * some;
    } else {
      out.noalias() = lines * some;
    }
    out.colwise() += offsets;
  });
  return explained;
}

void condition_all(const Matrix<double>& explained, double constant, const MatrixIn<double>& prior,
                   MatrixOut<double> covariance, int threads) {
  const Index size = covariance.rows();
  threads = threads_for(size * size * (explained.rows() / 8.0 + 2), threads);
  // Only up to the diagonal, and the longest lines first, so that the threads end together.
  parallel_for(size, kChunkRows, threads, [&](Index from_end, Index to_end) {
    const Index begin = size - to_end, count = to_end - from_end, end = begin + count;
    auto lines = covariance.block(begin, 0, count, end);
    lines = prior.block(begin, 0, count, end).array() + constant;
    subtract_product(explained.middleCols(begin, count), explained.leftCols(end), lines);
    covariance.block(0, begin, begin, count) = lines.leftCols(begin).transpose();
  });
}

Index best_of(const Vector<double>& scores, const Vector<bool>& allowed,
              const VectorIn<std::uint64_t>& order) {
  const double least = allowed.select(scores, 0.0).maxCoeff() * (1 - kTie) - kTieAtZero;
  Index best = -1;
  for (Index x = 0; x < scores.size(); ++x) {
    if (allowed[x] && !(scores[x] < least) && (best < 0 || order[x] < order[best])) best = x;
  }
  return best;
}

}  // namespace

void condition(const MatrixIn<double>& factor, const MatrixIn<double>& values, double constant,
               Index heeded, const VectorIn<std::int64_t>& fresh, const MatrixIn<double>& prior,
               MatrixOut<double> covariance, int threads) {
  const Index size = covariance.rows(), known = factor.rows(), count = fresh.size();
  if (count == size) {
    return condition_all(explained_by(factor, values, constant, 0, threads), constant, prior,
                         covariance, threads);
  }
  const Matrix<double> explained = explained_by(factor, values, constant, heeded, threads);
  // The ridge regression of the fresh rows' values on the known rows, known x fresh.
  Matrix<double> weights = values(Eigen::all, fresh).array() + constant;
  if (weights.size() > 0) {
    weights = factor.triangularView<Eigen::Lower>() * weights;
    weights = factor.triangularView<Eigen::Lower>().transpose() * weights;
  }
  const Eigen::VectorXd offsets = constant * (1 - weights.colwise().sum().array());
  Matrix<double> lines(count, size);
  const double work = size * (size * (explained.rows() / 4.0 + 1) + count * (known / 4.0 + 8));
  threads = threads_for(work, threads);
  parallel_for(size, kChunkRows, threads, [&](Index begin, Index end) {
    const Index some = end - begin;
    subtract_product(explained.middleCols(begin, some), explained,
                     covariance.middleRows(begin, some));
    auto part = lines.middleCols(begin, some);
    part = prior.middleCols(begin, some).colwise() + offsets;
    subtract_product(weights, values.middleCols(begin, some), part);
    for (Index x = begin; x < end; ++x) {
      for (Index f = 0; f < count; ++f) covariance(x, fresh[f]) = lines(f, x);
    }
  });
  for (Index f = 0; f < count; ++f) covariance.row(fresh[f]) = lines.row(f);
}

std::vector<Index> doubt_batch(const Choices& choices, Index count, int threads) {
  const auto& covariance = choices.covariance;
  const Index size = covariance.rows();
  threads = threads_for(2.0 * size * size, threads);
  const auto for_each_line = [&](const auto& sum_of) {
    Vector<double> sums(size);
    parallel_for(size, kChunkRows, threads, [&](Index x, Index end) {
      for (; x < end; ++x) sums[x] = sum_of(covariance.row(x).transpose().array());
    });
    return sums;
  };
  Vector<double> squares =
      for_each_line([&](const auto& line) { return (line.square() * choices.doubt).sum(); });
  Vector<double> variances = covariance.diagonal().array() + choices.noise;
  Vector<double> counts = choices.counts, doubt = choices.doubt;
  Vector<bool> available = choices.available, distinct = available && choices.distinct;

  // The covariance stays as it is. What the chosen rows explain of it is kept as E, with E' E.
  Matrix<double> explained(count, size);
  std::vector<Index> chosen;
  for (Index k = 0; k < count && available.any(); ++k) {
    if (k > 0) {
      const Index last = chosen.back();
      const auto earlier = explained.topRows(k - 1);
      explained.row(k - 1) = (covariance.row(last) - earlier.col(last).transpose() * earlier) /
                             std::sqrt(variances[last]);
      const Vector<double> line = explained.row(k - 1).transpose();
      squares -= std::exchange(doubt[last], 0) * variances[last] * line.square();
      const Vector<double> weighted = line * doubt;
      Vector<double> across = for_each_line([&](const auto& x) { return (x * weighted).sum(); });
      across -= (earlier.transpose() * (earlier * weighted.matrix())).array();
      squares += line * (line * (line * weighted).sum() - 2 * across);
      variances -= line.square();
    }
    Vector<double> scores = doubt * squares / variances;
    if (choices.evenness > 0) {
      const Vector<double> commonness = choices.shares.transpose() * counts.log().matrix();
      const Vector<double> excess = commonness - commonness.minCoeff();
      scores *= (-choices.evenness * excess).exp().max(kLeastBalance).sqrt();
    }
    const Index best = best_of(scores, distinct.any() ? distinct : available, choices.order);
    if (best < 0) break;
    chosen.push_back(best);
    available[best] = false;
    distinct = distinct && available && !choices.alike.row(best).transpose().array();
    counts += choices.shares.col(best).array();
  }
  return chosen;
}

}  // namespace albl::ALBL_VARIANT
