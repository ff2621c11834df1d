#include "formats/data/matrix_file.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/data/npy.hpp"
#include "formats/data/saved_records.hpp"
#include "formats/data/table.hpp"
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
  return matrixOfNumbers(readNpyData(source, header).doubles());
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

/// All three of OpenCV's notations give a matrix as the words rows, cols and data, each before its numbers.
/// FileStorage itself is not used, because it recurses as deep as a file nests.
Matrix3 matrixOfOpenCv(std::string_view text) {
  std::vector<double> rows, columns, data;
  std::vector<double>* filling = nullptr;
  std::vector<Matrix3> matrices;
  const auto visit = [&](std::string_view word) {
    if (const auto number = parseNumber(word)) {
      if (filling != nullptr) filling->push_back(*number);
      return;
    }
    const bool hasShape = rows.size() == 1 && columns.size() == 1;
    if (filling == &data && hasShape && rows[0] > 1 && columns[0] > 1 && isMatrixShape(rows[0], columns[0])) {
      if (double(data.size()) != rows[0] * columns[0]) {
        throw Error("the {}x{} matrix has {} before {}", rows[0], columns[0], counted(data.size(), "number"),
                    word.empty() ? "the end of the file" : excerpt(word));
      }
      matrices.push_back(matrixOfNumbers(data));
    }
    if (filling == &data) rows.clear();
    filling = word == "rows" ? &rows : word == "cols" ? &columns : word == "data" ? &data : nullptr;
    if (filling != nullptr) filling->clear();
  };
  std::ranges::for_each(wordsOf(text, " \t\r\n<>[]{},:\""), visit);
  visit({});
  if (matrices.size() != 1)
    throw Error("the file holds {} matrices of 3x3 or 2x3; it needs exactly one", matrices.size());
  return matrices[0];
}

/// Turns the brackets of Python, NumPy, JSON and MATLAB into plain rows.
std::string withoutBrackets(std::string text) {
  const bool nested = text.find('[', text.find('[') + 1) != std::string::npos;
  for (char& c : text) {
    if (c == '[' || c == ',' || (nested && (c == '\n' || c == '\r'))) c = ' ';
    if (c == ']' || c == ';') c = '\n';
  }
  return text;
}

Matrix3 matrixOfTable(std::string_view text) {
  const Table table(text, {"file", "matrix"});
  std::vector<double> numbers;
  if (table.hasHeader()) {
    const size_t column = table.requireColumns({"matrix"})[0];
    if (table.rows() != 1)
      throw Error("the table has {}; it needs exactly one", counted(table.rows(), "row"));
    for (const std::string_view word : wordsOf(table.text(0, column), ", ")) {
      const std::optional<double> number = parseNumber(word);
      if (!number) throw Error("line {}, column matrix: {} is not a number", table.line(0), excerpt(word));
      numbers.push_back(*number);
    }
    return matrixOfNumbers(numbers);
  }
  if (!isMatrixShape(table.rows(), table.columns())) {
    throw Error("the file has {} of {}, from line {}; a matrix has 2 or 3 rows of 3",
                counted(table.rows(), "row"), counted(table.columns(), "number"), table.line(0));
  }
  for (size_t row = 0; row < table.rows(); ++row) {
    for (size_t column = 0; column < table.columns(); ++column) numbers.push_back(table.number(row, column));
  }
  return matrixOfNumbers(numbers);
}

}  // namespace

Matrix3 matrixOfNumbers(std::span<const double> numbers) {
  if (numbers.size() != 6 && numbers.size() != 9)
    throw Error("a matrix has 6 or 9 numbers, not {}", numbers.size());
  if (!std::all_of(numbers.begin(), numbers.end(), [](double value) { return std::isfinite(value); }))
    throw Error("the matrix is not finite");
  Matrix3 matrix;
  std::copy(numbers.begin(), numbers.end(), matrix.values.begin());
  return matrix;
}

Matrix3 parseMatrixFile(ByteSpan bytes) {
  if (isNpy(bytes)) return matrixOfNpy(bytes);
  const std::string text = decodeText(bytes);
  const std::string_view content = trimmed(text);
  if (content.starts_with('<') || content.starts_with("%YAML") ||
      content.find("opencv-matrix") != std::string::npos)
    return matrixOfOpenCv(text);
  if (looksLikeRecords(text)) return matrixOfRecord(text);
  return matrixOfTable(content.starts_with('[') && content.ends_with(']') ? withoutBrackets(text) : text);
}

Matrix3 readMatrixFile(const std::string& path) {
  ByteSource source = ByteSource::open(path);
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
