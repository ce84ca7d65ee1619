#include "albl/ridge.hpp"

#include "bindings/bindings.hpp"

namespace albl::ALBL_VARIANT {

void bind_ridge(py::module_& module) {
  module.def(
      "leave_one_out",
      [](Slice<const Matrix<double>> factor, double constant, MatrixIn<double> targets,
         MatrixOut<double> weights, MatrixOut<double> residuals) {
        const Index size = factor.rows(), count = targets.cols();
        require(factor.cols() == size && targets.rows() == size,
                "the factor must be square, with a line for each row of the targets");
        require(weights.rows() == size && weights.cols() == count && residuals.rows() == size &&
                    residuals.cols() == count,
                "weights and residuals must have the shape of the targets");
        leave_one_out(lines_of(factor), constant, targets, weights, residuals);
      },
      "factor"_a, "constant"_a, "targets"_a, "weights"_a, "residuals"_a, WithoutGil());

  module.def(
      "variance_removed",
      [](MatrixIn<double> covariance, VectorIn<double> weights, double noise) {
        require(covariance.cols() == covariance.rows() && weights.size() == covariance.rows(),
                "the covariance must be square, with a weight for each row");
        return variance_removed(covariance, weights, noise);
      },
      "covariance"_a, "weights"_a, "noise"_a, WithoutGil());
}

}  // namespace albl::ALBL_VARIANT
