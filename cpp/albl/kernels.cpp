#include "albl/kernels.hpp"

#include <algorithm>
#include <utility>

#include "albl/distances.hpp"
#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

// A block of centres stays in the second cache while a few panels of rows meet it.
constexpr Index kBlockCentres = 48, kPanels = 2;
constexpr Index kChunksPerThread = 4;

// Sets line i of `out` to the sum over j of matrix(i, j) times line j. Most factors are zero.
template <typename Real>
void combine(const MatrixIn<double>& matrix, const Panel<Real>& lines, Index count,
             Panel<Real>& out) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    Real* const sums = flat(&out[i * kBlockCentres]);
    bool is_first = true;
    for (Index j = 0; j < matrix.cols(); ++j) {
      const auto factor = static_cast<Real>(matrix(i, j));
      const Real* const line = flat(&lines[j * kBlockCentres]);
      if (factor == 0 && !(is_first && j + 1 == matrix.cols())) continue;
      if (std::exchange(is_first, false)) {
        for (Index c = 0; c < count * kLanes<Real>; ++c) sums[c] = factor * line[c];
      } else {
        for (Index c = 0; c < count * kLanes<Real>; ++c) sums[c] += factor * line[c];
      }
    }
  }
}

// One thread's way through the rows. A block holds kBlockCentres lanes for each of its lines.
template <typename Real>
class Walk {
 public:
  Walk(const KernelSet& kernels, const MatrixIn<double>& factors,
       const std::vector<Distance<Real>>& distances)
      : gammas_(kernels.gammas),
        factors_(factors),
        distances_(distances),
        rows_(kPanels * distances.size()),
        apart_(distances.size() * kBlockCentres),
        terms_(gammas_.rows() * kBlockCentres),
        values_(factors.rows() * kBlockCentres) {}

  void prepare(Index panel, Index begin, Index count) {
    for (Index v = 0; v < gammas_.cols(); ++v) distances_[v].prepare(begin, count, rows(panel, v));
  }

  // Returns the largest exponent that the panel's rows have against a centre at the origin.
  Lanes<Real> reach(Index panel) {
    Lanes<Real> largest = Lanes<Real>::Zero();
    for (Index t = 0; t < gammas_.rows(); ++t) {
      Lanes<Real> sum = Lanes<Real>::Zero();
      for (Index v = 0; v < gammas_.cols(); ++v) {
        sum += static_cast<Real>(gammas_(t, v)) * rows(panel, v).norms;
      }
      largest = largest.max(sum);
    }
    return largest;
  }

  // Returns the block of each kernel's values between these centres and the panel's rows.
  const Panel<Real>& values(Index panel, Index first, Index count) {
    for (Index v = 0; v < gammas_.cols(); ++v) {
      distances_[v].compute(rows(panel, v), first, count, &apart_[v * kBlockCentres]);
    }
    combine(gammas_, apart_, count, terms_);
    for (Index t = 0; t < gammas_.rows(); ++t) {
      decay(flat(&terms_[t * kBlockCentres]), count * kLanes<Real>);
    }
    combine(factors_, terms_, count, values_);
    return values_;
  }

 private:
  auto& rows(Index panel, Index v) { return rows_[panel * gammas_.cols() + v]; }

  const MatrixIn<double>&gammas_, &factors_;
  const std::vector<Distance<Real>>& distances_;
  std::vector<typename Distance<Real>::Rows> rows_;
  Panel<Real> apart_, terms_, values_;
};

// Calls tile(walk, begin, sizes) for each few panels of rows, once the walk has prepared them.
template <typename Real, typename Tile>
void each_tile(const KernelSet& kernels, const MatrixIn<double>& factors, const Points& centres,
               const Points& rows, Index outputs, int threads, const Tile& tile) {
  std::vector<Distance<Real>> distances;
  distances.reserve(kernels.spans.rows());
  const double* weights = kernels.weights.data();
  double work = 40.0 * kernels.gammas.rows() + factors.rows() * (4.0 + outputs);  // For each pair.
  for (Index v = 0; v < kernels.spans.rows(); ++v) {
    const Index width = distances.emplace_back(kernels, v, weights, centres, rows).width();
    weights += width;
    work += kernels.spans(v, 2) == kSparse ? 4.0 * rows.values.size() / (rows.size() + 1) : width;
  }
  threads = threads_for(work * rows.size() * (centres.size() + 8) / 4, threads);

  constexpr Index kRows = kPanels * kLanes<Real>;
  const Index tiles = (rows.size() + kRows - 1) / kRows;
  const Index chunk = threads == 1 ? tiles + 1 : tiles / (kChunksPerThread * threads) + 1;
  parallel_for(rows.size(), chunk * kRows, threads, [&](Index begin, Index end) {
    Walk<Real> walk(kernels, factors, distances);
    std::vector<Index> sizes;
    for (; begin < end; begin += kRows) {
      sizes.clear();
      for (Index at = begin; at < std::min(begin + kRows, end); at += kLanes<Real>) {
        sizes.push_back(std::min(kLanes<Real>, end - at));
        walk.prepare(static_cast<Index>(sizes.size()) - 1, at, sizes.back());
      }
      tile(walk, begin, sizes);
    }
  });
}

