// Files that hold one 3x3 or 2x3 matrix.
#pragma once

#include <string>

#include "io/byte_source.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

constexpr size_t kMaxMatrixFileBytes = size_t(16) << 20;

/// The content decides the format: rows of numbers as text, with or without brackets; one record, or one row
/// of a table with a `matrix` column; NPY; or OpenCV's XML, YAML or JSON. The matrix may be singular.
Matrix3 parseMatrixFile(ByteSpan bytes);
/// "-" is stdin.
Matrix3 readMatrixFile(const std::string& path);

/// Three rows of three numbers that read back exactly.
std::string matrixAsText(const Matrix3& matrix);
/// What OpenCV's FileStorage reads as the matrix "H".
std::string matrixAsOpenCvYaml(const Matrix3& matrix);

}  // namespace warpix
