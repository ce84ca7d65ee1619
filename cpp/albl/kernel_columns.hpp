// RBF kernel values between a tile of rows and a few centres. The caller expands the squared
// distance, so that the tile is read as it is, without centring or scaling a copy:
//
//   out(j, i) = exp(min(0, tile_i . directions_j + offsets_j - norms_i))
#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// Real is float or double; Out is Cell for the block, or double for exact values.
template <typename Real, typename Out>
void kernel_columns(const MatrixIn<Real>& tile, const MatrixIn<Real>& directions,
                    const VectorIn<double>& offsets, const VectorIn<double>& norms,
                    MatrixOut<Out> out, int threads);

}  // namespace albl::ALBL_VARIANT
