#include "formats/data/matrix_file.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/data/npy.hpp"
#include "formats/data/number_grid.hpp"
#include "formats/data/opencv_file.hpp"
#include "formats/data/saved_records.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

bool isMatrixShape(double rows, double columns) {
  if (rows == 1 || columns == 1) return rows * columns == 6 || rows * columns == 9;
  return (rows == 2 || rows == 3) && columns == 3;
}

Matrix3 matrixOfNpy(ByteSpan bytes) {
  ByteSource source(bytes);
  const NpyHeader header = readNpyHeader(source);
  const NpyShape& shape = header.shape;
  if (shape.empty() || shape.size() > 2 || !isMatrixShape(shape.size() == 2 ? shape[0] : 1, shape.back()))
    throw Error("the array is {}; a matrix is (3, 3) or (2, 3)", formatNpyShape(shape));
  return matrixOfNumbers(readNpyData(source, header).as<double>());
}

Matrix3 matrixOfRecord(std::string_view text) {
  const std::vector<SavedRecord> records = parseRecords(text);
  if (records.size() != 1)
    throw Error("the file holds {}; --each applies one to each input", counted(records.size(), "record"));
  const SavedRecord& record = records[0];
  if (!record.pageMatrices.empty()) throw Error("the record has a matrix for each page; --each applies them");
  if (record.matrix) return *record.matrix;
  throw Error("the record has no matrix{}{}", record.message.empty() ? "" : ": ", record.message);
}

/// Whether a matrix holds a camera's intrinsics: it is triangular, and is named so or has focal lengths on
/// its diagonal and a principal point well inside a picture.
bool isCameraMatrix(const Matrix3& matrix, const std::string& name) {
  // A chosen value, in pixels. Maps between images do not zoom so much.
  constexpr double kLeastFocalLength = 100;
  if (matrix[3] != 0 || !matrix.isAffine() || matrix[8] != 1) return false;
  const auto named = [&](const char* word) { return lowerCase(name).find(word) != std::string::npos; };
  return named("intrinsic") || named("cameramatrix") || named("camera_matrix") ||
         std::min({matrix[0], matrix[4], 4 * matrix[2], 4 * matrix[5]}) >= kLeastFocalLength;
}

/// Adds the node, if it is a matrix of 3x3 or 2x3.
void collectMatrix(const cv::FileNode& node, std::vector<Matrix3>& matrices) {
  if (!node.isMap() || node["data"].empty()) return;
  const double rows = node["rows"].real(), columns = node["cols"].real();
  if (rows <= 1 || columns <= 1 || !isMatrixShape(rows, columns)) return;
  const std::vector<double> numbers = numbersOfNode(node);
  if (double(numbers.size()) != rows * columns)
    throw Error("the {}x{} matrix has {}", rows, columns, counted(numbers.size(), "number"));
  matrices.push_back(matrixOfNumbers(numbers));
  if (rows == 3 && isCameraMatrix(matrices.back(), nameOfNode(node)))
    throw Error("the file is a camera calibration, not a map; give it to undistort --camera");
}

Matrix3 matrixOfOpenCv(std::string text) {
  std::vector<Matrix3> matrices;
  visitOpenCvNodes(std::move(text), [&](const cv::FileNode& node) { collectMatrix(node, matrices); });
  if (matrices.size() != 1)
    throw Error("the file holds {} matrices of 3x3 or 2x3; it needs exactly one", matrices.size());
  return matrices[0];
}

Matrix3 matrixOfGrid(const NumberGrid& grid) {
  if (!isMatrixShape(grid.height(), grid.width)) {
    throw Error("the file has {} of {}, from line {}; a matrix has 2 or 3 rows of 3",
                counted(grid.height(), "row"), counted(grid.width, "number"), grid.line);
  }
  return matrixOfNumbers(grid.numbers);
}

Matrix3 matrixOfTable(const Table& table) {
  if (!table.hasHeader()) return matrixOfGrid(gridOfTable(table));
  const size_t column = table.requireColumns({"matrix"})[0];
  if (table.rows() != 1) throw Error("the table has {}; it needs exactly one", counted(table.rows(), "row"));
  std::vector<double> numbers;
  for (const std::string_view word : wordsOf(table.text(0, column), ", ")) {
    const std::optional<double> number = parseNumber(word);
    if (!number) throw Error("line {}, column matrix: {} is not a number", table.line(0), excerpt(word));
    numbers.push_back(*number);
  }
  return matrixOfNumbers(numbers);
}

}  // namespace

Matrix3 parseMatrixFile(ByteSpan bytes) {
  if (isNpy(bytes)) return matrixOfNpy(bytes);
  const std::string text = decodeText(bytes);
  const std::string_view content = trimmed(text);
  if (content.starts_with('<') || content.starts_with("%YAML") ||
      content.find("opencv-matrix") != std::string::npos)
    return matrixOfOpenCv(std::string(content));
  if (looksLikeRecords(text)) return matrixOfRecord(text);
  if (const std::optional<NumberGrid> grid = parseGridLiteral(text)) return matrixOfGrid(*grid);
  return matrixOfTable(Table(text, {"file", "matrix"}));
}

Matrix3 readMatrixFile(const std::string& path) {
  ByteSource source = openFileOrStdin(path);
  return parseMatrixFile(readAtMost(source, kMaxMatrixFileBytes));
}

std::string matrixAsText(const Matrix3& matrix) {
  std::string text;
  for (int i = 0; i < 9; ++i) text += fmt::format("{}{}", matrix[i], i % 3 == 2 ? '\n' : ' ');
  return text;
}

std::string matrixAsOpenCvYaml(const Matrix3& matrix) {
  std::string text = "%YAML:1.0\n---\nH: !!opencv-matrix\n   rows: 3\n   cols: 3\n   dt: d\n   data: [ ";
  // Without a decimal point, OpenCV reads a number as a 32-bit integer.
  for (int i = 0; i < 9; ++i)
    text += fmt::format("{:.16e}{}", matrix[i], i == 8 ? " ]\n" : i % 3 == 2 ? ",\n       " : ", ");
  return text;
}

}  // namespace warpix
