// Unconstrained minimisation by L-BFGS (Nocedal 1980) with the line search of More and Thuente
// (1994). It stops well short of the minimum, so where it stops depends on its path. Its constants
// are therefore those with which scikit-learn runs SciPy's L-BFGS-B, and it takes the same steps.
#pragma once

#include <functional>

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// Returns the value at a point, and writes the gradient.
using Objective = std::function<double(const Eigen::VectorXd& point, Eigen::VectorXd& gradient)>;

// Starts at zero. The objective must be smooth and convex.
Eigen::VectorXd minimise(const Objective& objective, Index size);

}  // namespace albl::ALBL_VARIANT
