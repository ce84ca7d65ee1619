#include "albl/kernels.hpp"

#include "albl/forms.hpp"
#include "albl/halves.hpp"
#include "albl/squared_distances.hpp"
#include "bindings/bindings.hpp"

namespace albl::ALBL_VARIANT {
namespace {

// Kernels and forms arrive as named tuples, field by field.
using KernelsFields =
    std::tuple<MatrixIn<std::int64_t>, VectorIn<double>, MatrixIn<double>, MatrixIn<double>>;
using FormsFields =
    std::tuple<MatrixIn<double>, MatrixIn<double>, MatrixIn<double>, VectorIn<double>,
               MatrixIn<double>, MatrixIn<double>, MatrixIn<float>, Index, double>;

template <typename T>
using Flat = py::array_t<T, py::array::c_style | py::array::forcecast>;

// Keeps the arrays of a pair of a dense matrix and SciPy's CSR array, or None, alive.
class GivenPoints {
 public:
  explicit GivenPoints(const py::tuple& pair) : dense_(pair[0]) {
    require(dense_.ndim() == 2, "points must have two dimensions");
    if (pair[1].is_none()) return;
    starts_ = Flat<std::int64_t>(pair[1].attr("indptr"));
    columns_ = Flat<std::int32_t>(pair[1].attr("indices"));
    values_ = Flat<double>(pair[1].attr("data"));
    const auto starts = vector(starts_);
    const Index size = dense_.shape(0);
    require(starts.size() == size + 1 && starts[0] >= 0 &&
                (starts.head(size) <= starts.tail(size)).all() &&
                starts[size] <= std::min(columns_.size(), values_.size()),
            "the sparse columns must be a CSR array of the same rows");
  }

  Points view() const {
    const Eigen::Map<const Matrix<double>> dense(dense_.data(), dense_.shape(0), dense_.shape(1));
    return {dense, vector(starts_), vector(columns_), vector(values_)};
  }

 private:
  template <typename T>
  static Eigen::Map<const Vector<T>> vector(const Flat<T>& array) {
    return {array.data(), array.size()};
  }

