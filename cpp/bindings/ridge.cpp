#include "albl/ridge.hpp"

#include "albl/doubt.hpp"
#include "bindings/bindings.hpp"

namespace albl::ALBL_VARIANT {
namespace {

void bind_doubt(py::module_& module) {
  module.def(
      "condition",
      [](Slice<const Matrix<double>> factor, MatrixIn<double> values, double constant, Index heeded,
         VectorIn<std::int64_t> fresh, MatrixIn<double> prior, MatrixOut<double> covariance,
         int threads) {
        const Index size = covariance.rows(), known = factor.rows();
        require(factor.cols() == known && values.rows() == known && 0 <= heeded && heeded <= known,
                "the factor must be square, with a line of values for each of its own");
        require(covariance.cols() == size && values.cols() == size,
                "the covariance must be square, with a column of values for each of its own");
        require(all_below(fresh, size) && prior.rows() == fresh.size() && prior.cols() == size,
                "each fresh row needs a place and a line of prior values");
        for (Index f = 1; f < fresh.size(); ++f) {
          require(fresh[f - 1] < fresh[f], "the fresh rows must be in order");
        }
        if (known == 0) {
          return condition(Matrix<double>(), values, constant, 0, fresh, prior, covariance,
                           threads);
        }
        condition(lines_of(factor), values, constant, heeded, fresh, prior, covariance, threads);
      },
      "factor"_a, "values"_a, "constant"_a, "heeded"_a, "fresh"_a, "prior"_a, "covariance"_a,
      "threads"_a, WithoutGil());

  using ChoicesFields = std::tuple<MatrixIn<double>, double, VectorIn<double>, VectorIn<bool>,
                                   VectorIn<bool>, MatrixIn<bool>, VectorIn<std::uint64_t>,
                                   MatrixIn<double>, VectorIn<double>, double>;
  module.def(
      "doubt_batch",
      [](ChoicesFields fields, Index count, int threads) {
        const auto given = std::apply([](auto&... field) { return Choices{field...}; }, fields);
        const Index size = given.covariance.rows();
        require(given.covariance.cols() == size && given.alike.rows() == size &&
                    given.alike.cols() == size,
                "covariance and alike must be square, and of one size");
        require(given.doubt.size() == size && given.available.size() == size &&
                    given.distinct.size() == size && given.order.size() == size,
                "each row needs a doubt, two flags and a place in the order");
        require(given.shares.rows() == given.counts.size() && given.shares.cols() == size,
                "shares must be groups x rows");
        require(count >= 0, "count is negative");
        return doubt_batch(given, std::min(count, size), threads);
      },
      "choices"_a, "count"_a, "threads"_a, WithoutGil());
}

}  // namespace

void bind_ridge(py::module_& module) {
  module.def(
      "extend_factors",
      [](Array values_array, double constant, VectorIn<double> ridges, Array factors_array,
         int threads) {
        const auto values = cube_of<const double>(values_array);
        const auto factors = cube_of<double>(factors_array);
        require(has_shape(factors, ridges.size(), values.width, values.width),
                "each ridge needs a square factor, with a line for each centre");
        require(values.lines == ridges.size() && values.count <= values.width,
                "values must be new centres x kernels x all centres");
        py::gil_scoped_release release;
        extend_factors(values, constant, ridges, factors, threads);
      },
      "values"_a.noconvert(), "constant"_a, "ridges"_a, "factors"_a.noconvert(), "threads"_a);

  module.def(
      "solve_ridges",
      [](Array lines_array, MatrixIn<double> targets, Array innovations_array,
         Array coefficients_array, MatrixOut<double> diagonals, int threads) {
        const auto lines = cube_of<const double>(lines_array);
        const auto innovations = cube_of<double>(innovations_array);
        const auto coefficients = cube_of<double>(coefficients_array);
        const Index count = lines.count, size = lines.width, outputs = targets.cols();
        require(targets.rows() == size && lines.lines <= size && outputs > 0,
                "each centre needs targets");
        require(has_shape(innovations, count, lines.lines, outputs) &&
                    has_shape(coefficients, count, size, outputs) && diagonals.rows() == count &&
                    diagonals.cols() == size,
                "the results must have the shapes of the lines and the targets");
        py::gil_scoped_release release;
        return solve_ridges(lines, targets, innovations, coefficients, diagonals, threads);
      },
      "lines"_a.noconvert(), "targets"_a, "innovations"_a.noconvert(), "coefficients"_a.noconvert(),
      "diagonals"_a, "threads"_a);

  module.def(
      "update_totals",
      [](Array values_array, Array weights_array, std::optional<Array> innovations_array,
         VectorIn<double> trust, Array totals_array, MatrixOut<double> out, int threads) {
        const auto values = cube_of<const double>(values_array);
        const auto weights = cube_of<const double>(weights_array);
        const auto totals = cube_of<double>(totals_array);
        const auto innovations =
            innovations_array ? cube_of<const double>(*innovations_array) : Cube<const double>{};
        const Index count = trust.size(), outputs = out.rows();
        require(values.lines == count && values.width == out.cols() &&
                    has_shape(totals, count, outputs, out.cols()),
                "values, totals and out must agree on the kernels and the rows");
        require(weights.count == count && weights.lines == values.count,
                "each kernel needs a line of weights for each centre");
        require(innovations_array ? has_shape(innovations, count, weights.width, outputs)
                                  : weights.width == outputs,
                "each column of the weights needs an output, or a line of innovations");
        py::gil_scoped_release release;
        update_totals(values, weights, innovations, trust, totals, out, threads);
      },
      "values"_a.noconvert(), "weights"_a.noconvert(), "innovations"_a.noconvert(), "trust"_a,
      "totals"_a.noconvert(), "out"_a, "threads"_a);

  module.def(
      "leaders",
      [](MatrixIn<double> values) {
        require(values.rows() > 1, "a lead needs two lines of values");
        std::pair<Vector<std::int64_t>, Vector<double>> result;
        result.first.resize(values.cols());
        result.second.resize(values.cols());
        leaders(values, result.first, result.second);
        return result;
      },
      "values"_a, WithoutGil());

  bind_doubt(module);
}

}  // namespace albl::ALBL_VARIANT
