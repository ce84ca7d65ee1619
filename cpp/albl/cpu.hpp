#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// Whether both the processor and the operating system can run the AVX2 variant.
bool supports_avx2();

}  // namespace albl::ALBL_VARIANT
