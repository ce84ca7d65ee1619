// The product that kernel values, weighted sums and the search for neighbours all come down to.
// A few rows lie side by side in the lanes of two vector registers. The other operand is read as
// it is stored, a value at a time, so it needs no copy, and no row's result depends on another row.
#pragma once

#include <vector>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

#ifdef __AVX2__
constexpr Index kLaneBytes = 64;
#else
constexpr Index kLaneBytes = 32;
#endif

template <typename Real>
constexpr Index kLanes = kLaneBytes / sizeof(Real);
template <typename Real>
using Lanes = Eigen::Array<Real, kLanes<Real>, 1>;
template <typename Real>
using Panel = std::vector<Lanes<Real>>;

// Value k of line j is at data[j * line_step + k * step].
template <typename Real>
struct Lines {
  const Real* data;
  Index count, line_step, step;
};

constexpr int kLinesAtOnce = 6;  // Their sums fill the registers.

// Adds to out[j] the sum over k of panel[k] times value k of line j.
template <typename Real, int kCount = kLinesAtOnce>
void add_products(const Lanes<Real>* panel, Index depth, Lines<Real> lines, Lanes<Real>* out) {
  for (; lines.count >= kCount; lines.count -= kCount) {
    Lanes<Real> sums[kCount];
    for (int j = 0; j < kCount; ++j) sums[j] = out[j];
    for (Index k = 0; k < depth; ++k) {
      const Lanes<Real> values = panel[k];
      const Real* const factors = lines.data + k * lines.step;
      for (int j = 0; j < kCount; ++j) sums[j] += values * factors[j * lines.line_step];
    }
    for (int j = 0; j < kCount; ++j) *out++ = sums[j];
    if (lines.count > kCount) lines.data += kCount * lines.line_step;
  }
  if constexpr (kCount > 1) add_products<Real, kCount / 2>(panel, depth, lines, out);
}

// Returns a bit for each lane whose value is not above its limit.
inline unsigned lanes_at_most(const Lanes<float>& values, const Lanes<float>& limits) {
  unsigned bits = 0;
#ifdef __AVX2__
  for (int i = 0; i < kLanes<float>; i += 8) {
    const __m256 a = _mm256_loadu_ps(values.data() + i), b = _mm256_loadu_ps(limits.data() + i);
    bits |= static_cast<unsigned>(_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_NGT_UQ))) << i;
  }
#else
  for (int i = 0; i < kLanes<float>; ++i) bits |= unsigned{!(values[i] > limits[i])} << i;
#endif
  return bits;
}

inline int lowest_bit(unsigned bits) {
#ifdef __GNUC__
  return __builtin_ctz(bits);
#else
  int at = 0;
  while (!(bits >> at & 1)) ++at;
  return at;
#endif
}

// Puts the rows into the panel's lanes, and zeros into the lanes that are left.
template <typename Real, typename Rows>
void pack(const Rows& rows, Panel<Real>& panel) {
  panel.resize(rows.cols());
  for (Index k = 0; k < rows.cols(); ++k) {
    if (rows.rows() < kLanes<Real>) panel[k].setZero();
    for (Index i = 0; i < rows.rows(); ++i) panel[k][i] = static_cast<Real>(rows(i, k));
  }
}

}  // namespace albl::ALBL_VARIANT
