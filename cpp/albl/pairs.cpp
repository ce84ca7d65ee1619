#include "albl/pairs.hpp"

#include <algorithm>
#include <vector>

#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {

Matrix<std::int64_t> neighbours(const MatrixIn<double>& distances, Index count, int threads) {
  const Index points = distances.rows();
  Matrix<std::int64_t> nearest(points, count);
  parallel_for(points, 64, threads_for(4.0 * points * points, threads), [&](Index i, Index end) {
    std::vector<std::pair<double, Index>> others;
    for (; i < end; ++i) {
      others.clear();
      for (Index j = 0; j < points; ++j) {
        if (j != i) others.emplace_back(distances(i, j), j);
      }
      std::partial_sort(others.begin(), others.begin() + count, others.end());
      for (Index k = 0; k < count; ++k) nearest(i, k) = others[k].second;
    }
  });
  return nearest;
}

std::pair<Index, Index> best_pair(const MatrixIn<double>& distances,
                                  const VectorIn<std::int64_t>& points, const VectorIn<double>& a,
                                  const VectorIn<double>& b, double tolerance) {
  const Index count = points.size();
  const auto score = [&](Index i, Index j) {
    return distances(points[i], points[j]) * (a[i] + a[j]) * (b[i] + b[j]);
  };
  Vector<double> best_from(count - 1), scores(count);
  for (Index i = 0; i < count - 1; ++i) {
    const Index rest = count - i - 1;
    const double* const line = distances.row(points[i]).data();
    for (Index j = i + 1; j < count; ++j) scores[j] = line[points[j]];
    best_from[i] = (scores.tail(rest) * (a[i] + a.tail(rest)) * (b[i] + b.tail(rest))).maxCoeff();
  }
  const double enough = best_from.maxCoeff() * (1 - tolerance);
  Index i = 0;
  while (i < count - 2 && best_from[i] < enough) ++i;
  Index j = i + 1;
  while (j < count - 1 && score(i, j) < enough) ++j;
  return {i, j};
}

}  // namespace albl::ALBL_VARIANT
