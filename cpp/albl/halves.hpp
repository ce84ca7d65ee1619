// Float16, which C++17 lacks.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

using HalfBits = std::uint16_t;

inline void widen(const HalfBits* bits, Index size, float* out) {
  Index i = 0;
#ifdef __AVX2__  // Every such processor has F16C too.
  for (; i + 8 <= size; i += 8) {
    const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bits + i));
    _mm256_storeu_ps(out + i, _mm256_cvtph_ps(halves));
  }
#endif
  for (; i < size; ++i) out[i] = static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits[i]));
}

}  // namespace albl::ALBL_VARIANT
