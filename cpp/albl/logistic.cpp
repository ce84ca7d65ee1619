#include "albl/logistic.hpp"

#include "albl/lanes.hpp"
#include "albl/lbfgs.hpp"
#include "albl/ridge.hpp"

namespace albl::ALBL_VARIANT {
namespace {

// Each class that has weights has a line of them, and then its intercept. Of two classes, the
// first has none, and scores zero.
using Weights = Eigen::Map<const Matrix<double>>;

// Returns classes x rows, with each row's highest score taken off. `columns` is features x rows.
template <typename Columns>
Matrix<double> scores_of(const Columns& columns, const Weights& weights, Index classes) {
  const Index width = columns.rows(), first = classes - weights.rows();
  Matrix<double> scores = Matrix<double>::Zero(classes, columns.cols());
  for (Index k = 0; k < weights.rows(); ++k) {
    scores.row(first + k).noalias() = weights.row(k).head(width) * columns;
    scores.row(first + k).array() += weights(k, width);
  }
  Eigen::RowVectorXd highest = scores.row(0);
  for (Index k = 1; k < classes; ++k) highest = highest.cwiseMax(scores.row(k));
  scores.rowwise() -= highest;
  return scores;
}

// Turns scores into chances, and returns what each row's exponentials summed to.
Eigen::RowVectorXd to_chances(Matrix<double>& scores) {
  scores = -scores;
  decay(scores.data(), scores.size());
  Eigen::RowVectorXd totals = scores.row(0);
  for (Index k = 1; k < scores.rows(); ++k) totals += scores.row(k);
  scores.array().rowwise() *= totals.array().inverse().eval();
  return totals;
}

}  // namespace

Vector<double> logistic_gaps(const MatrixIn<double>& examples, const VectorIn<std::int64_t>& codes,
                             const MatrixIn<double>& points) {
  const Index count = examples.rows(), width = examples.cols(), classes = codes.maxCoeff() + 1;
  const Index weighted = classes == 2 ? 1 : classes, first = classes - weighted;
  const Matrix<double> columns = examples.transpose();
  const auto mean_loss = [&](const Eigen::VectorXd& point, Eigen::VectorXd& gradient) {
    const Weights weights(point.data(), weighted, width + 1);
    Matrix<double> errors = scores_of(columns, weights, classes);
    double loss = weights.leftCols(width).squaredNorm() / 2;
    for (Index i = 0; i < count; ++i) loss -= errors(codes[i], i);
    loss += to_chances(errors).array().log().sum();
    for (Index i = 0; i < count; ++i) errors(codes[i], i) -= 1;
    Eigen::Map<Matrix<double>> slopes(gradient.data(), weighted, width + 1);
    for (Index k = 0; k < weighted; ++k) {
      slopes.row(k).head(width) = weights.row(k).head(width);
      slopes.row(k).head(width).noalias() += errors.row(first + k) * examples;
      slopes(k, width) = errors.row(first + k).sum();
    }
    gradient /= static_cast<double>(count);
    return loss / static_cast<double>(count);
  };
  const Eigen::VectorXd fitted = minimise(mean_loss, weighted * (width + 1));

  const Weights weights(fitted.data(), weighted, width + 1);
  Matrix<double> chances = scores_of(points.transpose(), weights, classes);
  to_chances(chances);
  Vector<std::int64_t> likeliest(points.rows());
  Vector<double> gaps(points.rows());
  leaders(chances, likeliest, gaps);
  return gaps;
}

}  // namespace albl::ALBL_VARIANT
