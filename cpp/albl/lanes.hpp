// The product that kernel values, weighted sums and the search for neighbours all come down to.
// A few rows lie side by side in the lanes of two vector registers. The other operand is read as
// it is stored, a value at a time, so it needs no copy, and no row's result depends on another row.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// One vector register. Eigen's own operations on it spell out what compilers do not find.
template <typename Real>
struct Register {
  using Packet = typename Eigen::internal::packet_traits<Real>::type;
  static constexpr Index kSize = Eigen::internal::packet_traits<Real>::size;

  static EIGEN_ALWAYS_INLINE Register load(const Real* from) {
    return {Eigen::internal::ploadu<Packet>(from)};
  }
  static EIGEN_ALWAYS_INLINE Register all(Real value) {
    return {Eigen::internal::pset1<Packet>(value)};
  }
  EIGEN_ALWAYS_INLINE void store(Real* to) const { Eigen::internal::pstoreu(to, packet); }
  EIGEN_ALWAYS_INLINE void add_product(Register a, Register b) {
    packet = Eigen::internal::pmadd(a.packet, b.packet, packet);
  }
  EIGEN_ALWAYS_INLINE void add_absolute_difference(Register a, Register b) {
    using namespace Eigen::internal;
    packet = padd(packet, pabs(psub(a.packet, b.packet)));
  }
  EIGEN_ALWAYS_INLINE void add_squared_difference(Register a, Register b) {
    const Register apart{Eigen::internal::psub(a.packet, b.packet)};
    add_product(apart, apart);
  }
  EIGEN_ALWAYS_INLINE void lower_to_sum(Register a, Register b) {
    packet = Eigen::internal::pmin(packet, Eigen::internal::padd(a.packet, b.packet));
  }

  Packet packet;
};

#ifdef __GNUC__  // It warns of a register's type as a template's argument, as Eigen itself has it.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
#endif
template <typename Real>
struct Square
    : Eigen::internal::PacketBlock<typename Register<Real>::Packet, Register<Real>::kSize> {};
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

template <typename Real>
constexpr Index kLanes = 2 * Register<Real>::kSize;
template <typename Real>
using Lanes = Eigen::Array<Real, kLanes<Real>, 1>;
template <typename Real>
using Panel = std::vector<Lanes<Real>>;

// Returns consecutive lanes as plain values.
template <typename L>
auto flat(L* lanes) {
  return reinterpret_cast<decltype(lanes->data())>(lanes);
}

// Value k of line j is at data[j * line_step + k * step].
template <typename Real>
struct Lines {
  const Real* data;
  Index count, line_step, step;
};

enum class Sum { kProducts, kAbsoluteDifferences, kSquaredDifferences, kShortest };

template <Sum kSum, typename R>
EIGEN_ALWAYS_INLINE void add_term(R& sum, R a, R b) {
  if constexpr (kSum == Sum::kProducts) sum.add_product(a, b);
  if constexpr (kSum == Sum::kAbsoluteDifferences) sum.add_absolute_difference(a, b);
  if constexpr (kSum == Sum::kSquaredDifferences) sum.add_squared_difference(a, b);
  if constexpr (kSum == Sum::kShortest) sum.lower_to_sum(a, b);
}

// A few lines, whose sums stay in registers.
template <Sum kSum, typename Real, std::size_t... kLine>
EIGEN_DONT_INLINE void add_few(const Lanes<Real>* panel, Index depth, const Lines<Real>& lines,
                               Lanes<Real>* out, std::index_sequence<kLine...>) {
  using R = Register<Real>;
  R low[] = {R::load(out[kLine].data())...}, high[] = {R::load(out[kLine].data() + R::kSize)...};
  const Index line_step = lines.line_step, step = lines.step;
  for (Index k = 0; k < depth; ++k) {
    const R left = R::load(panel[k].data()), right = R::load(panel[k].data() + R::kSize);
    const Real* const values = lines.data + k * step;
    ((add_term<kSum>(low[kLine], left, R::all(values[kLine * line_step])),
      add_term<kSum>(high[kLine], right, R::all(values[kLine * line_step]))),
     ...);
  }
  ((low[kLine].store(out[kLine].data()), high[kLine].store(out[kLine].data() + R::kSize)), ...);
}

// Adds to out[j] the sum over k of panel[k] times value k of line j, or of their distance.
// With kShortest, out[j] falls to the least of panel[k] plus that value.
template <Sum kSum = Sum::kProducts, int kCount = kSum == Sum::kProducts ? 6 : 4, typename Real>
void add_sums(const Lanes<Real>* panel, Index depth, Lines<Real> lines, Lanes<Real>* out) {
  for (; lines.count >= kCount; lines.count -= kCount, out += kCount) {
    add_few<kSum>(panel, depth, lines, out, std::make_index_sequence<kCount>());
    if (lines.count > kCount) lines.data += kCount * lines.line_step;
  }
  if constexpr (kCount > 1) add_sums<kSum, kCount / 2>(panel, depth, lines, out);
}

