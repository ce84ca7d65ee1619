// One distance between some centres and a panel of rows. Squares are expanded, so that most of the
// work is a product. With Real = float that product is a rough one.
#pragma once

#include <type_traits>

#include "albl/kernels.hpp"
#include "albl/rough.hpp"

namespace albl::ALBL_VARIANT {

template <typename Real>
class Distance {
  static constexpr bool kIsRough = std::is_same_v<Real, float>;
  static constexpr Index kFewCentres = 2;          // For these, packing the rows would cost most.
  static constexpr double kLargestExpanded = 1e3;  // A larger norm would lose more than 1e-12.

 public:
  // What one thread has prepared of a panel's rows.
  struct Rows {
    Index begin = 0, count = 0;
    Lanes<Real> norms;
    Panel<Real> panel;
    RoughPanel rough;
    std::vector<std::int32_t> places;  // Of each sparse column in the panel, whose first is zero.
    std::vector<std::int32_t> filled;  // The columns that have one.
  };

  Distance(const KernelSet& kernels, Index v, const double* weights, const Points& centres,
           const Points& rows)
      : first_(kernels.spans(v, 0)),
        width_(kernels.spans(v, 1) - first_),
        metric_(kernels.spans(v, 2)),
        weights_(weights, width_),
        centres_(centres),
        rows_(rows),
        is_direct_(!kIsRough && centres.size() <= kFewCentres),
        norms_(centres.size()) {
    if (metric_ == kSparse) {
      if (is_direct_) scaled_.setZero(centres.size(), width_);
      for (Index j = 0; j < centres.size(); ++j) {
        norms_[j] = each_cell(centres, j, [&](Index k, double weighted) {
          if (is_direct_) scaled_(j, k) += static_cast<Real>(weighted);
        });
      }
    } else if (metric_ == kAbsolute) {
      scaled_ = (dense(centres).array().rowwise() * weights_.transpose()).template cast<Real>();
    } else if constexpr (kIsRough) {
      roots_ = weights_.sqrt();
      rough_ = RoughRows(dense(centres), roots_);
      norms_ = rough_.norms;
    } else {
      for (Index j = 0; j < centres.size(); ++j) {
        norms_[j] = (row(centres, j).square() * weights_).sum();
      }
    }
  }

  Index width() const { return width_; }

  void prepare(Index begin, Index count, Rows& rows) const {
    rows.begin = begin, rows.count = count;
    rows.norms.setZero();
    if (is_direct_) return;
    if (metric_ == kSparse) return prepare_sparse(rows);
    const auto values = dense(rows_).middleRows(begin, count);
    if constexpr (kIsRough) {
      if (metric_ == kSquared) {
        rows.rough.pack(values, roots_);
        rows.norms = rows.rough.norms;
        return;
      }
    }
    pack(values, rows.panel);
    for (Index k = 0; k < width_; ++k) {
      const Lanes<Real> weighted = rows.panel[k] * static_cast<Real>(weights_[k]);
      if (metric_ == kSquared) rows.norms += weighted * rows.panel[k];
      rows.panel[k] = weighted;
    }
  }

  // Sets out[j] to the rows' distances from centre first + j.
  void compute(const Rows& rows, Index first, Index count, Lanes<Real>* out) const {
    std::fill_n(flat(out), count * kLanes<Real>, Real(0));
    if (is_direct_) return compute_directly(rows, first, count, out);
    if (metric_ == kAbsolute) {
      const Lines<Real> lines{scaled_.row(first).data(), count, width_, 1};
      return add_sums<Sum::kAbsoluteDifferences>(rows.panel.data(), width_, lines, out);
    }
    if (metric_ == kSparse) {
      add_sparse(rows, first, count, out);
    } else if constexpr (kIsRough) {
      rows.rough.products(rough_, first, count, out);
    } else {
      const Real* const data = centres_.dense.row(first).data() + first_;
      const Lines<Real> lines{data, count, centres_.dense.outerStride(), 1};
      add_sums(rows.panel.data(), width_, lines, out);
    }
    for (Index j = 0; j < count; ++j) {
      out[j] = (rows.norms + norms_[first + j] - Real(2) * out[j]).max(Real(0));
      if (!kIsRough && metric_ == kSquared && norms_[first + j] > kLargestExpanded) {
        compute_directly(rows, first + j, 1, out + j);
      }
    }
  }

 private:
  auto dense(const Points& points) const { return points.dense.middleCols(first_, width_); }

  auto row(const Points& points, Index i) const {
    return Eigen::Map<const Vector<double>>(points.dense.row(i).data() + first_, width_);
  }

