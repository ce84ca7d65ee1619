// Dot products in low precision, to screen rows. With AVX2 both sides are 16-bit integers, of which
// it multiplies twice as many at once as floats. Each is scaled to a length of 32,000, so no sum
// overflows, and a product's error has a spread of 1.3e-5 of the two lengths' product.
#pragma once

#include "albl/lanes.hpp"

namespace albl::ALBL_VARIANT {

#ifdef __AVX2__
using RoughCell = std::int16_t;
#else
using RoughCell = float;
#endif

constexpr float kRoughError = 1e-4f;  // Of the lengths' product: nearly eight times the spread.

class RoughRows {
 public:
  RoughRows() = default;
  // The columns are first multiplied by `factors`.
  RoughRows(const MatrixIn<double>& rows, const VectorIn<double>& factors);

  Matrix<RoughCell> cells;  // With an even number of columns.
  Vector<float> units;      // What a cell of 1 stands for, in each row.
  Vector<float> norms;      // Squared lengths.
};

// Up to kLanes<float> rows, side by side.
class RoughPanel {
 public:
  void pack(const MatrixIn<double>& rows, const VectorIn<double>& factors);
  // Sets out[j] to the products with row first + j of `others`.
  void products(const RoughRows& others, Index first, Index count, Lanes<float>* out) const;

  Lanes<float> norms;

 private:
  Panel<float> cells_;  // With AVX2, a lane holds the bits of two neighbouring cells.
  Lanes<float> units_;
};

}  // namespace albl::ALBL_VARIANT
