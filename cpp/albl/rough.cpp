#include "albl/rough.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace albl::ALBL_VARIANT {
namespace {

constexpr double kLength = 32000;
constexpr Index kCellsPerLane = sizeof(float) / sizeof(RoughCell);

#ifdef __AVX2__
void round_to_cells(const double* row, const double* factors, Index size, double scale,
                    RoughCell* out) {
  const __m256d scales = _mm256_set1_pd(scale);
  const auto four = [&](Index k) {
    const __m256d values = _mm256_mul_pd(_mm256_loadu_pd(row + k), _mm256_loadu_pd(factors + k));
    return _mm256_cvtpd_epi32(_mm256_mul_pd(values, scales));
  };
  Index k = 0;
  for (; k + 8 <= size; k += 8) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + k), _mm_packs_epi32(four(k), four(k + 4)));
  }
  for (; k < size; ++k) out[k] = static_cast<RoughCell>(std::lrint(row[k] * factors[k] * scale));
}

// Half of a panel's lanes, each with two cells or with a sum of their products.
struct Half {
#ifdef __AVX512F__
  static Half all(std::int32_t bits) { return {_mm512_set1_epi32(bits)}; }
  static Half load(const float* from) { return {_mm512_loadu_si512(from)}; }
  void add_products(Half a, Half b) { bits = _mm512_dpwssd_epi32(bits, a.bits, b.bits); }
  void store(float* to) const { _mm512_storeu_ps(to, _mm512_cvtepi32_ps(bits)); }
  __m512i bits;
#else
  static Half all(std::int32_t bits) { return {_mm256_set1_epi32(bits)}; }
  static Half load(const float* from) { return {_mm256_castps_si256(_mm256_loadu_ps(from))}; }
  void add_products(Half a, Half b) {
    bits = _mm256_add_epi32(bits, _mm256_madd_epi16(a.bits, b.bits));
  }
  void store(float* to) const { _mm256_storeu_ps(to, _mm256_cvtepi32_ps(bits)); }
  __m256i bits;
#endif
};

// Named sums, because compilers keep an array of them in memory.
void set_products(const Lanes<float>* panel, Index depth, Lines<RoughCell> lines,
                  Lanes<float>* out) {
  constexpr Index kHalf = kLanes<float> / 2;
  for (Index first = 0; first < lines.count; first += 4) {
    const auto line = [&](Index j) {
      return lines.data + std::min(first + j, lines.count - 1) * lines.line_step;
    };
    const RoughCell *a = line(0), *b = line(1), *c = line(2), *d = line(3);
    Half a0 = Half::all(0), a1 = a0, b0 = a0, b1 = a0, c0 = a0, c1 = a0, d0 = a0, d1 = a0;
    for (Index k = 0; k < depth; ++k) {
      const Half left = Half::load(panel[k].data()), right = Half::load(panel[k].data() + kHalf);
      const auto add = [&](const RoughCell* cells, Half& low, Half& high) {
        std::int32_t pair;
        std::memcpy(&pair, cells + 2 * k, sizeof pair);
        low.add_products(left, Half::all(pair));
        high.add_products(right, Half::all(pair));
      };
      add(a, a0, a1), add(b, b0, b1), add(c, c0, c1), add(d, d0, d1);
    }
    const auto store = [&](Index j, Half low, Half high) {
      if (first + j >= lines.count) return;
      low.store(out[first + j].data());
      high.store(out[first + j].data() + kHalf);
    };
    store(0, a0, a1), store(1, b0, b1), store(2, c0, c1), store(3, d0, d1);
  }
}
#else
void round_to_cells(const double* row, const double* factors, Index size, double scale,
                    RoughCell* out) {
  for (Index k = 0; k < size; ++k) out[k] = static_cast<float>(row[k] * factors[k] * scale);
}

void set_products(const Lanes<float>* panel, Index depth, Lines<RoughCell> lines,
                  Lanes<float>* out) {
  std::fill_n(out, lines.count, Lanes<float>::Zero());
  add_sums(panel, depth, lines, out);
}
#endif

}  // namespace

RoughRows::RoughRows(const MatrixIn<double>& rows, const VectorIn<double>& factors)
    : cells(rows.rows(), rows.cols() + rows.cols() % 2), units(rows.rows()), norms(rows.rows()) {
  cells.rightCols(rows.cols() % 2).setZero();
  for (Index i = 0; i < rows.rows(); ++i) {
    const double norm = (rows.row(i).transpose().array() * factors).square().sum();
    const double unit = std::max(std::sqrt(norm), 1e-12) / kLength;
    round_to_cells(rows.row(i).data(), factors.data(), rows.cols(), 1 / unit, cells.row(i).data());
    units[i] = static_cast<float>(unit);
    norms[i] = static_cast<float>(norm);
  }
}

void RoughPanel::pack(const MatrixIn<double>& rows, const VectorIn<double>& factors) {
  const RoughRows rough(rows, factors);
  cells_.assign(rough.cells.cols() / kCellsPerLane, Lanes<float>::Zero());
  units_.setZero();
  norms.setZero();
  for (Index i = 0; i < rows.rows(); ++i) {
    const RoughCell* row = rough.cells.row(i).data();
    for (Lanes<float>& lanes : cells_) {
      std::memcpy(&lanes[i], row, sizeof(float));
      row += kCellsPerLane;
    }
    units_[i] = rough.units[i];
    norms[i] = rough.norms[i];
  }
}

void RoughPanel::products(const RoughRows& others, Index first, Index count,
                          Lanes<float>* out) const {
  const Lines<RoughCell> lines{others.cells.row(first).data(), count, others.cells.cols(), 1};
  set_products(cells_.data(), static_cast<Index>(cells_.size()), lines, out);
  for (Index j = 0; j < count; ++j) out[j] *= units_ * others.units[first + j];
}

}  // namespace albl::ALBL_VARIANT
