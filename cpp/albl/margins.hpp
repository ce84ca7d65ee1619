// From an SVM's decision values, each known to within `error`, to what is sure about each row.
#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

constexpr std::int32_t kUnsure = -1;

// `values` has a column per row of the pool and a line per decision function: one for two classes,
// one per class for one-vs-rest, or one per pair (0-1, 0-2, ..., 1-2, ...) for one-vs-one.
// Writes a lower bound on each margin, and the predicted class or kUnsure.
void bound_margins(const MatrixIn<float>& values, Index classes, bool one_vs_one, float error,
                   VectorOut<float> bounds, VectorOut<std::int32_t> predicted);

// Exactly, for one-vs-one: the class with most votes, and the absolute value of its pair with the
// next. `kernel_values` is centres x rows, and `weights` are as for a sweep.
void vote(const MatrixIn<double>& kernel_values, const MatrixIn<double>& weights,
          const VectorIn<std::int32_t>& own_class, const VectorIn<double>& intercepts,
          VectorOut<std::int64_t> leaders, VectorOut<double> margins, int threads);

}  // namespace albl::ALBL_VARIANT
