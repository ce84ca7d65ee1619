#include "albl/squared_distances.hpp"

#include "albl/distances.hpp"
#include "albl/halves.hpp"
#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr Index kRows = kLanes<double>, kChunkRows = 256;
constexpr Index kFewCentres = 4;         // For these, packing the rows would cost most.
constexpr double kLeastExpanded = 1e-3;  // Of the squared lengths. Less would lose too many digits.

template <typename Stored>
void read_row(const Stored* row, Vector<float>& singles, Index width, double* out) {
  if constexpr (std::is_same_v<Stored, HalfBits>) {
    singles.resize(width);
    widen(row, width, singles.data());
    std::copy_n(singles.data(), width, out);
  } else {
    std::copy_n(row, width, out);
  }
}

double squared_length(const Points& points, Index i) {
  return points.values.segment(points.starts[i], points.starts[i + 1] - points.starts[i])
      .square()
      .sum();
}

double from_differences(const Points& a, Index i, const Points& b, Index j) {
  double sum = 0;
  const Index a_end = a.starts[i + 1], b_end = b.starts[j + 1];
  for (Index p = a.starts[i], q = b.starts[j]; p < a_end || q < b_end;) {
    const bool in_a = q == b_end || (p < a_end && a.columns[p] <= b.columns[q]);
    const bool in_b = p == a_end || (q < b_end && b.columns[q] <= a.columns[p]);
    const double apart = (in_a ? a.values[p++] : 0) - (in_b ? b.values[q++] : 0);
    sum += apart * apart;
  }
  return sum;
}

}  // namespace

template <typename Stored>
Matrix<double> squared_distances(const MatrixIn<double>& centres, const MatrixIn<Stored>& rows,
                                 int threads) {
  const Index width = rows.cols(), count = centres.rows();
  const bool are_few = count <= kFewCentres;
  Matrix<double> out(count, rows.rows());
  threads = threads_for(rows.size() * (count + 8.0) / 8, threads);
  parallel_for(rows.rows(), kChunkRows, threads, [&](Index begin, Index end) {
    Matrix<double> strip(are_few ? 1 : kRows, width);
    Vector<float> singles;
    Panel<double> panel, sums;
    for (; begin < end; begin += strip.rows()) {
      const Index size = std::min(strip.rows(), end - begin);
      for (Index i = 0; i < size; ++i) {
        read_row(rows.row(begin + i).data(), singles, width, strip.row(i).data());
      }
      if (are_few) {
        for (Index j = 0; j < count; ++j) {
          out(j, begin) = (centres.row(j) - strip.row(0)).squaredNorm();
        }
        continue;
      }
      pack(strip.topRows(size), panel);
      sums.assign(count, Lanes<double>::Zero());
      const Lines<double> lines{centres.data(), count, centres.outerStride(), 1};
      add_sums<Sum::kSquaredDifferences>(panel.data(), width, lines, sums.data());
      for (Index j = 0; j < count; ++j) std::copy_n(sums[j].data(), size, &out(j, begin));
    }
  });
  return out;
}

template Matrix<double> squared_distances(const MatrixIn<double>&, const MatrixIn<HalfBits>&, int);
template Matrix<double> squared_distances(const MatrixIn<double>&, const MatrixIn<float>&, int);
template Matrix<double> squared_distances(const MatrixIn<double>&, const MatrixIn<double>&, int);

Matrix<double> squared_distances(const Points& centres, const Points& rows, Index width,
                                 int threads) {
  Matrix<std::int64_t> span(1, 3);
  span << 0, width, kSparse;
  const Vector<double> weights = Vector<double>::Ones(width);
  const Matrix<double> none;
  const Distance<double> distance({span, weights, none, none}, 0, weights.data(), centres, rows);
  const Index count = centres.size();
  Vector<double> lengths(count);
  for (Index j = 0; j < count; ++j) lengths[j] = squared_length(centres, j);

  Matrix<double> out(count, rows.size());
  threads = threads_for(rows.values.size() * (count + 8.0) / 4, threads);
  const Index chunk = std::max(kChunkRows, rows.size() / (4 * threads) / kRows * kRows);
  parallel_for(rows.size(), chunk, threads, [&](Index begin, Index end) {
    Distance<double>::Rows panel;
    Panel<double> sums(count);
    for (; begin < end; begin += kRows) {
      const Index size = std::min(kRows, end - begin);
      distance.prepare(begin, size, panel);
      distance.compute(panel, 0, count, sums.data());
      for (Index j = 0; j < count; ++j) {
        // Where the distance is small, the two lengths are much the same.
        const double least = 2 * kLeastExpanded * lengths[j];
        for (Index i = 0; i < size; ++i) {
          out(j, begin + i) =
              sums[j][i] < least ? from_differences(centres, j, rows, begin + i) : sums[j][i];
        }
      }
    }
  });
  return out;
}

}  // namespace albl::ALBL_VARIANT
