// Several kernels at once, which share their work. A distance reads a span of the points' columns.
// A term is the exponential of a weighted sum of distances, and a kernel a weighted sum of terms:
//
//   kernel_m(a, b) = sum_t factors(m, t) exp(-sum_v gammas(t, v) distance_v(a, b))
#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// Rows with dense columns and, unless `starts` is empty, sparse ones in CSR form.
struct Points {
  MatrixIn<double> dense;
  VectorIn<std::int64_t> starts;
  VectorIn<std::int32_t> columns;
  VectorIn<double> values;

  Index size() const { return dense.rows(); }
};

// The weighted sum of squared or absolute differences of dense columns, or squared of sparse ones.
enum Metric : std::int64_t { kSquared, kAbsolute, kSparse };

struct KernelSet {
  MatrixIn<std::int64_t> spans;  // For each distance: its first column, its end and its Metric.
  VectorIn<double> weights;      // Of each distance's columns, one distance after the other.
  MatrixIn<double> gammas;
  MatrixIn<double> factors;
};

// Fills `out`, which is centres x kernels x rows.
void kernel_values(const KernelSet& kernels, const Points& centres, const Points& rows,
                   const Cube<double>& out, int threads);

// Fills `out`, outputs x rows, with the sum over kernels m and centres j of
// trust[m] coefficients[m](j, output) kernel_m(j, row). No kernel value reaches memory.
//
// If `errors` has an entry for each row, the work is done in low precision. An entry then bounds
// the error of one term's value for that row.
void mixture_values(const KernelSet& kernels, const Points& centres,
                    const Cube<const double>& coefficients, const VectorIn<double>& trust,
                    const Points& rows, MatrixOut<double> out, VectorOut<double> errors,
                    int threads);

}  // namespace albl::ALBL_VARIANT
