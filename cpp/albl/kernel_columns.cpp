#include "albl/kernel_columns.hpp"

#include <type_traits>

#include "albl/lanes.hpp"
#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr Index kChunkRows = 1024;
constexpr Index kCellsInFirstCache = 2048;
constexpr Index kFewCentres = 4, kDirectionsAtOnce = 6;

// The lower clamp keeps exp away from denormal numbers, which are slow.
template <typename Real>
void store_exp(const Vector<Real>& exponents, Cell* out) {
  Eigen::Array<float, Eigen::Dynamic, 1, 0, kChunkRows> values =
      exponents.min(Real(0)).max(Real(-30)).template cast<float>();
  values = values.exp() * kCellScale + 0.5f;
  for (Index i = 0; i < values.size(); ++i) {
    out[i] = static_cast<Cell>(static_cast<std::int32_t>(values[i]));
  }
}

// Fills `out` with rows of the tile from `begin` on, as the product should see them.
template <typename Stored, typename Real>
void read_rows(const MatrixIn<Stored>& tile, const MatrixIn<Real>& limits, Index begin,
               MatrixOut<Real> out) {
  for (Index i = 0; i < out.rows(); ++i) {
    const auto clip = [&](const auto& row) {
      out.row(i) = row.cwiseMax(limits.row(0)).cwiseMin(limits.row(1));
    };
    if constexpr (std::is_same_v<Stored, Real>) {
      if (limits.rows() > 0) {
        clip(tile.row(begin + i));
      } else {
        out.row(i) = tile.row(begin + i);
      }
    } else {
      widen(tile.row(begin + i).data(), tile.cols(), out.row(i).data());
      if (limits.rows() > 0) clip(out.row(i));
    }
  }
}

// For a few directions memory is the limit, so the rows are read in strips that stay in the first
// cache. Like the next, it returns directions x rows.
template <typename Stored, typename Real>
Matrix<Real> few_products(const MatrixIn<Stored>& tile, const MatrixIn<Real>& limits,
                          const MatrixIn<Real>& directions) {
  if constexpr (std::is_same_v<Stored, Real>) {
    if (limits.rows() == 0) return directions * tile.transpose();
  }
  const Index step = std::max<Index>(kCellsInFirstCache / tile.cols(), 8);
  Matrix<Real> products(directions.rows(), tile.rows()), strip(step, tile.cols());
  for (Index begin = 0; begin < tile.rows(); begin += step) {
    const Index size = std::min(step, tile.rows() - begin);
    read_rows<Stored, Real>(tile, limits, begin, strip.topRows(size));
    for (Index j = 0; j < directions.rows(); ++j) {
      products.row(j).segment(begin, size).noalias() =
          directions.row(j) * strip.topRows(size).transpose();
    }
  }
  return products;
}

template <typename Stored, typename Real>
Matrix<Real> many_products(const MatrixIn<Stored>& tile, const MatrixIn<Real>& limits,
                           const MatrixIn<Real>& directions) {
  const Index count = directions.rows();
  Matrix<Real> products(count, tile.rows()), strip(kLanes<Real>, tile.cols());
  Panel<Real> panel, sums;
  for (Index begin = 0; begin < tile.rows(); begin += kLanes<Real>) {
    const Index size = std::min(kLanes<Real>, tile.rows() - begin);
    read_rows<Stored, Real>(tile, limits, begin, strip.topRows(size));
    pack(strip.topRows(size), panel);
    sums.assign(count, Lanes<Real>::Zero());
    // The next rows are fetched meanwhile, a few for each few directions.
    Index fetched = begin + size;
    for (Index first = 0; first < count; first += kDirectionsAtOnce) {
      const Index end = std::min(first + kDirectionsAtOnce, count);
      for (; fetched < std::min(begin + size + size * end / count, tile.rows()); ++fetched) {
        prefetch(tile.row(fetched));
      }
      const Lines<Real> lines{directions.row(first).data(), end - first, directions.outerStride(),
                              1};
      add_sums(panel.data(), tile.cols(), lines, &sums[first]);
    }
    for (Index j = 0; j < count; ++j) products.row(j).segment(begin, size) = sums[j].head(size);
  }
  return products;
}

}  // namespace

template <typename Stored, typename Real>
void kernel_columns(const MatrixIn<Stored>& tile, const MatrixIn<Real>& limits,
                    const MatrixIn<Real>& directions, const VectorIn<double>& offsets,
                    const VectorIn<double>& norms, MatrixOut<Cell> out, int threads) {
  const Index centres = directions.rows();
  threads = threads_for(1.0 * tile.rows() * centres * (tile.cols() + 20), threads);
  const Index chunk = centres > 32 ? kChunkRows / 2 : kChunkRows;
  parallel_for(tile.rows(), chunk, threads, [&](Index begin, Index end) {
    const Index size = end - begin;
    const auto rows = tile.middleRows(begin, size);
    const Matrix<Real> products = centres <= kFewCentres
                                      ? few_products<Stored, Real>(rows, limits, directions)
                                      : many_products<Stored, Real>(rows, limits, directions);
    const Vector<Real> row_norms = norms.segment(begin, size).template cast<Real>();
    Vector<Real> exponents(size);
    for (Index j = 0; j < centres; ++j) {
      exponents = products.row(j).transpose().array() + static_cast<Real>(offsets[j]) - row_norms;
      store_exp(exponents, &out(j, begin));
    }
  });
}

Matrix<double> scaled_rows(const MatrixIn<double>& rows, const MatrixIn<double>& limits,
                           const VectorIn<double>& origin, const VectorIn<double>& factors) {
  Matrix<double> scaled(rows.rows(), rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto clipped = rows.row(i).cwiseMax(limits.row(0)).cwiseMin(limits.row(1));
    scaled.row(i) = (clipped.array() - origin.transpose()) * factors.transpose();
  }
  return scaled;
}

#define ALBL_KERNEL_COLUMNS(Stored, Real)                                                    \
  template void kernel_columns<Stored, Real>(const MatrixIn<Stored>&, const MatrixIn<Real>&, \
                                             const MatrixIn<Real>&, const VectorIn<double>&, \
                                             const VectorIn<double>&, MatrixOut<Cell>, int)
ALBL_KERNEL_COLUMNS(HalfBits, float);
ALBL_KERNEL_COLUMNS(float, float);
ALBL_KERNEL_COLUMNS(double, double);

}  // namespace albl::ALBL_VARIANT
