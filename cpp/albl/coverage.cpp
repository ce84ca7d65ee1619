#include "albl/coverage.hpp"

#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {

Vector<double> coverage_gains(const MatrixIn<double>& nearness, const VectorIn<double>& covered,
                              const VectorIn<double>& weights, int threads) {
  Vector<double> gains(nearness.rows());
  threads = threads_for(static_cast<double>(nearness.size()), threads);
  parallel_for(nearness.rows(), 64, threads, [&](Index x, Index end) {
    for (; x < end; ++x) {
      gains[x] = ((nearness.row(x).transpose().array() - covered).max(0.0) * weights).sum();
    }
  });
  return gains;
}

}  // namespace albl::ALBL_VARIANT
