// The forms in which the default model sees a row. All are functions of its plain form alone.
#pragma once

#include "albl/rough.hpp"

namespace albl::ALBL_VARIANT {

// A form whose arrays are empty is left out. The others follow the plain form, in this order.
struct Forms {
  // Each feature's rank: it is interpolated between knots, of which each has a line.
  MatrixIn<double> knots;
  MatrixIn<double> ranks;
  // The row times this matrix.
  MatrixIn<double> whitening;
  // The row's length, less the first of these and over the second.
  VectorIn<double> radius;
  // A share of the row itself, and for the rest the mean of `means` over its nearest anchors. Those
  // are sought after the row is multiplied by `projection`, if there is one. An anchor's share
  // fades out past the last neighbour, so that ties and last bits decide nothing. The result is
  // divided by its length to the power `flattening`.
  MatrixIn<double> projection;
  MatrixIn<double> anchors;
  MatrixIn<float> means;
  Index neighbours;
  double flattening;

  Index width(Index plain) const {
    return plain + knots.rows() + whitening.cols() + radius.size() / 2 + means.cols();
  }
};

// The first `plain` columns of `points` hold the plain form. Fills in the others.
void derive_forms(const Forms& forms, const RoughRows& rough_anchors, Index plain,
                  MatrixOut<double> points, int threads);

}  // namespace albl::ALBL_VARIANT