// Sets each value x, which is not negative, to exp(-x): to the last bits for doubles, and to 3e-6
// for floats. It is a power of two times a Taylor series, in a loop that compilers vectorise.
template <typename Real>
EIGEN_DONT_INLINE void decay(Real* values, Index count) {
  constexpr bool kIsDouble = sizeof(Real) == 8;
  using Bits = std::conditional_t<kIsDouble, std::uint64_t, std::uint32_t>;
  constexpr int kDegree = kIsDouble ? 12 : 5, kMantissa = kIsDouble ? 52 : 23;
  constexpr Real kFarthest = kIsDouble ? 600 : 40;  // Denormal numbers are slow.
  constexpr Real kRounder = Real(3) * (Bits{1} << (kMantissa - 1));
  constexpr Real kLog2 = Real(0.693145751953125), kRestOfLog2 = Real(1.42860682030941723212e-6);
  constexpr auto kSeries = [] {
    std::array<Real, 13> series{1};
    for (std::size_t n = 1; n < series.size(); ++n) series[n] = series[n - 1] / Real(n);
    return series;
  }();
  Eigen::Map<Vector<Real>> all(values, count);
  all = all.min(kFarthest);
  for (Index i = 0; i < count; ++i) {
    const Real rounded = kRounder - values[i] * Real(1.4426950408889634);
    const Real power = rounded - kRounder;
    const Real rest = -values[i] - power * kLog2 - power * kRestOfLog2;
    Real sum = kSeries[kDegree];
    for (int n = kDegree - 1; n >= 0; --n) sum = sum * rest + kSeries[n];
    Bits exponent, bits;
    std::memcpy(&exponent, &rounded, sizeof exponent);
    std::memcpy(&bits, &sum, sizeof bits);
    bits += exponent << kMantissa;
    std::memcpy(values + i, &bits, sizeof bits);
  }
}

// Returns a bit for each lane whose value is not above its limit.
inline unsigned lanes_at_most(const Lanes<float>& values, const Lanes<float>& limits) {
  unsigned bits = 0;
#if defined(__AVX512F__)
  for (int i = 0; i < kLanes<float>; i += 16) {
    const __m512 a = _mm512_loadu_ps(values.data() + i), b = _mm512_loadu_ps(limits.data() + i);
    bits |= unsigned{_mm512_cmp_ps_mask(a, b, _CMP_NGT_UQ)} << i;
  }
#elif defined(__AVX2__)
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

template <typename Row>
void prefetch(const Row& row) {
  constexpr Index kStep = 64 / sizeof(typename Row::Scalar);
  for (Index k = 0; k < row.size(); k += kStep) Eigen::internal::prefetch(row.data() + k);
}

// Puts the rows into the panel's lanes, and zeros into the lanes that are left.
template <typename Real, typename Rows>
void pack(const Rows& rows, Panel<Real>& panel) {
  panel.resize(rows.cols());
  Real* const cells = flat(panel.data());
  if (rows.rows() < kLanes<Real>) std::fill_n(cells, rows.cols() * kLanes<Real>, Real(0));
  constexpr Index kSize = Register<Real>::kSize;
  Index whole_rows = 0, whole_columns = 0;  // Squares of these are turned over in registers.
  if constexpr (std::is_same_v<typename Rows::Scalar, Real> && kSize > 1) {
    whole_rows = rows.rows() / kSize * kSize, whole_columns = rows.cols() / kSize * kSize;
    for (Index k = 0; k < whole_columns; k += kSize) {
      for (Index i = 0; i < whole_rows; i += kSize) {
        Square<Real> square;
        for (Index j = 0; j < kSize; ++j) {
          square.packet[j] = Register<Real>::load(rows.row(i + j).data() + k).packet;
        }
        Eigen::internal::ptranspose(square);
        for (Index j = 0; j < kSize; ++j) {
          Register<Real>{square.packet[j]}.store(cells + (k + j) * kLanes<Real> + i);
        }
      }
    }
  }
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto* const row = rows.row(i).data();
    for (Index k = i < whole_rows ? whole_columns : 0, width = rows.cols(); k < width; ++k) {
      cells[k * kLanes<Real> + i] = static_cast<Real>(row[k]);
    }
  }
}

}  // namespace albl::ALBL_VARIANT
