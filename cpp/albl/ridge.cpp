#include "albl/ridge.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr Index kPanelLines = 128;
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
  Vector<double> errors(lines.count);
  threads = threads_for(size * (lines.lines / 4.0 + 1) * (outputs + 2) * lines.count, threads);
  parallel_for(lines.count, 1, threads, [&](Index m, Index) {
    auto sums = coefficients[m];
    // A panel at a time, and only up to its diagonal.
    for (Index first = 0; first < lines.lines; first += kPanelLines) {
      const Index count = std::min(kPanelLines, lines.lines - first), end = known + first + count;
      const auto panel = lines[m].block(first, 0, count, end);
      auto fresh = innovations[m].middleRows(first, count);
      for (Index i = 0; i < count; ++i) diagonals.row(m).head(end) += panel.row(i).cwiseAbs2();
      if (count >= kFew || outputs == 1) {
        fresh.noalias() = panel * targets.topRows(end);
        sums.topRows(end).noalias() += panel.transpose() * fresh;
        continue;
      }
      for (Index i = 0; i < count; ++i) {
        fresh.row(i).noalias() = panel.row(i) * targets.topRows(end);
        sums.topRows(end).noalias() += panel.row(i).transpose() * fresh.row(i);
      }
    }
    errors[m] = 0;
    for (Index i = 0; i < size; ++i) {
      errors[m] += sums.row(i).squaredNorm() / (diagonals(m, i) * diagonals(m, i));
    }
  });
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
