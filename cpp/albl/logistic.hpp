// PSDS's measure of uncertainty: a logistic regression with C = 1, multinomial for three or more
// classes. It is fitted in every step to few rows, where a library's overhead is most of the cost.
#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// Fits `examples` to `codes`, and returns the gap between each point's two highest probabilities.
Vector<double> logistic_gaps(const MatrixIn<double>& examples, const VectorIn<std::int64_t>& codes,
                             const MatrixIn<double>& points);

}  // namespace albl::ALBL_VARIANT
