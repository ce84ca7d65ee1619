// Kernel ridge regression, also known as a Gaussian process, for several kernels at once. Each has
// a lower triangular F with (K + constant + ridge I)^-1 = F' F. A new centre adds a line to F and
// leaves the others, so whatever is a sum over F's lines grows by one term. This is QUIRE's
// inverse-kernel update.
#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// Fills the last lines of each factor, at O(l^2) each. `values` is the new centres x kernels x all
// centres.
void extend_factors(const Cube<const double>& values, double constant,
                    const VectorIn<double>& ridges, const Cube<double>& factors, int threads);

// Adds the terms of some lines of F, kernels x lines x centres, to the coefficients F' F Y and to
// the diagonal of F' F. Their `innovations` are F Y. Returns each kernel's sum of squared
// leave-one-out residuals, which are the coefficients over the diagonal.
Vector<double> solve_ridges(const Cube<const double>& lines, const MatrixIn<double>& targets,
                            const Cube<double>& innovations, const Cube<double>& coefficients,
                            MatrixOut<double> diagonals, int threads);

// Brings each kernel's values on some rows up to date, and sets `out` to their mean under `trust`.
// `values` is centres x kernels x rows, and `totals` kernels x outputs x rows.
//
// Without `innovations`, totals = weights' values, where `weights` holds the coefficients. With
// them, `weights` holds new lines of F as columns, and totals += innovations' weights' values. So
// one new label costs one sum over the values, however many outputs there are.
void update_totals(const Cube<const double>& values, const Cube<const double>& weights,
                   const Cube<const double>& innovations, const VectorIn<double>& trust,
                   const Cube<double>& totals, MatrixOut<double> out, int threads);

// For each column of `values`: the line of its highest value, and that value's lead over the next.
void leaders(const MatrixIn<double>& values, VectorOut<std::int64_t> lines,
             VectorOut<double> leads);

}  // namespace albl::ALBL_VARIANT