  // Calls visit(column, weight times value) for a sparse row's cells, and returns the row's norm.
  template <typename Visit>
  Real each_cell(const Points& points, Index i, const Visit& visit) const {
    double norm = 0;
    for (Index at = points.starts[i]; at < points.starts[i + 1]; ++at) {
      if (const Index k = points.columns[at] - first_; 0 <= k && k < width_) {
        const double weighted = weights_[k] * points.values[at];
        norm += weighted * points.values[at];
        visit(k, weighted);
      }
    }
    return static_cast<Real>(norm);
  }

  void prepare_sparse(Rows& rows) const {
    rows.places.resize(width_ + 1);  // The last stands for the columns outside the span.
    for (const std::int32_t k : rows.filled) rows.places[k] = 0;
    rows.filled.clear();
    rows.panel.assign(1, Lanes<Real>::Zero());
    for (Index i = 0; i < rows.count; ++i) {
      rows.norms[i] = each_cell(rows_, rows.begin + i, [&](Index k, double weighted) {
        if (!rows.places[k]) {
          rows.places[k] = static_cast<std::int32_t>(rows.panel.size());
          rows.filled.push_back(static_cast<std::int32_t>(k));
          rows.panel.push_back(Lanes<Real>::Zero());
        }
        rows.panel[rows.places[k]][i] += static_cast<Real>(weighted);
      });
    }
  }

  void add_sparse(const Rows& rows, Index first, Index count, Lanes<Real>* out) const {
    using R = Register<Real>;
    for (Index j = 0; j < count; ++j) {
      R low = R::all(0), high = low;
      for (Index at = centres_.starts[first + j]; at < centres_.starts[first + j + 1]; ++at) {
        const auto k = std::min<std::size_t>(centres_.columns[at] - first_, width_);
        const Real* const lanes = rows.panel[rows.places[k]].data();
        const R value = R::all(static_cast<Real>(centres_.values[at]));
        low.add_product(R::load(lanes), value);
        high.add_product(R::load(lanes + R::kSize), value);
      }
      low.store(out[j].data()), high.store(out[j].data() + R::kSize);
    }
  }

  template <bool kIsSquared>
  EIGEN_ALWAYS_INLINE double between(const double* a, const double* b) const {
    using namespace Eigen::internal;
    using R = Register<double>;
    const double* const weights = weights_.data();
    const auto add = [&](R& sum, Index k) {
      const auto apart = psub(R::load(a + k).packet, R::load(b + k).packet);
      sum.add_product({kIsSquared ? pmul(apart, apart) : pabs(apart)}, R::load(weights + k));
    };
    R low = R::all(0), high = low;
    Index k = 0;
    for (; k + kLanes<double> <= width_; k += kLanes<double>) add(low, k), add(high, k + R::kSize);
    double sum = predux(padd(low.packet, high.packet));
    for (; k < width_; ++k) {
      const double apart = std::abs(a[k] - b[k]);
      sum += weights[k] * (kIsSquared ? apart * apart : apart);
    }
    return sum;
  }

  void compute_directly(const Rows& rows, Index first, Index count, Lanes<Real>* out) const {
    for (Index j = first; j < first + count; ++j, ++out) {
      for (Index i = 0; i < rows.count; ++i) {
        double distance = 0;
        if (metric_ == kSparse) {
          double product = 0, norm = 0;
          const Index row = rows.begin + i;
          for (Index at = rows_.starts[row]; at < rows_.starts[row + 1]; ++at) {
            if (const Index k = rows_.columns[at] - first_; 0 <= k && k < width_) {
              product += scaled_(j, k) * rows_.values[at];
              norm += weights_[k] * rows_.values[at] * rows_.values[at];
            }
          }
          distance = std::max(norm + norms_[j] - 2 * product, 0.0);
        } else {
          const double *const a = row(rows_, rows.begin + i).data(), *b = row(centres_, j).data();
          distance = metric_ == kSquared ? between<true>(a, b) : between<false>(a, b);
        }
        (*out)[i] = static_cast<Real>(distance);
      }
    }
  }

  const Index first_, width_, metric_;
  const Eigen::Map<const Vector<double>> weights_;
  const Points &centres_, &rows_;
  const bool is_direct_;
  Vector<Real> norms_;   // Of the centres.
  Matrix<Real> scaled_;  // The centres times the weights, where the metric needs that.
  Vector<double> roots_;
  RoughRows rough_;
};

}  // namespace albl::ALBL_VARIANT