  Flat<double> dense_, values_;
  Flat<std::int64_t> starts_;
  Flat<std::int32_t> columns_;
};

KernelSet checked(KernelsFields& fields, const Points& centres, const Points& rows) {
  const auto kernels = std::apply([](auto&... field) { return KernelSet{field...}; }, fields);
  require(kernels.spans.cols() == 3 && kernels.gammas.cols() == kernels.spans.rows() &&
              kernels.factors.cols() == kernels.gammas.rows() && kernels.gammas.size() > 0,
          "gammas must be terms x distances, and factors kernels x terms");
  Index weights = 0;
  for (const auto& span : kernels.spans.rowwise()) {
    require(0 <= span[0] && span[0] <= span[1] && kSquared <= span[2] && span[2] <= kSparse,
            "a span must be a first column, an end and a metric");
    for (const Points* points : {&centres, &rows}) {
      require(span[2] == kSparse ? points->starts.size() > 0 : span[1] <= points->dense.cols(),
              "the points lack a span's columns");
    }
    weights += span[1] - span[0];
  }
  require(weights == kernels.weights.size(), "each column of a span needs a weight");
  return kernels;
}

void check(const Forms& forms, const RoughRows& rough, Index plain, Index width) {
  const auto fits = [&](const auto& matrix) {
    return matrix.size() == 0 || matrix.rows() == plain;
  };
  require(plain > 0 && forms.width(plain) == width, "the points need a column for each form's");
  require(forms.knots.rows() == forms.ranks.rows() && forms.knots.cols() == forms.ranks.cols() &&
              (forms.knots.rows() == 0 || (forms.knots.rows() == plain && forms.knots.cols() > 0)),
          "each feature needs knots and their ranks");
  require(fits(forms.whitening) && fits(forms.projection), "a map needs a line for each feature");
  require(forms.radius.size() == 0 || forms.radius.size() == 2, "radius is a mean and a unit");
  if (forms.means.size() == 0) return;
  const Index searched = forms.projection.size() > 0 ? forms.projection.cols() : plain;
  require(forms.means.cols() == plain && forms.means.rows() == forms.anchors.rows() &&
              forms.anchors.cols() == searched && rough.cells.rows() == forms.anchors.rows() &&
              rough.cells.cols() == searched + searched % 2,
          "each anchor needs a place, a rough one and a mean");
  require(0 < forms.neighbours && forms.neighbours <= forms.anchors.rows(),
          "neighbours is out of range");
}

template <typename Stored>
void bind_dense_distances(py::module_& module) {
  module.def(
      "squared_distances",
      [](MatrixIn<double> centres, MatrixIn<Stored> rows, int threads) {
        require(centres.cols() == rows.cols(), "centres and rows differ in width");
        return squared_distances<Stored>(centres, rows, threads);
      },
      "centres"_a.noconvert(), "rows"_a.noconvert(), "threads"_a, WithoutGil());
}

Matrix<double> sparse_distances(const py::object& centres, const py::object& rows, int threads) {
  require(py::hasattr(centres, "indptr") && py::hasattr(rows, "indptr"),
          "centres and rows must both be CSR arrays, or both be C-ordered matrices of floats");
  using Shape = std::pair<Index, Index>;
  const auto [count, width] = centres.attr("shape").cast<Shape>();
  const Shape shape = rows.attr("shape").cast<Shape>();
  require(shape.second == width, "centres and rows differ in width");
  const GivenPoints given_centres(py::make_tuple(Array(std::vector<Index>{count, 0}), centres));
  const GivenPoints given_rows(py::make_tuple(Array(std::vector<Index>{shape.first, 0}), rows));
  const Points own = given_centres.view(), others = given_rows.view();
  py::gil_scoped_release release;
  return squared_distances(own, others, width, threads);
}

}  // namespace

void bind_kernels(py::module_& module) {
  bind_dense_distances<HalfBits>(module);
  bind_dense_distances<float>(module);
  bind_dense_distances<double>(module);
  module.def("squared_distances", &sparse_distances, "centres"_a, "rows"_a, "threads"_a);

  module.def(
      "kernel_values",
      [](KernelsFields fields, const py::tuple& centres_pair, const py::tuple& rows_pair,
         Array out_array, int threads) {
        const GivenPoints given_centres(centres_pair), given_rows(rows_pair);
        const Points centres = given_centres.view(), rows = given_rows.view();
        const KernelSet kernels = checked(fields, centres, rows);
        const auto out = cube_of<double>(out_array);
        require(has_shape(out, centres.size(), kernels.factors.rows(), rows.size()),
                "out must be centres x kernels x rows");
        py::gil_scoped_release release;
        kernel_values(kernels, centres, rows, out, threads);
      },
      "kernels"_a, "centres"_a, "rows"_a, "out"_a.noconvert(), "threads"_a);

  module.def(
      "mixture_values",
      [](KernelsFields fields, const py::tuple& centres_pair, Array coefficients_array,
         VectorIn<double> trust, const py::tuple& rows_pair, bool is_rough, int threads) {
        const GivenPoints given_centres(centres_pair), given_rows(rows_pair);
        const Points centres = given_centres.view(), rows = given_rows.view();
        const KernelSet kernels = checked(fields, centres, rows);
        const auto coefficients = cube_of<const double>(coefficients_array);
        require(trust.size() == kernels.factors.rows() && coefficients.width > 0 &&
                    has_shape(coefficients, trust.size(), centres.size(), coefficients.width),
                "each kernel needs trust, and coefficients for each centre");
        std::pair<Matrix<double>, Vector<double>> result;
        py::gil_scoped_release release;
        result.first.resize(coefficients.width, rows.size());
        result.second.resize(is_rough ? rows.size() : 0);
        mixture_values(kernels, centres, coefficients, trust, rows, result.first, result.second,
                       threads);
        return result;
      },
      "kernels"_a, "centres"_a, "coefficients"_a.noconvert(), "trust"_a, "rows"_a, "is_rough"_a,
      "threads"_a);

  module.def(
      "rough_rows",
      [](MatrixIn<double> rows) {
        return py::capsule(new RoughRows(rows, Vector<double>::Ones(rows.cols())), "RoughRows",
                           [](void* rough) { delete static_cast<RoughRows*>(rough); });
      },
      "rows"_a);

  module.def(
      "derive_forms",
      [](FormsFields fields, const py::capsule& rough_anchors, Index plain,
         Slice<Matrix<double>> points, int threads) {
        const auto forms = std::apply([](auto&... field) { return Forms{field...}; }, fields);
        require(rough_anchors.name() && std::string(rough_anchors.name()) == "RoughRows",
                "the rough anchors must come from rough_rows");
        const RoughRows& rough = *rough_anchors.get_pointer<RoughRows>();
        check(forms, rough, plain, points.cols());
        if (points.rows() == 0) return;
        py::gil_scoped_release release;
        derive_forms(forms, rough, plain, lines_of(points), threads);
      },
      "forms"_a, "rough_anchors"_a, "plain"_a, "points"_a, "threads"_a);
}

}  // namespace albl::ALBL_VARIANT
