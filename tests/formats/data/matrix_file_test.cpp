#include "formats/data/matrix_file.hpp"

#include <gmock/gmock.h>

#include <opencv2/core.hpp>

#include "core/error.hpp"
#include "formats/data/npy.hpp"
#include "formats/data/opencv_file.hpp"
#include "formats/data/saved_records.hpp"

namespace warpix {
namespace {

const Matrix3 kSavedMatrix{{1.5, 0, -3, 0.25, 2, 4, 0, 0, 1}};

std::string savedByOpenCv(const char* extension, int rows, int copies = 1) {
  cv::FileStorage storage(extension, cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
  storage << "frames" << 12 << "distortion" << cv::Mat(cv::Mat::ones(1, 6, CV_32F));
  for (int i = 0; i < copies; ++i)
    storage << "H" + std::to_string(i) << cv::Mat(cv::Matx33d(kSavedMatrix.values.data())).rowRange(0, rows);
  return storage.releaseAndGetString();
}

std::string savedAsNpy(const NpyShape& shape) {
  MemorySink sink;
  writeNpy(sink, kSavedMatrix.values.data(), shape);
  return sink.take();
}

TEST(MatrixFile, ReadsEveryFormat) {
  const std::string forms[] = {
      "1.5 0 -3\n0.25 2 4\n0 0 1\n",
      "Homography matrix\r\n1,5;0;-3\r\n0,25;2;4\r\n",
      "1.5,0,-3,0.25,2,4",
      "1.5\n0\n-3\n0.25\n2\n4\n0\n0\n1\n",
      "[[ 1.5   0.   -3.  ]\n [ 0.25  2.    4.  ]\n [ 0.    0.    1.  ]]\n",
      "[[1.5, 0, -3], [0.25, 2, 4]]",
      "[1.5, 0, -3;\n 0.25, 2, 4;\n 0, 0, 1]",
      R"({"file":"a.png","status":"ok","matrix":[1.5,0,-3,0.25,2,4,0,0,1]})",
      "{\n \"matrix\": [[1.5, 0, -3],\n [0.25, 2, 4]]\n}\n",
      "file,status,matrix\na.png,ok,\"1.5,0,-3,0.25,2,4,0,0,1\"\n",
      savedAsNpy({3, 3}),
      savedAsNpy({2, 3}),
      savedAsNpy({9}),
      savedByOpenCv(".xml", 3),
      savedByOpenCv(".yml", 2),
      savedByOpenCv(".json", 3),
  };
  for (const std::string& form : forms) EXPECT_EQ(parseMatrixFile(asBytes(form)), kSavedMatrix) << form;
}

TEST(MatrixFile, SaysWhatIsWrong) {
  const std::pair<std::string, std::string> cases[] = {
      {"1 0\n0 1\n5 5\n", "3 rows of 2 numbers"},
      {"1 0 0\n0 1 0\n0 0 one\n", "line 3, column 3: 'one' is not a number"},
      {"1 0 0\n0 1 0\n0 0\n", "line 3 has 2 columns"},
      {"1 0 inf\n0 1 0\n", "not finite"},
      {R"({"status":"no-model","message":"too few matches"})", "no matrix: too few matches"},
      {"{\"matrix\":[1,0,0,0,1,0]}\n{\"matrix\":[1,0,0,0,1,0]}\n", "2 records; --each"},
      {"\n{\"matrix\":[1,0,0,0,1]}", "line 2: a matrix has 6 or 9 numbers, not 5"},
      {"{\"matrix\":[1,0,0", "line 1: the record is cut short"},
      {savedAsNpy({3, 2}), "the array is (3, 2)"},
      {savedByOpenCv(".yml", 3, 2), "2 matrices"},
      {"%YAML:1.0\nH:\n rows: 3\n cols: 3\n data: [1, 0, 0, 0, 1, 0, .Nan, 0, 1]", "not finite"},
      {"%YAML:1.0\nH:\n rows: 3\n cols: 3\n data: [1, 0, 0, 0, 1, 0]", "the 3x3 matrix has 6 numbers"},
      {"%YAML:1.0\nH:\n rows: 2\n cols: 3\n data: [1, 0, 0, 0, one, 0]", "'one' is not a number"},
      {"%YAML:1.0\nH: { rows: 100000, cols: 100000, dt: d, data: [1] }", "0 matrices"},
      {"%YAML:1.0\nH: !!binary |\n  ICAgICAgICAgICAgICAgICAgICAgICAgICAg\n", "base64"},
      {"%YAML:1.0\na: 1\n...\n- b\n- c\n", "as OpenCV reads them"},
      {savedByOpenCv(".yml", 3) + "...\n" + savedByOpenCv(".yml", 3), "2 matrices"},
      {savedByOpenCv(".json", 3) + savedByOpenCv(".json", 3), "as OpenCV reads them"},
  };
  for (const auto& [bytes, message] : cases) {
    EXPECT_THAT([&form = bytes] { parseMatrixFile(asBytes(form)); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  }
}

TEST(MatrixFile, ACameraCalibrationIsNoMap) {
  const cv::Mat pixels(cv::Matx33d(800, 0, 320, 0, 805, 240, 0, 0, 1));
  const cv::Mat normalised(cv::Matx33d(1.2, 0, 0.5, 0, 1.6, 0.5, 0, 0, 1));
  for (const char* extension : {".xml", ".yml", ".json"}) {
    const auto saved = [&](const char* name, const cv::Mat& matrix) {
      cv::FileStorage storage(extension, cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
      storage << name << matrix << "R" << cv::Mat(cv::Mat::eye(3, 1 + 2 * (name[0] == 'M'), CV_64F));
      return storage.releaseAndGetString();
    };
    for (const std::string& file : {saved("K", pixels), saved("M1", pixels),
                                    saved("camera_matrix", normalised), saved("cameraMatrix", normalised)}) {
      EXPECT_THAT([&] { parseMatrixFile(asBytes(file)); },
                  testing::ThrowsMessage<Error>(testing::ContainsRegex("camera calibration.*undistort")));
    }
    EXPECT_EQ(parseMatrixFile(asBytes(saved("H", normalised)))[0], 1.2);
  }
}

TEST(MatrixFile, FindsANestedMatrixInALargeFile) {
  for (const char* extension : {".xml", ".yml", ".json"}) {
    cv::FileStorage storage(extension, cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
    storage.writeComment("calibration [left]");
    storage << "name"
            << "a [b] #c: d"
            << "nothing" << cv::Mat() << "views"
            << "[";
    for (size_t i = 0; i <= kMaxOpenCvNesting; ++i) storage << cv::Mat(cv::Vec3d(-1, NAN, 3));
    storage << "{"
            << "H" << cv::Mat(cv::Matx33d(kSavedMatrix.values.data())) << "}"
            << "]";
    EXPECT_EQ(parseMatrixFile(asBytes(storage.releaseAndGetString())), kSavedMatrix) << extension;
  }
}

TEST(MatrixFile, WholeNumbersAreDecimalAndDoNotWrap) {
  EXPECT_EQ(
      parseMatrixFile(asBytes("%YAML:1.0\nH:\n rows: 2\n cols: 3\n data: [1, 010, -5000000000, 0, 1, 0]")),
      (Matrix3{{1, 10, -5e9, 0, 1, 0, 0, 0, 1}}));
}

TEST(MatrixFile, RefusesDeepNesting) {
  const std::string xml = "<?xml version=\"1.0\"?>\n<opencv_storage>";
  const std::string yaml = "%YAML:1.0\nH: ";
  const std::string json = "{\"opencv-matrix\": ";
  // A start, and what opens one more level. Most hide a closing bracket where it closes nothing.
  const std::pair<std::string, std::string> cases[] = {{xml, "<a>\n"},
                                                       {xml, "<a b=\"</a>\">\n"},
                                                       {xml, "<a><!-->\n</a>\n-->\n"},
                                                       {yaml, "- "},
                                                       {yaml, "a: "},
                                                       {yaml, "[\n   "},
                                                       {yaml, "[ ']',\n   "},
                                                       {yaml, "[ # ]\n   "},
                                                       {yaml, "{ a]:\n   "},
                                                       {yaml, "[ !a]\n   "},
                                                       {json, "[\"]\",\n"},
                                                       {json, "[ // ]\n"},
                                                       {json, "[ /*/\n]\n*/\n"}};
  const auto refusal = testing::ThrowsMessage<Error>(testing::HasSubstr("nests deeper"));
  for (const auto& [start, level] : cases) {
    std::string text = start;
    for (int i = 0; i < 100000; ++i) text += level;
    EXPECT_THAT([&] { parseMatrixFile(asBytes(text)); }, refusal) << level;
  }
  std::string indented = "%YAML:1.0\n";
  for (size_t i = 0; i <= kMaxOpenCvNesting; ++i) indented += std::string(i, ' ') + "a:\n";
  EXPECT_THAT([&] { parseMatrixFile(asBytes(indented)); }, refusal);
}

TEST(MatrixFile, ACutOpenCvFileIsAnErrorOrTheSameMatrix) {
  for (const char* extension : {".xml", ".yml", ".json"}) {
    const std::string whole = savedByOpenCv(extension, 3);
    for (size_t size = 0; size < whole.size(); ++size) {
      try {
        EXPECT_EQ(parseMatrixFile(asBytes(whole.substr(0, size))), kSavedMatrix) << extension << size;
      } catch (const Error& error) {
        EXPECT_STRNE(error.what(), "");
      }
    }
  }
}

TEST(MatrixFile, WritesWhatReadsBackExactly) {
  const Matrix3 matrix{{1.0 / 3, -2e-9, 5e9, 0.1, 7, -1e-300, 1e-5, 0, 1}};
  EXPECT_EQ(parseMatrixFile(asBytes(matrixAsText(matrix))), matrix);
  EXPECT_EQ(parseMatrixFile(asBytes(matrixAsOpenCvYaml(matrix))), matrix);
  const cv::FileStorage storage(matrixAsOpenCvYaml(matrix), cv::FileStorage::READ | cv::FileStorage::MEMORY);
  EXPECT_EQ(cv::Matx33d(storage["H"].mat()), cv::Matx33d(matrix.values.data()));
}

TEST(SavedRecords, KeepTheirLinesAndTheBytesOfTheirNames) {
  const std::vector<SavedRecord> records = parseRecords(
      "{\"file\":\"\\ufffd\",\"file_hex\":\"e9\",\"output_size\":[4,3]}\n\n"
      "[{\"status\":\"error\",\"points\":[[1,2,3,4],[5,6,7,8]],\"matrix\":null}]");
  ASSERT_EQ(records.size(), 2);
  EXPECT_EQ(records[0].file, "\xE9");
  EXPECT_EQ(records[0].outputSize, (Size{4, 3}));
  EXPECT_EQ(records[1].line, 3);
  EXPECT_TRUE(records[1].failed());
  EXPECT_EQ(records[1].points, (std::vector<double>{1, 2, 3, 4, 5, 6, 7, 8}));
  for (const char* bad :
       {R"({"file":3})", R"({"file_hex":"e"})", R"({"output_size":[0,1]})", R"({"points":[[1]]})", "7",
        "[[{}]]", R"({"points":[1,2,3,4,[1,2,3,4]]})", R"({"points":[[1,2,3,4],1,2,3,4]})",
        R"({"points":[[[1,2,3,4]]]})", R"({"points":[[1,2,3,4],[]]})", R"({"matrix":[1,0,0,0,1,0,null]})",
        R"({"file":{"file":"a"}})"})
    EXPECT_THROW(parseRecords(bad), Error) << bad;
}

}  // namespace
}  // namespace warpix
