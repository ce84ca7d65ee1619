#include "albl/quire.hpp"

#include <algorithm>
#include <cmath>

namespace albl::ALBL_VARIANT {

void extend_factor(const MatrixIn<double>& gram, double regularization, Index first,
                   MatrixOut<double> factor) {
  for (Index j = first; j < factor.rows(); ++j) {
    auto line = factor.row(j);
    line.setZero();
    double explained = 0;
    for (Index i = 0; i < j; ++i) {
      const auto known = factor.row(i).head(i + 1);
      const double projection = known.dot(gram.row(j).head(i + 1));
      line.head(i + 1) -= projection * known;
      explained += projection * projection;
    }
    line[j] = 1;
    line /= std::sqrt(std::max(gram(j, j) - explained, 0.0) + regularization);
  }
}

void bound_quire(const MatrixIn<float>& means, const MatrixIn<float>& updates,
                 const QuireLimits& limits, VectorOut<float> explained, VectorOut<float> bounds) {
  const auto line = [](const MatrixIn<float>& matrix, Index i) {
    return matrix.row(i).transpose().array();
  };
  for (Index j = 0; j < updates.rows(); ++j) explained += line(updates, j).square();

  // The residual of the least likely class, first as a length.
  if (means.rows() == 1) {
    bounds = 1 + line(means, 0).abs();
  } else {
    Vector<float> lowest = line(means, 0);
    bounds.setZero();
    for (Index c = 0; c < means.rows(); ++c) {
      bounds += (1 + line(means, c)).square();
      lowest = lowest.min(line(means, c));
    }
    bounds = (bounds - 4 * lowest).max(0.0f).sqrt();
  }
  const auto variance = (1 - explained).max(0.0f) + (limits.variance_error + limits.regularization);
  bounds = (bounds - limits.mean_error).max(0.0f).square() / variance;
}

}  // namespace albl::ALBL_VARIANT