template <typename Real>
void mix(const KernelSet& kernels, const Points& centres, const Cube<const Real>& coefficients,
         const VectorIn<double>& trust, const Points& rows, MatrixOut<double> out,
         VectorOut<double> errors, int threads) {
  const Matrix<double> factors = trust.matrix().asDiagonal() * kernels.factors;
  const Index outputs = out.rows();
  const auto tile = [&](Walk<Real>& walk, Index begin, const std::vector<Index>& sizes) {
    const auto panels = static_cast<Index>(sizes.size());
    Panel<Real> sums(panels * outputs, Lanes<Real>::Zero());
    for (Index first = 0; first < centres.size(); first += kBlockCentres) {
      const Index count = std::min(kBlockCentres, centres.size() - first);
      for (Index p = 0; p < panels; ++p) {
        const Panel<Real>& values = walk.values(p, first, count);
        for (Index m = 0; m < factors.rows(); ++m) {
          const Lines<Real> lines{coefficients.line(m, first), outputs, 1, coefficients.line_step};
          add_sums(&values[m * kBlockCentres], count, lines, &sums[p * outputs]);
        }
      }
    }
    for (Index p = 0; p < panels; ++p, begin += kLanes<Real>) {
      for (Index c = 0; c < outputs; ++c) {
        for (Index i = 0; i < sizes[p]; ++i) out(c, begin + i) = sums[p * outputs + c][i];
      }
      if (errors.size() > 0) {
        const Lanes<Real> bounds = Real(kRoughError) * (1 + walk.reach(p));
        errors.segment(begin, sizes[p]) = bounds.head(sizes[p]).template cast<double>();
      }
    }
  };
  each_tile<Real>(kernels, factors, centres, rows, outputs, threads, tile);
}

}  // namespace

void kernel_values(const KernelSet& kernels, const Points& centres, const Points& rows,
                   const Cube<double>& out, int threads) {
  const auto tile = [&](Walk<double>& walk, Index begin, const std::vector<Index>& sizes) {
    for (Index first = 0; first < centres.size(); first += kBlockCentres) {
      const Index count = std::min(kBlockCentres, centres.size() - first);
      for (Index p = 0; p < static_cast<Index>(sizes.size()); ++p) {
        const Panel<double>& values = walk.values(p, first, count);
        for (Index j = 0; j < count; ++j) {
          for (Index m = 0; m < out.lines; ++m) {
            double* const line = out.line(first + j, m) + begin + p * kLanes<double>;
            if (sizes[p] == kLanes<double>) {
              Eigen::Map<Lanes<double>>{line} = values[m * kBlockCentres + j];
            } else {
              std::copy_n(values[m * kBlockCentres + j].data(), sizes[p], line);
            }
          }
        }
      }
    }
  };
  each_tile<double>(kernels, kernels.factors, centres, rows, 0, threads, tile);
}

void mixture_values(const KernelSet& kernels, const Points& centres,
                    const Cube<const double>& coefficients, const VectorIn<double>& trust,
                    const Points& rows, MatrixOut<double> out, VectorOut<double> errors,
                    int threads) {
  if (errors.size() == 0) {
    return mix<double>(kernels, centres, coefficients, trust, rows, out, errors, threads);
  }
  const Index size = coefficients.lines, outputs = coefficients.width;
  Matrix<float> singles(coefficients.count * size, outputs);
  for (Index m = 0; m < coefficients.count; ++m) {
    singles.middleRows(m * size, size) = coefficients[m].cast<float>();
  }
  const Cube<const float> rough{singles.data(), coefficients.count, size,
                                outputs,        size * outputs,     outputs};
  mix<float>(kernels, centres, rough, trust, rows, out, errors, threads);
}

}  // namespace albl::ALBL_VARIANT
