// Shortest paths on a complete graph with symmetric, non-negative edges and a zero diagonal.
#pragma once

#include <functional>

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

// All pairs. `poll` is called between rounds, and may throw to stop the work.
Matrix<double> path_lengths(const MatrixIn<double>& edges, int threads,
                            const std::function<void()>& poll);

// From a point outside the graph, given its `edges` to each node, to every node.
Vector<double> paths_from(const VectorIn<double>& edges, const MatrixIn<double>& lengths);

// The same for each line of `edges`. Several points share one pass over the lengths.
Matrix<double> paths_from_each(const MatrixIn<double>& edges, const MatrixIn<double>& lengths);

}  // namespace albl::ALBL_VARIANT
