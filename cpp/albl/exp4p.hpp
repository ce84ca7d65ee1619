// EXP4.P's sampling loop (Hsu and Lin 2015, Algorithm 1). RANDOM may draw a row that has its label
// already. That costs no budget, but it is rewarded and moves the weights, so the loop goes on
// until a draw needs a new label. Only RANDOM advises labelled rows, so a draw costs O(experts).
#pragma once

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

struct Exp4p {
  double p_min;
  double confidence;  // sqrt(ln(K / delta) / (K T))
  // A redraw's reward starts at `reward` and grows by `gain` W / n when the model has it right.
  // That is IW-ACC with gain = 1 / T, and a reward that ignores the draws with gain = 0.
  double reward;
  double gain;
};

// A line of `log` per redraw: these fields, then the experts' probabilities.
enum LogField : Index { kExpert, kLabelled, kProbability, kReward, kLogFields };

// Each line of `uniforms` picks an expert, then one of RANDOM's `support` rows, of which the first
// scores.size() are the labelled ones. Updates `log_weights` and returns the number of redraws:
// the next line of `uniforms`, if there is one, draws a new row.
Index redraw(const Exp4p& bandit, const VectorIn<bool>& is_random, const VectorIn<double>& scores,
             Index support, const MatrixIn<double>& uniforms, VectorOut<double> log_weights,
             MatrixOut<double> log);

}  // namespace albl::ALBL_VARIANT
