#include "albl/kernel_columns.hpp"

#include <type_traits>

#include "albl/lanes.hpp"
#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr Index kChunkRows = 1024, kStripRows = 12;
constexpr Index kCellsInFirstCache = 2048;
constexpr Index kFewCentres = 4;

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

// Many directions lie in the lanes of panels, so that the rows need no packing.
template <typename Stored, typename Real>
Matrix<Real> many_products(const MatrixIn<Stored>& tile, const MatrixIn<Real>& limits,
                           const std::vector<Panel<Real>>& panels, Index count) {
  Matrix<Real> products(count, tile.rows()), strip(kStripRows, tile.cols());
  Panel<Real> sums;
  for (Index begin = 0; begin < tile.rows(); begin += kStripRows) {
    const Index size = std::min(kStripRows, tile.rows() - begin);
    read_rows<Stored, Real>(tile, limits, begin, strip.topRows(size));
    for (Index first = 0; first < count; first += kLanes<Real>) {
      sums.assign(size, Lanes<Real>::Zero());
      const Lines<Real> lines{strip.data(), size, strip.cols(), 1};
      add_sums(panels[first / kLanes<Real>].data(), strip.cols(), lines, sums.data());
      for (Index j = 0; j < std::min(kLanes<Real>, count - first); ++j) {
        for (Index i = 0; i < size; ++i) products(first + j, begin + i) = sums[i][j];
      }
    }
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
  std::vector<Panel<Real>> panels;
  for (Index first = 0; centres > kFewCentres && first < centres; first += kLanes<Real>) {
    pack(directions.middleRows(first, std::min(kLanes<Real>, centres - first)),
         panels.emplace_back());
  }
  const Index chunk = centres > 32 ? 20 * kStripRows : kChunkRows;
  parallel_for(tile.rows(), chunk, threads, [&](Index begin, Index end) {
    const Index size = end - begin;
    const auto rows = tile.middleRows(begin, size);
    const Matrix<Real> products = panels.empty()
                                      ? few_products<Stored, Real>(rows, limits, directions)
                                      : many_products<Stored, Real>(rows, limits, panels, centres);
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
