// PSDS's searches in a square matrix of squared distances.
#pragma once

#include <utility>

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// Each point's `count` nearest others, nearest first; equal distances go to the earlier point.
Matrix<std::int64_t> neighbours(const MatrixIn<double>& distances, Index count, int threads);

// The positions i < j in `points` that maximise distance * (a_i + a_j) * (b_i + b_j). Of the pairs
// within `tolerance` of the best, relatively, the first wins.
std::pair<Index, Index> best_pair(const MatrixIn<double>& distances,
                                  const VectorIn<std::int64_t>& points, const VectorIn<double>& a,
                                  const VectorIn<double>& b, double tolerance);

}  // namespace albl::ALBL_VARIANT
