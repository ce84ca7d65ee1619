// QUIRE in closed form. With (K_ll + lambda I)^-1 = F' F for a lower triangular F, a row with
// kernel values k has mean mu = k' F' F y and variance v = 1 + lambda - |F k|^2. A new label adds
// one line to F and leaves the others, so |F k|^2 grows by one square.
#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

struct QuireLimits {
  float regularization;
  float mean_error;
  float variance_error;
};

// Adds the squares of `updates` (new lines of F k) to `explained`, then writes a lower bound on
// each score. `means` has one line for two classes, or one per class.
void bound_quire(const MatrixIn<float>& means, const MatrixIn<float>& updates,
                 const QuireLimits& limits, VectorOut<float> explained, VectorOut<float> bounds);

}  // namespace albl::ALBL_VARIANT
