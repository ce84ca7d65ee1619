// The doubt expert: a Gaussian process's covariance among some rows, given that others are known,
// and the rows whose labels would remove most of it.
#pragma once

#include <vector>

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// Brings `covariance` up to date. It had heeded the first `heeded` known rows, and the rows at the
// positions `fresh` have been replaced. `factor` is the known rows' F, as in ridge.hpp. `values`
// holds their kernel values with all rows, and `prior` those of the fresh rows; both lack the
// constant.
void condition(const MatrixIn<double>& factor, const MatrixIn<double>& values, double constant,
               Index heeded, const VectorIn<std::int64_t>& fresh, const MatrixIn<double>& prior,
               MatrixOut<double> covariance, int threads);

struct Choices {
  MatrixIn<double> covariance;
  double noise;
  VectorIn<double> doubt;
  VectorIn<bool> available;
  VectorIn<bool> distinct;        // These come first.
  MatrixIn<bool> alike;           // A row that is alike a chosen one is no longer distinct.
  VectorIn<std::uint64_t> order;  // The lowest wins a tie.
  // To even out a batch over some groups: each row's shares in them, groups x rows; what the
  // groups have so far; and how strongly a row of a common group is held back.
  MatrixIn<double> shares;
  VectorIn<double> counts;
  double evenness;
};

// Returns up to `count` rows, each conditioned on the ones before it. A row x scores
// doubt[x] sum_z doubt[z] cov(x, z)^2 / (cov(x, x) + noise), where z is not yet chosen.
std::vector<Index> doubt_batch(const Choices& choices, Index count, int threads);

}  // namespace albl::ALBL_VARIANT
