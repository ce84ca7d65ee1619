#include "albl/cpu.hpp"

#if defined(_M_X64)
#include <intrin.h>
#endif

namespace albl::ALBL_VARIANT {

bool supports_avx2() {
#if defined(_M_X64)
  constexpr int kFmaXsaveAvx = 1 << 12 | 1 << 27 | 1 << 28;
  int info[4];
  __cpuid(info, 0);
  if (info[0] < 7) return false;
  __cpuid(info, 1);
  if ((info[2] & kFmaXsaveAvx) != kFmaXsaveAvx || (_xgetbv(0) & 6) != 6) return false;
  __cpuidex(info, 7, 0);
  return (info[1] & 1 << 5) != 0;
#elif defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

// Processors without VNNI, which are the first with AVX-512, slow down when they use it.
bool supports_avx512() {
#if defined(__x86_64__) && !defined(_MSC_VER)
  return supports_avx2() && __builtin_cpu_supports("avx512f") &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

}  // namespace albl::ALBL_VARIANT
