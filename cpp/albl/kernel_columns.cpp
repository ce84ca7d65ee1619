#include "albl/kernel_columns.hpp"

#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr Index kChunkRows = 1024;

// The lower clamps keep exp away from denormal numbers, which are slow.
void store_exp(const Vector<double>& exponents, double* out) {
  Eigen::Map<Vector<double>>(out, exponents.size()) = exponents.min(0.0).max(-600.0).exp();
}

template <typename Real>
void store_exp(const Vector<Real>& exponents, Cell* out) {
  Eigen::Array<float, Eigen::Dynamic, 1, 0, kChunkRows> values =
      exponents.min(Real(0)).max(Real(-30)).template cast<float>();
  values = values.exp() * kCellScale + 0.5f;
  for (Index i = 0; i < values.size(); ++i) {
    out[i] = static_cast<Cell>(static_cast<std::int32_t>(values[i]));
  }
}

}  // namespace

template <typename Real, typename Out>
void kernel_columns(const MatrixIn<Real>& tile, const MatrixIn<Real>& directions,
                    const VectorIn<double>& offsets, const VectorIn<double>& norms,
                    MatrixOut<Out> out, int threads) {
  const Index centres = directions.rows();
  threads = threads_for(1.0 * tile.rows() * centres * (tile.cols() + 20), threads);
  const Index chunk = centres > 32 ? kChunkRows / 4 : kChunkRows;
  parallel_for(tile.rows(), chunk, threads, [&](Index begin, Index end) {
    const Index size = end - begin;
    const Matrix<Real> products = directions * tile.middleRows(begin, size).transpose();
    const Vector<Real> row_norms = norms.segment(begin, size).template cast<Real>();
    Vector<Real> exponents(size);
    for (Index j = 0; j < centres; ++j) {
      exponents = products.row(j).transpose().array() + static_cast<Real>(offsets[j]) - row_norms;
      store_exp(exponents, &out(j, begin));
    }
  });
}

template void kernel_columns<float, Cell>(const MatrixIn<float>&, const MatrixIn<float>&,
                                          const VectorIn<double>&, const VectorIn<double>&,
                                          MatrixOut<Cell>, int);
template void kernel_columns<double, Cell>(const MatrixIn<double>&, const MatrixIn<double>&,
                                           const VectorIn<double>&, const VectorIn<double>&,
                                           MatrixOut<Cell>, int);
template void kernel_columns<double, double>(const MatrixIn<double>&, const MatrixIn<double>&,
                                             const VectorIn<double>&, const VectorIn<double>&,
                                             MatrixOut<double>, int);

}  // namespace albl::ALBL_VARIANT
