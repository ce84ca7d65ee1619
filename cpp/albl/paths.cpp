// Floyd-Warshall, a panel of pivots at a time. Once the pivots' own lines are closed, the rest of
// a round is a min-plus product of that panel with itself, which runs from registers. Symmetry
// halves it: only the upper triangle is kept up to date.
#include "albl/paths.hpp"

#include <algorithm>
#include <limits>

#include "albl/lanes.hpp"
#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr Index kPivots = 64;
constexpr Index kWidth = 8;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
using Line = Eigen::Array<double, 1, kWidth>;

Matrix<double> closed_panel(const Matrix<double>& upper, Index first, Index pivots) {
  Matrix<double> panel = upper.middleRows(first, pivots);
  panel.leftCols(first) = upper.block(0, first, first, pivots).transpose();
  for (Index i = 0; i < pivots; ++i) {
    for (Index j = 0; j < i; ++j) panel(i, first + j) = panel(j, first + i);
  }
  for (Index k = 0; k < pivots; ++k) {
    for (Index i = 0; i < pivots; ++i) {
      const double to_pivot = panel(i, first + k);
      panel.row(i) = panel.row(i).array().min(panel.row(k).array() + to_pivot);
    }
  }
  return panel;
}

// Relaxes 4 x kWidth lengths. `from` and `to` point into strips of the packed panel.
void relax(const double* from, const double* to, Index pivots, double* out, Index stride) {
  Eigen::Map<Line> out0(out), out1(out + stride), out2(out + 2 * stride), out3(out + 3 * stride);
  Line best0 = out0, best1 = out1, best2 = out2, best3 = out3;
  for (Index k = 0; k < pivots; ++k, from += kWidth, to += kWidth) {
    const Line onward = Eigen::Map<const Line>(to);
    best0 = (onward + from[0]).min(best0);
    best1 = (onward + from[1]).min(best1);
    best2 = (onward + from[2]).min(best2);
    best3 = (onward + from[3]).min(best3);
  }
  out0 = best0;
  out1 = best1;
  out2 = best2;
  out3 = best3;
}

}  // namespace

Matrix<double> path_lengths(const MatrixIn<double>& edges, int threads,
                            const std::function<void()>& poll) {
  const Index nodes = edges.rows();
  const Index strips = (nodes + kWidth - 1) / kWidth, padded = strips * kWidth;
  Matrix<double> upper = Matrix<double>::Constant(padded, padded, kInfinity);
  upper.topLeftCorner(nodes, nodes) = edges;
  threads = threads_for(1.0 * nodes * nodes * kPivots / 4, threads);

  for (Index first = 0; first < nodes; first += kPivots) {
    poll();
    const Index pivots = std::min(kPivots, nodes - first);
    const Matrix<double> panel = closed_panel(upper, first, pivots);
    Matrix<double> packed(strips * pivots, kWidth);
    for (Index s = 0; s < strips; ++s) {
      packed.middleRows(s * pivots, pivots) = panel.middleCols(s * kWidth, kWidth);
    }
    parallel_for(strips, 1, threads, [&](Index s, Index) {
      for (Index t = s; t < strips; ++t) {
        for (Index i = 0; i < kWidth; i += 4) {
          relax(&packed(s * pivots, i), &packed(t * pivots, 0), pivots,
                &upper(s * kWidth + i, t * kWidth), padded);
        }
      }
    });
  }
  return upper.topLeftCorner(nodes, nodes).selfadjointView<Eigen::Upper>();
}

Vector<double> paths_from(const VectorIn<double>& edges, const MatrixIn<double>& lengths) {
  Vector<double> best = edges;
  for (Index i = 0; i < edges.size(); ++i) {
    // If a shorter way to node i is known, its edge starts no shortest path.
    if (edges[i] <= best[i]) best = best.min(lengths.row(i).transpose().array() + edges[i]);
  }
  return best;
}

Matrix<double> paths_from_each(const MatrixIn<double>& edges, const MatrixIn<double>& lengths) {
  const Index nodes = lengths.rows();
  Matrix<double> paths(edges.rows(), nodes);
  Panel<double> panel, best;
  for (Index first = 0; first < edges.rows(); first += kLanes<double>) {
    const Index count = std::min(kLanes<double>, edges.rows() - first);
    if (count == 1) {
      paths.row(first) = paths_from(edges.row(first).transpose().array(), lengths).transpose();
      break;
    }
    pack(edges.middleRows(first, count), panel);
    best = panel;
    const Lines<double> lines{lengths.data(), nodes, lengths.outerStride(), 1};
    add_sums<Sum::kShortest>(panel.data(), nodes, lines, best.data());
    for (Index j = 0; j < nodes; ++j) paths.col(j).segment(first, count) = best[j].head(count);
  }
  return paths;
}

}  // namespace albl::ALBL_VARIANT
