// RBF kernel values between a tile of rows and a few centres. The caller expands the squared
// distance, so that the tile is read as it is, without centring or scaling a copy:
//
//   out(j, i) = exp(min(0, tile_i . directions_j + offsets_j - norms_i))
// Values are first clipped to `limits`, a line of lowest and one of highest values, if there are
// any.
#pragma once

#include "albl/halves.hpp"

namespace albl::ALBL_VARIANT {

// Stored is Real, or HalfBits for float.
template <typename Stored, typename Real>
void kernel_columns(const MatrixIn<Stored>& tile, const MatrixIn<Real>& limits,
                    const MatrixIn<Real>& directions, const VectorIn<double>& offsets,
                    const VectorIn<double>& norms, MatrixOut<Cell> out, int threads);

// Returns the rows clipped, less the origin, and times the factors: four passes in one.
Matrix<double> scaled_rows(const MatrixIn<double>& rows, const MatrixIn<double>& limits,
                           const VectorIn<double>& origin, const VectorIn<double>& factors);

}  // namespace albl::ALBL_VARIANT
