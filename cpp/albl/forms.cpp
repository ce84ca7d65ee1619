#include "albl/forms.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "albl/parallel.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr Index kRows = kLanes<float>, kBlockAnchors = 256;
constexpr double kOwnShare = 0.3, kSoftEdge = 0.02, kLeastFade = 2e-6;

// The squared distance at which an anchor's share has faded out, given the last neighbour's.
double faded_at(double edge) { return edge * (1 + kSoftEdge) + kLeastFade; }

double interpolated(double value, const double* knots, const double* ranks, Index count) {
  value = std::clamp(value, knots[0], knots[count - 1]);
  Index at = 0;  // The last knot that is no higher, found without a branch.
  for (Index left = count; left > 1; left -= left / 2) {
    at += knots[at + left / 2] <= value ? left / 2 : 0;
  }
  if (at == count - 1) return ranks[at];
  return ranks[at] +
         (ranks[at + 1] - ranks[at]) * (value - knots[at]) / (knots[at + 1] - knots[at]);
}

// Sets out = rows x matrix, for a few rows. Eigen would copy the matrix for each few.
void multiply(const MatrixIn<double>& rows, const MatrixIn<double>& matrix, MatrixOut<double> out) {
  Panel<double> panel, sums;
  for (Index begin = 0; begin < rows.rows(); begin += kLanes<double>) {
    const Index count = std::min(kLanes<double>, rows.rows() - begin);
    pack(rows.middleRows(begin, count), panel);
    sums.assign(matrix.cols(), Lanes<double>::Zero());
    const Lines<double> columns{matrix.data(), matrix.cols(), 1, matrix.outerStride()};
    add_sums(panel.data(), matrix.rows(), columns, sums.data());
    for (Index j = 0; j < matrix.cols(); ++j) {
      for (Index i = 0; i < count; ++i) out(begin + i, j) = sums[j][i];
    }
  }
}

// Finds the anchors that may be near each of a few rows, by rough distances.
class Search {
 public:
  Search(const RoughRows& anchors, Index neighbours)
      : anchors_(anchors),
        longest_(anchors.norms.maxCoeff()),
        products_(kBlockAnchors),
        nearest_(neighbours) {}

  void run(const MatrixIn<double>& rows) {
    constexpr float kFar = std::numeric_limits<float>::infinity();
    panel_.pack(rows, Vector<double>::Ones(rows.cols()));
    const Lanes<float> slack =
        4 * kRoughError * (panel_.norms * longest_).sqrt() + 1e-6f * (panel_.norms + longest_);
    Lanes<float> limits = Lanes<float>::Constant(kFar);
    std::fill(nearest_.begin(), nearest_.end(), limits);
    passed_.clear(), distances_.clear();
    const Index size = anchors_.norms.size();
    for (Index first = 0; first < size; first += kBlockAnchors) {
      const Index count = std::min(kBlockAnchors, size - first);
      panel_.products(anchors_, first, count, products_.data());
      for (Index j = 0; j < count; ++j) {
        const Lanes<float> apart = panel_.norms + anchors_.norms[first + j] - 2 * products_[j];
        if (!lanes_at_most(apart, limits)) continue;
        passed_.push_back(first + j), distances_.push_back(apart);
        // Each lane's nearest stay sorted, without a branch.
        for (std::size_t k = nearest_.size() - 1; k > 0; --k) {
          nearest_[k] = nearest_[k].min(nearest_[k - 1].max(apart));
        }
        nearest_[0] = nearest_[0].min(apart);
        limits = (nearest_.back() + slack) * float(1 + kSoftEdge) + float(kLeastFade);
      }
    }
    for (std::vector<Index>& found : found_) found.clear();
    for (std::size_t at = 0; at < passed_.size(); ++at) {
      for (unsigned hits = lanes_at_most(distances_[at], limits); hits; hits &= hits - 1) {
        found_[lowest_bit(hits)].push_back(passed_[at]);
      }
    }
  }

  const std::vector<Index>& found(Index i) const { return found_[i]; }

 private:
  const RoughRows& anchors_;
  const float longest_;
  RoughPanel panel_;
  Panel<float> products_, nearest_, distances_;
  std::vector<Index> passed_, found_[kRows];  // The first were near some row at their time.
};

void smooth(const Forms& forms, Search& search, const MatrixIn<double>& plain,
            MatrixOut<double> out) {
  Matrix<double> places(plain.rows(), forms.anchors.cols());
  if (forms.projection.size() > 0) {
    multiply(plain, forms.projection, places);
  } else {
    places = plain;
  }
  search.run(places);
  std::vector<std::pair<double, Index>> near;
  for (Index i = 0; i < plain.rows(); ++i) {
    near.clear();
    // Anchors lie all over a large array, so the time goes on waiting for them.
    for (const Index anchor : search.found(i)) prefetch(forms.anchors.row(anchor));
    for (const Index anchor : search.found(i)) {
      near.emplace_back((forms.anchors.row(anchor) - places.row(i)).squaredNorm(), anchor);
    }
    std::sort(near.begin(), near.end());
    for (Index k = 0; k < forms.neighbours; ++k) prefetch(forms.means.row(near[k].second));
    const double edge = near[forms.neighbours - 1].first, end = faded_at(edge);
    auto row = out.row(i);
    row.setZero();
    double total = 0;
    for (const auto& [apart, anchor] : near) {
      if (apart >= end) break;
      const double share = std::min((end - apart) / (end - edge), 1.0);
      const float* const mean = forms.means.row(anchor).data();
      double* const sums = row.data();
      for (Index k = 0; k < row.size(); ++k) sums[k] += share * mean[k];
      total += share;
    }
    row = kOwnShare * plain.row(i) + (1 - kOwnShare) / total * row;
    if (forms.flattening > 0) row *= std::pow(row.squaredNorm() + 1e-12, -forms.flattening / 2);
  }
}

}  // namespace

void derive_forms(const Forms& forms, const RoughRows& rough_anchors, Index plain,
                  MatrixOut<double> points, int threads) {
  const double work = 40.0 * forms.knots.rows() + forms.whitening.size() / 4.0 +
                      forms.anchors.rows() * (forms.anchors.cols() / 16.0 + 4);
  threads = threads_for(work * points.rows(), threads);
  parallel_for(points.rows(), 2 * kRows, threads, [&](Index begin, Index end) {
    const auto given = points.block(begin, 0, end - begin, plain);
    Index filled = plain;
    const auto next = [&](Index width) {
      filled += width;
      return points.block(begin, filled - width, end - begin, width);
    };
    auto ranks = next(forms.knots.rows());
    for (Index k = 0; k < ranks.cols(); ++k) {
      for (Index i = 0; i < ranks.rows(); ++i) {
        ranks(i, k) = interpolated(given(i, k), forms.knots.row(k).data(),
                                   forms.ranks.row(k).data(), forms.knots.cols());
      }
    }
    if (forms.whitening.size() > 0) multiply(given, forms.whitening, next(forms.whitening.cols()));
    if (forms.radius.size() > 0) {
      next(1) = (given.rowwise().norm().array() - forms.radius[0]) / forms.radius[1];
    }
    if (forms.means.size() == 0) return;
    Search search(rough_anchors, forms.neighbours);
    auto smoothed = next(plain);
    for (Index at = 0; at < given.rows(); at += kRows) {
      const Index count = std::min(kRows, given.rows() - at);
      smooth(forms, search, given.middleRows(at, count), smoothed.middleRows(at, count));
    }
  });
}

}  // namespace albl::ALBL_VARIANT
