// How much nearer a candidate would bring the reference rows to a labelled row. Both sets are
// samples of fixed size, so the cost does not grow with the pool. It is all float64: the result
// decides the row, with no second scoring.
#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// For each candidate x: the sum over z of weights[z] * max(0, nearness(x, z) - covered[z]).
Vector<double> coverage_gains(const MatrixIn<double>& nearness, const VectorIn<double>& covered,
                              const VectorIn<double>& weights, int threads);

}  // namespace albl::ALBL_VARIANT
