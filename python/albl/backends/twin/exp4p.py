"""EXP4.P's sampling loop. Each draw depends on the last, so only the experts are vectorised."""

import numpy as np

from albl.backends.formulas import exp4p_probabilities, pick
from albl.backends.interface import LOG_FIELDS, Bandit, Doubles, Mask


def redraw(
    bandit: Bandit,
    is_random: Mask,
    scores: Doubles,
    support: int,
    uniforms: Doubles,
    log_weights: Doubles,
    log: Doubles,
) -> int:
    random, reward = is_random.astype(np.float64), bandit.reward
    for draw, (for_expert, for_row) in enumerate(uniforms):
        p = exp4p_probabilities(log_weights, bandit.p_min)
        expert, place = pick(p, for_expert), int(for_row * support)
        if not is_random[expert] or place >= len(scores):
            return draw
        p_random = float(p @ random)
        reward += scores[place] * bandit.gain / p_random
        log_weights += bandit.p_min / 2 * (random * (reward / p_random) + bandit.confidence / p)
        log[draw, :LOG_FIELDS] = expert, place, p_random / support, reward
        log[draw, LOG_FIELDS:] = p
    return len(uniforms)
