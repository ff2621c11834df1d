#include "formats/data/camera_file.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <opencv2/core.hpp>

#include "core/error.hpp"
#include "core/image.hpp"
#include "core/text.hpp"
#include "formats/data/opencv_file.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

/// Each entry under its usual name, and the names that files give it, in lower case and without separators.
constexpr std::array<std::array<std::string_view, 2>, 7> kCalibrationNames = {{
    {"camera_matrix", "cameramatrix intrinsic intrinsics intrinsicmatrix k m mtx"},
    {"distortion_coefficients",
     "distortioncoefficients distortioncoeffs distcoeffs distcoeff distcoefs distcoef distortion dist d"},
    {"image_width", "imagewidth width"},
    {"image_height", "imageheight height"},
    {"image_size", "imagesize cameraresolution resolution"},
    {"fisheye_model", "fisheyemodel fisheye"},
    {"xi", "xi"},
}};

struct CalibrationEntries {
  std::map<std::string_view, std::vector<double>> numbers;
  /// Empty if the file names none.
  std::string model;
  bool saysFisheye = false;

  void add(const cv::FileNode& node) {
    std::string name = lowerCase(nameOfNode(node));
    std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == ' '; });
    if (node.isString() && name == "distortionmodel") model = lowerCase(node.string());
    if (node.isString() && name.ends_with("model") &&
        lowerCase(node.string()).find("fisheye") != std::string::npos)
      saysFisheye = true;
    for (const auto& [usual, spellings] : kCalibrationNames) {
      if (std::ranges::count(wordsOf(spellings, " "), name) == 0) continue;
      // A region of interest has a width and a height too, and ROS leaves them 0.
      if (name.size() <= 6 && usual.starts_with("image") && node.real() == 0) continue;
      const std::vector<double> values =
          withErrorPrefix(node.name() + ": ", [&] { return numbersOfNode(node); });
      if (values.empty()) continue;
      if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
        throw Error("{} is not finite", node.name());
      if (numbers.try_emplace(usual, values).first->second != values)
        throw Error("the file gives {} twice; it must describe one camera", usual);
    }
  }

  const std::vector<double>& required(std::string_view name) const {
    if (!numbers.contains(name)) throw Error("the file has no {}", name);
    return numbers.at(name);
  }
};

void checkLensModel(const CalibrationEntries& entries, Warnings& warnings) {
  const auto fisheye = entries.numbers.find("fisheye_model");
  const bool saysSo = fisheye != entries.numbers.end();
  std::string model = entries.model;
  if (entries.saysFisheye || (saysSo && fisheye->second != std::vector{0.0})) model = "fisheye";
  if (entries.numbers.contains("xi")) model = "omnidirectional";
  if (!model.empty() && std::ranges::count(wordsOf("plumb_bob rational_polynomial radtan", " "), model) == 0)
    throw Error("the lens model is {}, and only OpenCV's pinhole model is supported", excerpt(model));
  if (!saysSo && model.empty() && entries.required("distortion_coefficients").size() == 4)
    warnings.add(
        "4 distortion coefficients are taken as k1, k2, p1 and p2, which is wrong for a fisheye calibration; "
        "add a fifth of 0 to confirm");
}

std::optional<Size> calibratedSize(const CalibrationEntries& entries) {
  std::vector<double> sides;
  if (entries.numbers.contains("image_width") || entries.numbers.contains("image_height")) {
    for (const char* name : {"image_width", "image_height"})
      sides.insert(sides.end(), entries.required(name).begin(), entries.required(name).end());
  } else if (entries.numbers.contains("image_size")) {
    sides = entries.required("image_size");
  } else {
    return std::nullopt;
  }
  const auto isSide = [](double side) { return side >= 1 && side <= kMaxSide && side == std::floor(side); };
  if (sides.size() != 2 || !std::ranges::all_of(sides, isSide))
    throw Error("the image's size is not a width and a height in pixels");
  return Size{int(sides[0]), int(sides[1])};
}

}  // namespace

Camera parseCameraFile(ByteSpan bytes, Warnings& warnings) {
  CalibrationEntries entries;
  visitOpenCvNodes(std::string(trimmed(decodeText(bytes))),
                   [&](const cv::FileNode& node) { entries.add(node); });
  Camera camera;
  const std::vector<double>& matrix = entries.required("camera_matrix");
  if (matrix.size() != 9) throw Error("camera_matrix has {}; it needs 9", counted(matrix.size(), "number"));
  std::ranges::copy(matrix, camera.matrix.values.begin());
  if (!(matrix[0] > 0 && matrix[4] > 0) || matrix[3] != 0 || !camera.matrix.isAffine() || matrix[8] != 1 ||
      !camera.matrix.inverse())
    throw Error("camera_matrix must be fx, s, cx, 0, fy, cy, 0, 0, 1, row by row, with positive fx and fy");

  checkLensModel(entries, warnings);
  const std::vector<double>& coefficients = entries.required("distortion_coefficients");
  if (std::ranges::count(std::array<size_t, 5>{4, 5, 8, 12, 14}, coefficients.size()) == 0)
    throw Error("distortion_coefficients has {}; it needs 4, 5 or 8", counted(coefficients.size(), "number"));
  for (size_t i = 0; i < coefficients.size(); ++i) {
    if (i < camera.distortion.size()) {
      camera.distortion[i] = coefficients[i];
    } else if (coefficients[i] != 0) {
      throw Error(
          "the lens model has a thin prism or a tilted sensor, and only the first 8 distortion coefficients "
          "are supported");
    }
  }
  camera.size = calibratedSize(entries);
  return camera;
}

}  // namespace warpix
