#include "albl/logistic.hpp"

#include "albl/lbfgs.hpp"

namespace albl::ALBL_VARIANT {
namespace {

// Each class that has weights has a line of them, and then its intercept. Of two classes, the
// first has none, and scores zero.
using Weights = Eigen::Map<const Matrix<double>>;

// Returns classes x rows, with each row's highest score taken off.
Matrix<double> scores_of(const MatrixIn<double>& rows, const Weights& weights, Index classes) {
  const Index width = rows.cols(), first = classes - weights.rows();
  Matrix<double> scores = Matrix<double>::Zero(classes, rows.rows());
  for (Index k = 0; k < weights.rows(); ++k) {
    scores.row(first + k).noalias() = weights.row(k).head(width) * rows.transpose();
    scores.row(first + k).array() += weights(k, width);
  }
  return scores.rowwise() - scores.colwise().maxCoeff();
}

}  // namespace

Vector<double> logistic_gaps(const MatrixIn<double>& examples, const VectorIn<std::int64_t>& codes,
                             const MatrixIn<double>& points) {
  const Index count = examples.rows(), width = examples.cols(), classes = codes.maxCoeff() + 1;
  const Index weighted = classes == 2 ? 1 : classes, first = classes - weighted;
  const auto mean_loss = [&](const Eigen::VectorXd& point, Eigen::VectorXd& gradient) {
    const Weights weights(point.data(), weighted, width + 1);
    const Matrix<double> scores = scores_of(examples, weights, classes);
    Matrix<double> errors = scores.array().exp();
    const Eigen::RowVectorXd totals = errors.colwise().sum();
    errors.array().rowwise() /= totals.array();
    double loss = totals.array().log().sum() + weights.leftCols(width).squaredNorm() / 2;
    for (Index i = 0; i < count; ++i) {
      loss -= scores(codes[i], i);
      errors(codes[i], i) -= 1;
    }
    Eigen::Map<Matrix<double>> slopes(gradient.data(), weighted, width + 1);
    for (Index k = 0; k < weighted; ++k) {
      slopes.row(k).head(width) = errors.row(first + k) * examples + weights.row(k).head(width);
      slopes(k, width) = errors.row(first + k).sum();
    }
    gradient /= static_cast<double>(count);
    return loss / static_cast<double>(count);
  };
  const Eigen::VectorXd fitted = minimise(mean_loss, weighted * (width + 1));

  Matrix<double> odds =
      scores_of(points, Weights(fitted.data(), weighted, width + 1), classes).array().exp();
  Vector<double> gaps(points.rows());
  for (Index i = 0; i < gaps.size(); ++i) {
    Index leader;
    const double total = odds.col(i).sum(), highest = odds.col(i).maxCoeff(&leader);
    odds(leader, i) = 0;
    gaps[i] = (highest - odds.col(i).maxCoeff()) / total;
  }
  return gaps;
}

}  // namespace albl::ALBL_VARIANT
