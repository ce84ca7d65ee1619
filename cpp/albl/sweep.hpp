// One pass over the kernel block that serves the SVM and QUIRE together. Both need weighted sums
// of the same columns, and memory is slower than the arithmetic, so each cell is read once and
// the sums never leave the cache.
#pragma once

#include <vector>

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// `weights` has a line per column of the block. For one-vs-one, a line holds that labelled row's
// weight against each other class, and `own_class` says which class it is of; else `own_class` is
// empty. No intercepts means no SVM in this pass.
//
// `totals`, unless it is empty, keeps each decision function's sums from one pass to the next. With
// a `mix`, decision functions x weights, the pass adds mix * sums to them and does not replace
// them. A new label changes a ridge regression by one such sum, however many classes there are.
struct SvmTerms {
  MatrixIn<float> weights;
  VectorIn<float> intercepts;
  VectorIn<std::int32_t> own_class;
  float error;
  VectorOut<float> bounds;
  VectorOut<std::int32_t> predicted;
  MatrixIn<float> mix;
  MatrixOut<float> totals;
};

// The first `targets` weights of a line give the means, and the rest the new lines of F k.
// No targets means no QUIRE in this pass.
struct QuireTerms {
  MatrixIn<float> weights;
  Index targets;
  float regularization;
  float mean_error;
  float variance_error;
  VectorOut<float> explained;
  VectorOut<float> bounds;
};

void sweep(const std::vector<const Cell*>& columns, Index rows, SvmTerms& svm, QuireTerms& quire,
           int threads);

}  // namespace albl::ALBL_VARIANT
