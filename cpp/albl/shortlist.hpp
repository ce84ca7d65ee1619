// Picks the few rows that are worth scoring exactly, from a lower bound on each row's score.
#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// The available rows whose bound is at most `limit`; of those, at most the `count` lowest.
// Equal bounds go to the earlier row, and the result is in row order.
Vector<std::int64_t> shortlist(const VectorIn<float>& bounds, const VectorIn<bool>& available,
                               float limit, Index count);

}  // namespace albl::ALBL_VARIANT
