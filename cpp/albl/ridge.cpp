#include "albl/ridge.hpp"

#include <algorithm>

namespace albl::ALBL_VARIANT {

namespace {

constexpr Index kPanelLines = 64;
constexpr Index kFewColumns = 4;  // Up to here, packing for a matrix product costs too much.

}  // namespace

void leave_one_out(const MatrixIn<double>& factor, double constant, const MatrixIn<double>& targets,
                   MatrixOut<double> weights, MatrixOut<double> residuals) {
  const Index size = factor.rows(), count = targets.cols();
  // A line for each target, and one of ones.
  Matrix<double> given(count + 1, size), solved = Matrix<double>::Zero(count + 1, size);
  given.topRows(count) = targets.transpose();
  given.row(count).setOnes();
  Vector<double> diagonal = Vector<double>::Zero(size);

  // F is read once, a panel at a time, and only up to its diagonal.
  for (Index first = 0; first < size; first += kPanelLines) {
    const Index end = std::min(first + kPanelLines, size);
    for (Index i = first; i < end; ++i) {
      const auto line = factor.row(i).head(i + 1);
      diagonal.head(i + 1) += line.transpose().array().square();
      for (Index t = 0; count < kFewColumns && t <= count; ++t) {
        solved.row(t).head(i + 1) += line.dot(given.row(t).head(i + 1)) * line;
      }
    }
    if (count >= kFewColumns) {
      const auto panel = factor.block(first, 0, end - first, end);
      const Matrix<double> projections = given.leftCols(end) * panel.transpose();
      solved.leftCols(end).noalias() += projections * panel;
    }
  }

  const auto ones = solved.row(count);
  const double share = constant / (1 + constant * ones.sum());
  const Eigen::RowVectorXd intercepts = share * solved.topRows(count).rowwise().sum().transpose();
  for (Index i = 0; i < size; ++i) {
    weights.row(i) = solved.col(i).head(count).transpose() - ones[i] * intercepts;
    residuals.row(i) = weights.row(i) / (diagonal[i] - share * ones[i] * ones[i]);
  }
}

Vector<double> variance_removed(const MatrixIn<double>& covariance, const VectorIn<double>& weights,
                                double noise) {
  Vector<double> removed(covariance.rows());
  for (Index x = 0; x < covariance.rows(); ++x) {
    const double sum = (covariance.row(x).transpose().array().square() * weights).sum();
    removed[x] = sum / (covariance(x, x) + noise);
  }
  return removed;
}

}  // namespace albl::ALBL_VARIANT
