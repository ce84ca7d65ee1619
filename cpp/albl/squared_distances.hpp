// Squared Euclidean distances, centres x rows, from rows as they are stored. Each is right to about
// 1e-12 of itself, however far from the origin the rows lie, and that of equal rows is 0.
#pragma once

#include "albl/kernels.hpp"

namespace albl::ALBL_VARIANT {

// Stored is HalfBits, float or double.
template <typename Stored>
Matrix<double> squared_distances(const MatrixIn<double>& centres, const MatrixIn<Stored>& rows,
                                 int threads);

// Between the sparse columns, of which each row's must be in order.
Matrix<double> squared_distances(const Points& centres, const Points& rows, Index width,
                                 int threads);

}  // namespace albl::ALBL_VARIANT
