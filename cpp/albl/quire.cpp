#include "albl/quire.hpp"

namespace albl::ALBL_VARIANT {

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
