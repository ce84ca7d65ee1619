#include "albl/sweep.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "albl/lanes.hpp"
#include "albl/margins.hpp"
#include "albl/parallel.hpp"
#include "albl/quire.hpp"

namespace albl::ALBL_VARIANT {
namespace {

constexpr int kBundleColumns = 8;
constexpr Index kStripRows = 128;
constexpr Index kSumsInCache = 64 * 1024;
constexpr Index kManySums = 8, kManyRows = 256;

// A few columns that are read side by side and add to the same sums.
struct Bundle {
  struct Target {
    Index sum;
    std::array<float, kBundleColumns> weights;
  };
  std::array<const Cell*, kBundleColumns> columns;
  std::vector<Target> targets;
};

Index pair_index(Index a, Index b, Index classes) {
  const auto [low, high] = std::minmax(a, b);
  return low * (2 * classes - low - 1) / 2 + high - low - 1;
}

Index sums_of(const SvmTerms& svm) {
  return svm.own_class.size() > 0 ? svm.intercepts.size() : svm.weights.cols();
}

// One-vs-one bundles hold one class each: a labelled row then costs classes - 1 products per row
// of the pool, not one for each pair of classes.
std::vector<Bundle> make_bundles(const std::vector<const Cell*>& columns, const SvmTerms& svm,
                                 const QuireTerms& quire) {
  const bool one_vs_one = svm.own_class.size() > 0;
  const Index width = svm.weights.cols();
  std::vector<std::vector<Index>> groups(one_vs_one ? width + 1 : 1);
  for (Index j = 0; j < static_cast<Index>(columns.size()); ++j) {
    if (svm.weights.row(j).isZero(0) && quire.weights.row(j).isZero(0)) continue;
    groups[one_vs_one ? svm.own_class[j] : 0].push_back(j);
  }

  std::vector<Bundle> bundles;
  for (Index group = 0; group < static_cast<Index>(groups.size()); ++group) {
    const std::vector<Index>& members = groups[group];
    for (std::size_t first = 0; first < members.size(); first += kBundleColumns) {
      const std::size_t count = std::min<std::size_t>(kBundleColumns, members.size() - first);
      Bundle& bundle = bundles.emplace_back();
      bundle.columns.fill(columns[members[first]]);
      for (std::size_t k = 0; k < count; ++k) bundle.columns[k] = columns[members[first + k]];

      const auto add_target = [&](Index sum, const MatrixIn<float>& weights, Index w) {
        Bundle::Target target{sum, {}};
        bool matters = false;
        for (std::size_t k = 0; k < count; ++k) {
          target.weights[k] = weights(members[first + k], w) / kCellScale;
          matters |= target.weights[k] != 0;
        }
        if (matters) bundle.targets.push_back(target);
      };
      for (Index w = 0; w < width; ++w) {
        add_target(one_vs_one ? pair_index(group, w + (w >= group), width + 1) : w, svm.weights, w);
      }
      for (Index w = 0; w < quire.weights.cols(); ++w) {
        add_target(sums_of(svm) + w, quire.weights, w);
      }
    }
  }
  return bundles;
}

// Each cell is converted once and feeds N sums from a register. The sums pass through a local
// strip, so that compilers see that they overlap nothing, and vectorise along the rows.
template <int N>
void add_targets(const Bundle& bundle, std::size_t first, Index begin, Matrix<float>& sums) {
  std::array<Bundle::Target, N> targets;
  std::copy_n(bundle.targets.begin() + first, N, targets.begin());
  const std::array<const Cell*, kBundleColumns> columns = bundle.columns;
  alignas(32) float strip[N][kStripRows];
  for (Index offset = 0; offset < sums.cols(); offset += kStripRows) {
    const Index size = std::min(kStripRows, sums.cols() - offset), start = begin + offset;
    for (Index i = 0; i < size; ++i) {
      float totals[N] = {};
      for (int k = 0; k < kBundleColumns; ++k) {
        const float cell = columns[k][start + i];
        for (int t = 0; t < N; ++t) totals[t] += targets[t].weights[k] * cell;
      }
      for (int t = 0; t < N; ++t) strip[t][i] = totals[t];
    }
    for (int t = 0; t < N; ++t) {
      sums.row(targets[t].sum).segment(offset, size) += Eigen::RowVectorXf::Map(strip[t], size);
    }
  }
}

void add_bundle(const Bundle& bundle, Index begin, Matrix<float>& sums) {
  using Adder = void (*)(const Bundle&, std::size_t, Index, Matrix<float>&);
  constexpr std::array<Adder, 4> kAdders{add_targets<1>, add_targets<2>, add_targets<3>,
                                         add_targets<4>};
  for (std::size_t first = 0; first < bundle.targets.size(); first += kAdders.size()) {
    const std::size_t count = std::min(kAdders.size(), bundle.targets.size() - first);
    kAdders[count - 1](bundle, first, begin, sums);
  }
}

// With many sums the arithmetic is the limit, and not memory. The rows then lie in lanes, so that a
// cell is converted once for all the sums.
class ManySums {
  static constexpr Index kRows = kLanes<float>, kColumns = 128, kSums = 24;

