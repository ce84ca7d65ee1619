#include "albl/exp4p.hpp"

#include <cmath>

namespace albl::ALBL_VARIANT {

Index redraw(const Exp4p& bandit, const VectorIn<bool>& is_random, const VectorIn<double>& scores,
             Index support, const MatrixIn<double>& uniforms, VectorOut<double> log_weights,
             MatrixOut<double> log) {
  const Index experts = log_weights.size();
  const Vector<double> random = is_random.cast<double>();
  Vector<double> p(experts);
  double reward = bandit.reward;

  for (Index t = 0; t < uniforms.rows(); ++t) {
    p = (log_weights - log_weights.maxCoeff()).exp();
    p = (1 - experts * bandit.p_min) * p / p.sum() + bandit.p_min;

    Index expert = 0;
    for (double sum = p[0]; expert < experts - 1 && sum <= uniforms(t, 0);) sum += p[++expert];
    const double place = std::floor(uniforms(t, 1) * support);
    if (!is_random[expert] || !(0 <= place && place < scores.size())) return t;

    const double p_random = (p * random).sum();  // n q, for the row drawn
    reward += scores[static_cast<Index>(place)] * bandit.gain / p_random;
    log_weights += bandit.p_min / 2 * (random * (reward / p_random) + bandit.confidence / p);

    log(t, kExpert) = static_cast<double>(expert);
    log(t, kLabelled) = place;
    log(t, kProbability) = p_random / support;
    log(t, kReward) = reward;
    log.row(t).tail(experts) = p.matrix().transpose();
  }
  return uniforms.rows();
}

}  // namespace albl::ALBL_VARIANT
