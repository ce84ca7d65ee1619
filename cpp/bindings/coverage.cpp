#include "albl/coverage.hpp"

#include "bindings/bindings.hpp"

namespace albl::ALBL_VARIANT {

void bind_coverage(py::module_& module) {
  module.def(
      "coverage_gains",
      [](MatrixIn<double> nearness, VectorIn<double> covered, VectorIn<double> weights,
         int threads) {
        require(covered.size() == nearness.cols() && weights.size() == nearness.cols(),
                "each reference row needs a cover and a weight");
        return coverage_gains(nearness, covered, weights, threads);
      },
      "nearness"_a, "covered"_a, "weights"_a, "threads"_a, WithoutGil());
}

}  // namespace albl::ALBL_VARIANT