 public:
  ManySums(const std::vector<const Cell*>& columns, const SvmTerms& svm, const QuireTerms& quire)
      : columns_(columns), count_(svm.weights.cols() + quire.weights.cols()) {
    const Index size = svm.weights.rows();
    for (Index first = 0; first < size; first += kColumns) {
      const Index depth = std::min(kColumns, size - first);
      std::vector<Group>& groups = groups_.emplace_back();
      const auto add_groups = [&](const MatrixIn<float>& weights, Index first_sum) {
        for (Index w = 0; w < weights.cols(); w += kSums) {
          const auto some = weights.block(first, w, depth, std::min(kSums, weights.cols() - w));
          // QUIRE's factor is triangular.
          if (!some.isZero(0)) groups.push_back({first_sum + w, some / kCellScale});
        }
      };
      add_groups(svm.weights, 0);
      add_groups(quire.weights, svm.weights.cols());
    }
  }

  // Fills sums x rows, for the rows from `begin` on.
  void fill(Index begin, Matrix<float>& out) const {
    const Index size = out.cols(), panels = (size + kRows - 1) / kRows;
    Panel<float> sums(panels * count_, Lanes<float>::Zero());
    Panel<float> cells(panels * kStep, Lanes<float>::Zero());
    for (std::size_t first = 0; first < columns_.size(); first += kColumns) {
      const auto depth =
          static_cast<Index>(std::min<std::size_t>(kColumns, columns_.size() - first));
      for (Index k = 0; k < depth; ++k) {
        if (first + k + kAhead < columns_.size()) {
          prefetch(Vector<Cell>::Map(columns_[first + k + kAhead] + begin, size));
        }
        convert(columns_[first + k] + begin, size, &cells[k]);
      }
      for (Index p = 0; p < panels; ++p) {
        for (const auto& [sum, weights] : groups_[first / kColumns]) {
          const Lines<float> lines{weights.data(), weights.cols(), 1, weights.cols()};
          add_sums(&cells[p * kStep], depth, lines, &sums[p * count_ + sum]);
        }
      }
    }
    for (Index p = 0; p < panels; ++p) {
      const Index rows = std::min(kRows, size - p * kRows);
      for (Index c = 0; c < count_; ++c) {
        std::copy_n(sums[p * count_ + c].data(), rows, &out(c, p * kRows));
      }
    }
  }

 private:
  static constexpr Index kStep = kColumns + 1;  // At a power of two, panels would share cache sets.
  static constexpr std::size_t kAhead = 8;      // Columns lie too far apart to be foreseen.

  struct Group {
    Index sum;
    Matrix<float> weights;
  };

  static void convert(const Cell* column, Index size, Lanes<float>* lanes) {
    for (; size >= kRows; size -= kRows, column += kRows, lanes += kStep) {
      float* const values = lanes->data();
      for (Index i = 0; i < kRows; ++i) values[i] = column[i];
    }
    for (Index i = 0; i < size; ++i) (*lanes)[i] = column[i];
  }

  const std::vector<const Cell*>& columns_;
  const Index count_;
  std::vector<std::vector<Group>> groups_;  // For each kColumns of the columns.
};

void finish_margins(MatrixOut<float> sums, Index begin, SvmTerms& svm) {
  const auto bound = [&](MatrixOut<float> values, Index first) {
    values.colwise() += svm.intercepts.matrix();
    bound_margins(values, svm.weights.cols() + 1, svm.own_class.size() > 0, svm.error,
                  svm.bounds.segment(first, values.cols()),
                  svm.predicted.segment(first, values.cols()));
  };
  if (svm.mix.size() == 0) {
    if (svm.totals.size() > 0) svm.totals.middleCols(begin, sums.cols()) = sums;
    return bound(sums, begin);
  }
  const Index step = std::max<Index>(kSumsInCache / svm.mix.rows(), 32);
  Matrix<float> values;
  for (Index offset = 0; offset < sums.cols(); offset += step) {
    const Index size = std::min(step, sums.cols() - offset);
    values.resize(svm.mix.rows(), size);
    for (Index c = 0; c < values.rows(); ++c) {
      auto totals = svm.totals.row(c).segment(begin + offset, size);
      for (Index k = 0; k < sums.rows(); ++k) {
        totals += svm.mix(c, k) * sums.row(k).segment(offset, size);
      }
      values.row(c) = totals;
    }
    bound(values, begin + offset);
  }
}

}  // namespace

void sweep(const std::vector<const Cell*>& columns, Index rows, SvmTerms& svm, QuireTerms& quire,
           int threads) {
  const Index decisions = sums_of(svm);
  const Index outputs = decisions + quire.weights.cols();
  std::vector<Bundle> bundles;
  std::optional<ManySums> many;
  Index chunk = std::clamp<Index>(kSumsInCache / (outputs + 1) / 32 * 32, 32, 8192);
  if (svm.own_class.size() == 0 && outputs >= kManySums) {
    many.emplace(columns, svm, quire);
    chunk = std::clamp(chunk, kManyRows / 2, kManyRows);
  } else {
    bundles = make_bundles(columns, svm, quire);
  }
  const double products = 1.0 * columns.size() * (svm.weights.cols() + quire.weights.cols());

  parallel_for(rows, chunk, threads_for(rows * products / 2, threads), [&](Index begin, Index end) {
    const Index size = end - begin;
    Matrix<float> sums = Matrix<float>::Zero(outputs, size);
    if (many) many->fill(begin, sums);
    for (const Bundle& bundle : bundles) add_bundle(bundle, begin, sums);
    if (decisions > 0) finish_margins(sums.topRows(decisions), begin, svm);
    if (quire.targets > 0) {
      bound_quire(sums.middleRows(decisions, quire.targets),
                  sums.bottomRows(quire.weights.cols() - quire.targets),
                  {quire.regularization, quire.mean_error, quire.variance_error},
                  quire.explained.segment(begin, size), quire.bounds.segment(begin, size));
    }
  });
}

}  // namespace albl::ALBL_VARIANT
