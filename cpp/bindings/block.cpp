#include <optional>

#include "albl/kernel_columns.hpp"
#include "albl/margins.hpp"
#include "albl/shortlist.hpp"
#include "albl/sweep.hpp"
#include "bindings/bindings.hpp"

namespace albl::ALBL_VARIANT {
namespace {

// The terms arrive as named tuples, field by field.
using SvmFields =
    std::tuple<MatrixIn<float>, VectorIn<float>, VectorIn<std::int32_t>, float, VectorOut<float>,
               VectorOut<std::int32_t>, MatrixIn<float>, Slice<Matrix<float>>>;
using QuireFields =
    std::tuple<MatrixIn<float>, Index, float, float, float, VectorOut<float>, VectorOut<float>>;

template <typename Stored, typename Real>
void bind_kernel_columns(py::module_& module) {
  module.def(
      "kernel_columns",
      [](MatrixIn<Stored> tile, MatrixIn<Real> directions, VectorIn<double> offsets,
         VectorIn<double> norms, Slice<Matrix<Cell>> out, int threads,
         const std::optional<Matrix<Real>>& limits) {
        require(tile.cols() == directions.cols() && tile.cols() > 0,
                "tile and directions differ in width");
        require(!limits || (limits->rows() == 2 && limits->cols() == tile.cols()),
                "limits must be a lowest and a highest value for each feature");
        require(offsets.size() == directions.rows(), "each direction needs an offset");
        require(norms.size() == tile.rows(), "each row needs a norm");
        require(out.rows() == directions.rows() && out.cols() == tile.rows(),
                "out must be directions x rows");
        kernel_columns<Stored, Real>(tile, limits.value_or(Matrix<Real>()), directions, offsets,
                                     norms, lines_of(out), threads);
      },
      "tile"_a.noconvert(), "directions"_a, "offsets"_a, "norms"_a, "out"_a, "threads"_a,
      "limits"_a = py::none(), WithoutGil());
}

std::vector<const Cell*> column_starts(const std::vector<py::array_t<Cell>>& panels, Index rows) {
  std::vector<const Cell*> columns;
  for (const py::array_t<Cell>& panel : panels) {
    require(panel.ndim() == 2 && panel.shape(1) == rows, "a panel must be columns x rows");
    require(rows <= 1 || panel.strides(1) == sizeof(Cell), "a panel's lines must be contiguous");
    for (Index j = 0; rows > 0 && j < panel.shape(0); ++j) columns.push_back(panel.data(j, 0));
  }
  return columns;
}

void check_terms(const SvmTerms& svm, const QuireTerms& quire, Index columns, Index rows) {
  require(svm.weights.rows() == columns && quire.weights.rows() == columns,
          "each column needs a line of weights");
  const Index width = svm.weights.cols();
  if (svm.own_class.size() > 0) {
    require(svm.own_class.size() == columns && all_below(svm.own_class, width + 1),
            "each column needs a class");
    require(svm.intercepts.size() == width * (width + 1) / 2, "each pair needs an intercept");
  } else {
    const Index decisions = svm.mix.size() > 0 ? svm.mix.rows() : width;
    require(svm.intercepts.size() == decisions, "each decision function needs an intercept");
  }
  require(svm.mix.size() == 0 ||
              (svm.mix.cols() == width && svm.own_class.size() == 0 && svm.totals.size() > 0),
          "a mix needs a column for each sum, and totals");
  require(svm.totals.size() == 0 ||
              (svm.totals.rows() == svm.intercepts.size() && svm.totals.cols() == rows),
          "totals must be decision functions x rows");
  require(width == 0 || (svm.bounds.size() == rows && svm.predicted.size() == rows),
          "the SVM's outputs need an entry per row");
  require(0 <= quire.targets && quire.targets <= quire.weights.cols(), "targets is out of range");
  require(quire.targets == 0 || (quire.explained.size() == rows && quire.bounds.size() == rows),
          "QUIRE's outputs need an entry per row");
}

}  // namespace

void bind_block(py::module_& module) {
  bind_kernel_columns<HalfBits, float>(module);
  bind_kernel_columns<float, float>(module);
  bind_kernel_columns<double, double>(module);

  module.def(
      "scaled_rows",
      [](MatrixIn<double> rows, MatrixIn<double> limits, VectorIn<double> origin,
         VectorIn<double> factors) {
        const Index width = rows.cols();
        require(limits.rows() == 2 && limits.cols() == width && origin.size() == width &&
                    factors.size() == width,
                "each feature needs two limits, an origin and a factor");
        return scaled_rows(rows, limits, origin, factors);
      },
      "rows"_a, "limits"_a, "origin"_a, "factors"_a, WithoutGil());

  module.def(
      "sweep",
      [](const std::vector<py::array_t<Cell>>& panels, Index rows, SvmFields svm_fields,
         QuireFields quire_fields, int threads) {
        require(rows > 0, "a sweep needs rows");
        const std::vector<const Cell*> columns = column_starts(panels, rows);
        auto& [weights, intercepts, own_class, error, bounds, predicted, mix, totals] = svm_fields;
        SvmTerms svm{weights, intercepts, own_class, error,
                     bounds,  predicted,  mix,       lines_of(totals)};
        auto quire = std::apply([](auto&... field) { return QuireTerms{field...}; }, quire_fields);
        check_terms(svm, quire, static_cast<Index>(columns.size()), rows);
        py::gil_scoped_release release;
        sweep(columns, rows, svm, quire, threads);
      },
      "panels"_a.noconvert(), "rows"_a, "svm"_a, "quire"_a, "threads"_a);

  module.def(
      "vote",
      [](MatrixIn<double> kernel_values, MatrixIn<double> weights, VectorIn<std::int32_t> own_class,
         VectorIn<double> intercepts, int threads) {
        const Index width = weights.cols();
        require(weights.rows() == kernel_values.rows() && own_class.size() == weights.rows() &&
                    all_below(own_class, width + 1),
                "each centre needs a line of weights and a class");
        require(width > 0 && intercepts.size() == width * (width + 1) / 2,
                "each pair needs an intercept");
        std::pair<Vector<std::int64_t>, Vector<double>> result;
        result.first.resize(kernel_values.cols());
        result.second.resize(kernel_values.cols());
        vote(kernel_values, weights, own_class, intercepts, result.first, result.second, threads);
        return result;
      },
      "kernel_values"_a, "weights"_a, "own_class"_a, "intercepts"_a, "threads"_a, WithoutGil());

  module.def(
      "shortlist",
      [](VectorIn<float> bounds, VectorIn<bool> available, float limit, Index count) {
        require(bounds.size() == available.size(), "bounds and available differ in length");
        require(count >= 0, "count is negative");
        return shortlist(bounds, available, limit, count);
      },
      "bounds"_a, "available"_a, "limit"_a, "count"_a, WithoutGil());
}

}  // namespace albl::ALBL_VARIANT
