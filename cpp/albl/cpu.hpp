#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// Whether both the processor and the operating system can run that variant.
bool supports_avx2();
bool supports_avx512();

}  // namespace albl::ALBL_VARIANT
