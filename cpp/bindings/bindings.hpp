// A binding checks shapes and indices, releases the GIL and calls the core, which trusts its input.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <stdexcept>

#include "albl/types.hpp"

namespace albl::ALBL_VARIANT {

namespace py = pybind11;
using namespace py::literals;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// A slice of a larger matrix. For a plain Eigen::Ref, pybind11 would copy it or refuse it.
template <typename M>
using Slice = py::EigenDRef<M>;

template <typename M>
Eigen::Map<M, 0, Eigen::OuterStride<>> lines_of(Slice<M>& slice) {
  require(slice.cols() <= 1 || slice.innerStride() == 1, "a matrix's lines must be contiguous");
  return {slice.data(), slice.rows(), slice.cols(), Eigen::OuterStride<>(slice.outerStride())};
}

template <typename Indices>
bool all_below(const Indices& indices, Index limit) {
  return indices.size() == 0 || (indices.minCoeff() >= 0 && indices.maxCoeff() < limit);
}

void bind_block(py::module_& module);
void bind_coverage(py::module_& module);
void bind_exp4p(py::module_& module);
void bind_psds(py::module_& module);
void bind_ridge(py::module_& module);

}  // namespace albl::ALBL_VARIANT
