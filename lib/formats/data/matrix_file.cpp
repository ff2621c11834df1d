#include "formats/data/matrix_file.hpp"

#include <algorithm>
#include <cstring>
#include <opencv2/core.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/data/npy.hpp"
#include "formats/data/number_grid.hpp"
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

/// FileStorage recurses once per level, so a deep file would overflow the stack. This checks an upper bound:
/// whatever may open a level counts, but a closing bracket or tag counts only where it cannot be part of a
/// string, a key or a comment. In YAML, indentation, dashes and colons open levels too.
void checkNesting(std::string_view text, bool xml) {
  const std::string_view commentStart = xml ? "<!--" : "/*", commentEnd = xml ? "-->" : "*/";
  size_t depth = 0, commentBody = text.npos;
  for (const std::string_view line : wordsOf(text, "\n")) {
    size_t closed = 0, yamlLevels = std::min(line.find_first_not_of(' '), line.size());
    bool tagOrLineComment = false;
    for (std::string_view rest = line; !rest.empty(); rest.remove_prefix(1)) {
      const char c = rest[0];
      const size_t at = rest.data() - text.data();
      if (rest.starts_with(commentStart)) commentBody = at + commentStart.size();
      if (rest.starts_with(commentEnd) && at >= commentBody) commentBody = text.npos;
      tagOrLineComment |= c == '!' || c == '#' || rest.starts_with("//");
      const bool closes = xml ? rest.starts_with("</") : c == ']' || c == '}';
      depth += xml ? c == '<' && !closes && !rest.starts_with("<!") : c == '[' || c == '{';
      closed += closes && !tagOrLineComment && commentBody == text.npos;
      if (c == '"' || c == '\'' || c == ':') closed = 0;  // Strings and keys end on their own line.
      yamlLevels += c == '-' || c == ':';
    }
    if (depth + (xml ? 0 : yamlLevels) > kMaxMatrixFileNesting)
      throw Error("the file nests deeper than {} levels", kMaxMatrixFileNesting);
    depth -= std::min(depth, closed);
  }
}

/// Appends ".0" to whole numbers, which FileStorage would wrap to 32 bits, or read as octal after a zero.
std::string withDecimalPoints(std::string_view text) {
  std::string result;
  const char* copied = text.data();
  for (const std::string_view word : wordsOf(text, " \t\n,[]<>")) {
    if (word.find_first_not_of("+-0123456789") != word.npos || !parseNumber(word)) continue;
    result.append(copied, word.data() + word.size()).append(".0");
    copied = word.data() + word.size();
  }
  return result.append(copied, text.data() + text.size());
}

/// The text under a header that tells FileStorage its notation, framed so as to avoid three faults of
/// OpenCV 4.6: it crashes on XML that ends inside a tag, ignores what follows a JSON object, and can loop for
/// ever on what follows a YAML document.
std::string asOneDocument(const std::string& text) {
  if (text.starts_with('<'))
    return (text.starts_with("<?xml") ? "" : "<?xml version=\"1.0\"?>") + text + "\n<!-- end -->";
  if (text.starts_with('{') || text.starts_with('[')) return "{\"root\": [" + text + "\n]}";
  std::string yaml = "%YAML:1.0\nroot:\n";
  for (const std::string_view line : wordsOf(text, "\n")) {
    if (!line.starts_with('%') && !line.starts_with("---") && !line.starts_with("..."))
      yaml += fmt::format(" {}\n", line);
  }
  return yaml;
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

/// Adds the 3x3 and 2x3 matrices at or below `node`. FileNode::mat would allocate whatever size a file
/// claims.
void collectMatrices(const cv::FileNode& node, std::vector<Matrix3>& matrices) {
  if (!node.isMap() && !node.isSeq()) return;
  for (const cv::FileNode& child : node) collectMatrices(child, matrices);
  if (!node.isMap() || node["data"].empty()) return;
  const double rows = node["rows"].real(), columns = node["cols"].real();
  if (rows <= 1 || columns <= 1 || !isMatrixShape(rows, columns)) return;
  std::vector<double> numbers;
  for (const cv::FileNode& element : node["data"]) {
    if (!element.isInt() && !element.isReal()) throw Error("{} is not a number", excerpt(element.string()));
    numbers.push_back(element.real());
  }
  if (double(numbers.size()) != rows * columns)
    throw Error("the {}x{} matrix has {}", rows, columns, counted(numbers.size(), "number"));
  matrices.push_back(matrixOfNumbers(numbers));
  if (rows == 3 && isCameraMatrix(matrices.back(), node.name()))
    throw Error(
        "the file is a camera calibration, not a map: its pictures need undistorting, and no matrix can "
        "undistort them");
}

Matrix3 matrixOfOpenCv(std::string text) {
  std::erase(text, '\r');  // FileStorage skips the rest of a line after one.
  const bool xml = text.starts_with('<');
  checkNesting(text, xml);
  // FileStorage's base64 decoder checks too little to be given a file that may be damaged.
  for (const char* mark : {"$base64$", "!binary", "^binary", ":binary>", "\"binary\"", "'binary'"}) {
    if ((xml || std::strchr("\"'", *mark) == nullptr) && text.find(mark) != std::string::npos)
      throw Error("the file holds base64 data; save it without FileStorage::BASE64");
  }
  std::vector<Matrix3> matrices;
  try {
    const cv::FileStorage storage(asOneDocument(withDecimalPoints(text)),
                                  cv::FileStorage::READ | cv::FileStorage::MEMORY);
    for (int i = 0; !storage.root(i).empty(); ++i) collectMatrices(storage.root(i), matrices);
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    throw Error("the file is cut short, or is not XML, YAML or JSON as OpenCV reads them");
  }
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
