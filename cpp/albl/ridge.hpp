// Kernel ridge regression, also known as a Gaussian process, from the inverse factor F that
// `extend_factor` grows: (K + lambda I)^-1 = F' F.
#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// With A the inverse for the kernel K + constant, the weights are A Y, and row i's residual in a
// fit without it is (A Y)_i / A_ii. The constant enters as a rank-one change of F' F, so F is
// QUIRE's. It costs O(l^2) for each target.
void leave_one_out(const MatrixIn<double>& factor, double constant, const MatrixIn<double>& targets,
                   MatrixOut<double> weights, MatrixOut<double> residuals);

// For each row x: by how much a label on x, with this noise, would lower the weighted sum of all
// the rows' variances. That is the sum over z of weights[z] cov(x, z)^2 / (cov(x, x) + noise).
Vector<double> variance_removed(const MatrixIn<double>& covariance, const VectorIn<double>& weights,
                                double noise);

}  // namespace albl::ALBL_VARIANT
