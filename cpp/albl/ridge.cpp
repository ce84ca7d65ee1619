#include "albl/ridge.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "albl/lanes.hpp"
#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr Index kPanelLines = 128, kLinesInLanes = 24;
constexpr Index kFew = 4;  // Below this many lines, packing for a matrix product costs too much.
constexpr Index kChunkRows = 256;

// Fills line j of the factor from the lines before it, which it reads once.
void extend_by_one(const Eigen::RowVectorXd& values, double ridge, MatrixOut<double> factor) {
  const Index j = values.size() - 1;
  auto line = factor.row(j);
  line.setZero();
  double explained = 0;
  for (Index i = 0; i < j; ++i) {
    const auto known = factor.row(i).head(i + 1);
    const double projection = known.dot(values.head(i + 1));
    line.head(i + 1) -= projection * known;
    explained += projection * projection;
  }
  line[j] = 1;
  line /= std::sqrt(std::max(values[j] - explained, 0.0) + ridge);
}

// The same for several lines: what the known centres leave of their kernel matrix is factored.
void extend_by_many(const Matrix<double>& values, double ridge, MatrixOut<double> factor) {
  const Index count = values.rows(), known = values.cols() - count;
  Matrix<double> left = values.rightCols(count), solved(count, known);
  if (known > 0) {
    const auto before = factor.topLeftCorner(known, known).triangularView<Eigen::Lower>();
    const Matrix<double> projections = values.leftCols(known) * before.transpose();
    left.noalias() -= projections * projections.transpose();
    solved.noalias() = projections * before;
  }
  factor.middleRows(known, count).setZero();
  auto corner = factor.block(known, known, count, count);
  for (Index j = 0; j < count; ++j) extend_by_one(left.row(j).head(j + 1), ridge, corner);
  factor.block(known, 0, count, known).noalias() -= corner * solved;
}

// Sets fresh = lines x targets, and adds lines' x fresh to the sums. Each line ends on the
// diagonal.
void solve_by_products(const MatrixIn<double>& lines, const MatrixIn<double>& targets,
                       MatrixOut<double> fresh, MatrixOut<double> sums) {
  const Index step = targets.cols() < kFew ? kPanelLines : 1;
  for (Index first = 0; first < lines.rows(); first += step) {
    const Index count = std::min(step, lines.rows() - first);
    const Index end = lines.cols() - lines.rows() + first + count;
    const auto panel = lines.block(first, 0, count, end);
    if (count == 1 && targets.cols() > 1) {
      fresh.row(first).noalias() = panel.row(0) * targets.topRows(end);
      sums.topRows(end).noalias() += panel.row(0).transpose() * fresh.row(first);
    } else {
      fresh.middleRows(first, count).noalias() = panel * targets.topRows(end);
      sums.topRows(end).noalias() += panel.transpose() * fresh.middleRows(first, count);
    }
  }
}

// The same with the outputs side by side in lanes, which needs no copy of the lines.
void solve_in_lanes(const MatrixIn<double>& lines, const MatrixIn<double>& targets,
                    MatrixOut<double> fresh, MatrixOut<double> sums) {
  const Index size = lines.cols(), known = size - lines.rows(), width = targets.cols();
  const Index stride = lines.outerStride();
  Panel<double> given(size, Lanes<double>::Zero()), solved = given, added = given;
  for (Index i = 0; i < size; ++i) std::copy_n(targets.row(i).data(), width, given[i].data());
  for (Index first = 0; first < lines.rows(); first += kLinesInLanes) {
    const Index count = std::min(kLinesInLanes, lines.rows() - first), end = known + first + count;
    const double* const data = lines.row(first).data();
    add_sums(given.data(), end, Lines<double>{data, count, stride, 1}, &solved[first]);
    add_sums(&solved[first], count, Lines<double>{data, end, 1, stride}, added.data());
  }
  for (Index i = 0; i < lines.rows(); ++i) fresh.row(i) = solved[i].head(width).transpose();
  for (Index i = 0; i < size; ++i) sums.row(i).array() += added[i].head(width).transpose();
}

}  // namespace

void extend_factors(const Cube<const double>& values, double constant,
                    const VectorIn<double>& ridges, const Cube<double>& factors, int threads) {
  const Index size = factors.lines, known = size - values.count;
  threads = threads_for(1.0 * size * size * (values.count / 4.0 + 1) * factors.count, threads);
  parallel_for(factors.count, 1, threads, [&](Index m, Index) {
    const auto own = values.swapped()[m];
    for (Index first = known, count; first < size; first += count) {
      count = size - first < 2 * kFew ? 1 : std::min(kPanelLines / 2, size - first);
      const auto lines = own.block(first - known, 0, count, first + count).array() + constant;
      if (count == 1) {
        extend_by_one(lines.row(0), ridges[m], factors[m]);
      } else {
        extend_by_many(lines, ridges[m], factors[m]);
      }
    }
  });
}

