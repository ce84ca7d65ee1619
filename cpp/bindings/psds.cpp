#include "albl/logistic.hpp"
#include "albl/pairs.hpp"
#include "albl/paths.hpp"
#include "bindings/bindings.hpp"

namespace albl::ALBL_VARIANT {
namespace {

void stop_on_ctrl_c() {
  py::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

void require_square(const MatrixIn<double>& matrix) {
  require(matrix.rows() == matrix.cols(), "the matrix must be square");
}

}  // namespace

void bind_psds(py::module_& module) {
  module.def(
      "path_lengths",
      [](MatrixIn<double> edges, int threads) {
        require_square(edges);
        return path_lengths(edges, threads, stop_on_ctrl_c);
      },
      "edges"_a, "threads"_a, WithoutGil());

  module.def(
      "paths_from",
      [](VectorIn<double> edges, MatrixIn<double> lengths) {
        require_square(lengths);
        require(edges.size() == lengths.rows(), "each node needs an edge");
        return paths_from(edges, lengths);
      },
      "edges"_a, "lengths"_a, WithoutGil());

  module.def(
      "paths_from",
      [](MatrixIn<double> edges, MatrixIn<double> lengths) {
        require_square(lengths);
        require(edges.cols() == lengths.rows(), "each node needs an edge");
        return paths_from_each(edges, lengths);
      },
      "edges"_a, "lengths"_a, WithoutGil());

  module.def(
      "neighbours",
      [](MatrixIn<double> distances, Index count, int threads) {
        require_square(distances);
        require(0 <= count && count < distances.rows(), "count is out of range");
        require(!distances.hasNaN(), "a distance is NaN");
        return neighbours(distances, count, threads);
      },
      "distances"_a, "count"_a, "threads"_a, WithoutGil());

  module.def(
      "logistic_gaps",
      [](MatrixIn<double> examples, VectorIn<std::int64_t> codes, MatrixIn<double> points) {
        require(codes.size() == examples.rows(), "each example needs a class");
        require(examples.cols() == points.cols(), "examples and points differ in width");
        require(all_below(codes, codes.size()) && !all_below(codes, 1),
                "there must be two or more classes, and no more than examples");
        return logistic_gaps(examples, codes, points);
      },
      "examples"_a, "codes"_a, "points"_a, WithoutGil());

  module.def(
      "best_pair",
      [](MatrixIn<double> distances, VectorIn<std::int64_t> points, VectorIn<double> a,
         VectorIn<double> b, double tolerance) {
        require_square(distances);
        require(points.size() >= 2, "a pair needs two points");
        require(all_below(points, distances.rows()), "a point is out of range");
        require(a.size() == points.size() && b.size() == points.size(),
                "each point needs an a and a b");
        return best_pair(distances, points, a, b, tolerance);
      },
      "distances"_a, "points"_a, "a"_a, "b"_a, "tolerance"_a, WithoutGil());
}

}  // namespace albl::ALBL_VARIANT
