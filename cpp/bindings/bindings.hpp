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

using Array = py::array_t<double, 0>;

// Views an array of three dimensions. T is const double, or double for one that is written to.
template <typename T>
Cube<T> cube_of(Array& array) {
  constexpr auto kSize = static_cast<Index>(sizeof(T));
  require(array.ndim() == 3, "an array must have three dimensions");
  const Index count = array.shape(0), lines = array.shape(1), width = array.shape(2);
  if (array.size() == 0) return {nullptr, count, lines, width, 0, 0};
  require((width == 1 || array.strides(2) == kSize) && array.strides(0) % kSize == 0 &&
              array.strides(1) % kSize == 0 && array.strides(0) >= 0 && array.strides(1) >= 0,
          "an array's lines must be contiguous");
  const Index step = array.strides(0) / kSize, line_step = array.strides(1) / kSize;
  if constexpr (std::is_const_v<T>) {
    return {array.data(), count, lines, width, step, line_step};
  } else {
    return {array.mutable_data(), count, lines, width, step, line_step};
  }
}

template <typename T>
bool has_shape(const Cube<T>& cube, Index count, Index lines, Index width) {
  return cube.count == count && cube.lines == lines && cube.width == width;
}

template <typename Indices>
bool all_below(const Indices& indices, Index limit) {
  return indices.size() == 0 || (indices.minCoeff() >= 0 && indices.maxCoeff() < limit);
}

void bind_block(py::module_& module);
void bind_coverage(py::module_& module);
void bind_exp4p(py::module_& module);
void bind_kernels(py::module_& module);
void bind_psds(py::module_& module);
void bind_ridge(py::module_& module);

}  // namespace albl::ALBL_VARIANT