Vector<double> solve_ridges(const Cube<const double>& lines, const MatrixIn<double>& targets,
                            const Cube<double>& innovations, const Cube<double>& coefficients,
                            MatrixOut<double> diagonals, int threads) {
  const Index size = lines.width, known = size - lines.lines, outputs = targets.cols();
  const bool is_in_lanes = std::min(lines.lines, outputs) >= kFew;
  const Index step = is_in_lanes ? kLanes<double> : std::max<Index>(outputs, 1);
  const Index parts = (outputs + step - 1) / step + 1;  // The last is the diagonal.
  Matrix<double> squares = Matrix<double>::Zero(lines.count * parts, size);
  threads = threads_for(size * (lines.lines / 4.0 + 1) * (outputs + 2) * lines.count, threads);
  parallel_for(lines.count * parts, 1, threads, [&](Index task, Index) {
    const Index m = task / parts, begin = task % parts * step;
    const Index width = std::min(step, outputs - begin);
    if (width <= 0) {
      for (Index i = 0, end = known + 1; i < lines.lines; ++i, ++end) {
        diagonals.row(m).head(end) += lines[m].row(i).head(end).cwiseAbs2();
      }
      return;
    }
    auto fresh = innovations[m], sums = coefficients[m];
    (is_in_lanes ? solve_in_lanes : solve_by_products)(lines[m], targets.middleCols(begin, width),
                                                       fresh.middleCols(begin, width),
                                                       sums.middleCols(begin, width));
    for (Index i = 0; i < size; ++i) {
      squares(task, i) = sums.row(i).segment(begin, width).squaredNorm();
    }
  });
  Vector<double> errors = Vector<double>::Zero(lines.count);
  for (Index task = 0; task < squares.rows(); ++task) {
    const auto diagonal = diagonals.row(task / parts).array();
    errors[task / parts] += (squares.row(task).array() / diagonal.square()).sum();
  }
  return errors;
}

void update_totals(const Cube<const double>& values, const Cube<const double>& weights,
                   const Cube<const double>& innovations, const VectorIn<double>& trust,
                   const Cube<double>& totals, MatrixOut<double> out, int threads) {
  const Index sums = weights.width;
  const double work = values.count * (sums / 4.0 + 2) + 4.0 * totals.lines;
  threads = threads_for(work * values.lines * values.width, threads);
  const Index chunk = sums < kFew ? 2 * kChunkRows : kChunkRows / 2;
  parallel_for(values.width, chunk, threads, [&](Index begin, Index end) {
    const Index size = end - begin;
    Matrix<double> summed(sums, size);
    auto mean = out.middleCols(begin, size);
    mean.setZero();
    for (Index m = 0; m < totals.count; ++m) {
      const auto block = values.swapped()[m].middleCols(begin, size);
      auto own = totals[m].middleCols(begin, size);
      if (sums >= kFew) {
        summed.noalias() = weights[m].transpose() * block;
      } else {
        for (Index s = 0; s < sums; ++s) {
          summed.row(s).noalias() = weights[m].col(s).transpose() * block;
        }
      }
      if (innovations.count == 0) {
        own = summed;
      } else if (sums > 1) {
        own.noalias() += innovations[m].transpose() * summed;
      }
      for (Index c = 0; c < totals.lines; ++c) {
        if (innovations.count > 0 && sums == 1) own.row(c) += innovations[m](0, c) * summed.row(0);
        mean.row(c) += trust[m] * own.row(c);
      }
    }
  });
}

void leaders(const MatrixIn<double>& values, VectorOut<std::int64_t> lines,
             VectorOut<double> leads) {
  using Strip = Eigen::Array<double, 1, Eigen::Dynamic, Eigen::RowMajor, 1, kChunkRows>;
  for (Index begin = 0; begin < values.cols(); begin += kChunkRows) {
    const Index size = std::min(kChunkRows, values.cols() - begin);
    Strip first = values.row(0).segment(begin, size), at = Strip::Zero(size);
    Strip second = Strip::Constant(size, -std::numeric_limits<double>::infinity());
    for (Index c = 1; c < values.rows(); ++c) {
      const double* const line = values.row(c).data() + begin;
      const auto code = static_cast<double>(c);
      for (Index i = 0; i < size; ++i) at[i] = std::max(at[i], line[i] > first[i] ? code : 0.0);
      const Eigen::Map<const Eigen::Array<double, 1, Eigen::Dynamic>> next(line, size);
      second = second.max(first.min(next));
      first = first.max(next);
    }
    lines.segment(begin, size) = at.transpose().cast<std::int64_t>();
    leads.segment(begin, size) = (first - second).transpose();
  }
}

}  // namespace albl::ALBL_VARIANT
