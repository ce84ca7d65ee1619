#include "albl/exp4p.hpp"

#include "bindings/bindings.hpp"

namespace albl::ALBL_VARIANT {

void bind_exp4p(py::module_& module) {
  module.def(
      "redraw",
      [](std::tuple<double, double, double, double> bandit, VectorIn<bool> is_random,
         VectorIn<double> scores, Index support, MatrixIn<double> uniforms,
         VectorOut<double> log_weights, MatrixOut<double> log) {
        const Index experts = log_weights.size();
        require(experts > 0 && is_random.size() == experts,
                "each expert needs a weight and a flag");
        require(uniforms.cols() == 2, "a draw needs two uniform numbers");
        require(log.rows() == uniforms.rows() && log.cols() == kLogFields + experts,
                "log must be draws x (4 + experts)");
        const auto [p_min, confidence, reward, gain] = bandit;
        return redraw({p_min, confidence, reward, gain}, is_random, scores, support, uniforms,
                      log_weights, log);
      },
      "bandit"_a, "is_random"_a, "scores"_a, "support"_a, "uniforms"_a, "log_weights"_a, "log"_a,
      WithoutGil());
}

}  // namespace albl::ALBL_VARIANT
