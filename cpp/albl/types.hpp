// Views of arrays that the caller owns. The core keeps no state between calls.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <type_traits>

// Each instruction set has a namespace of its own, so that two variants can share a process.
namespace albl::ALBL_VARIANT {

using Index = Eigen::Index;

template <typename T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <typename T>
using Vector = Eigen::Array<T, Eigen::Dynamic, 1>;

template <typename T>
using MatrixIn = Eigen::Ref<const Matrix<T>>;
template <typename T>
using MatrixOut = Eigen::Ref<Matrix<T>>;
template <typename T>
using VectorIn = Eigen::Ref<const Vector<T>>;
template <typename T>
using VectorOut = Eigen::Ref<Vector<T>>;

// A stack of matrices, whose lines are contiguous. T may be const.
template <typename T>
struct Cube {
  using Plain = Matrix<std::remove_const_t<T>>;
  using Slice = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>, 0,
                           Eigen::OuterStride<>>;

  T* data;
  Index count, lines, width, step, line_step;

  Slice operator[](Index i) const {
    return {data + i * step, lines, width, Eigen::OuterStride<>(line_step)};
  }
  T* line(Index i, Index j) const { return data + i * step + j * line_step; }
  // The same values, with the first two axes exchanged.
  Cube swapped() const { return {data, lines, count, width, line_step, step}; }
};

// A cached kernel value. RBF values lie in [0, 1], so 16-bit fixed point is off by at most 8e-6,
// and it halves the memory traffic that bounds a pass over the block.
using Cell = std::uint16_t;
constexpr float kCellScale = 65535.0f;

}  // namespace albl::ALBL_VARIANT
