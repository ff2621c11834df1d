#include <algorithm>

#include "commands/commands.hpp"
#include "commands/common/map_step.hpp"
#include "commands/common/part_ranges.hpp"
#include "commands/common/warp_step.hpp"
#include "core/error.hpp"
#include "formats/data/matrix_file.hpp"
#include "pipeline/sinks/image_sink.hpp"

namespace warpix {
namespace {

Matrix3 matrixArgument(const Arguments& arguments) {
  const std::string text = arguments.text("--matrix");
  const std::optional<std::vector<double>> numbers = parseNumberList(text);
  if (!numbers || numbers->size() == 1) {
    try {
      return readMatrixFile(text);
    } catch (const Error& error) {
      throw UsageError("--matrix takes 6 or 9 numbers or a file; {}: {}", text, error.what());
    }
  }
  if (numbers->size() != 6 && numbers->size() != 9) arguments.reject("--matrix", "6 or 9 numbers");
  Matrix3 matrix;
  std::copy(numbers->begin(), numbers->end(), matrix.values.begin());
  return matrix;
}

int runTransform(Invocation& call) {
  const Arguments& arguments = call.arguments;
  arguments.exclude("--matrix", "--each");
  for (const char* flag : kPartFlags) arguments.exclude("--matrix", flag);
  arguments.exclude("--canvas", "--size");
  MapRequest request{.canvas = arguments.choice("--canvas") == 1 ? CanvasRule::Fit : CanvasRule::Same};
  if (arguments.has("--size")) request.size = arguments.size("--size");
  if (arguments.has("--matrix")) {
    request.matrix = matrixArgument(arguments).normalized();
    if (!request.matrix->inverse()) throw UsageError("the matrix is singular or not finite");
  } else if (!arguments.has("--each") &&
             std::ranges::none_of(kPartFlags, [&](const char* flag) { return arguments.has(flag); })) {
    throw UsageError("give -m, --each, or any of --flip, --scale, --shear, -a and --shift");
  }
  return runMapStep(call, request);
}

}  // namespace

Command transformCommand() {
  const Options own = {
      {.name = "--matrix",
       .value = "NUMBERS|FILE",
       .help = "6 or 9 numbers, row by row, that map input to output",
       .shortName = "-m",
       .readsFile = true},
      {"--invert", "", "Apply the inverse"},
      {"--flip", "h|v", "Swap left and right, or top and bottom"},
      {"--scale", "S", "Then scale about the centre; this and the next three take LO:HI too", "1"},
      {"--shear", "DEGREES", "Then add tan(DEGREES) y to x", "0"},
      {"--angle", "DEGREES", "Then rotate counter-clockwise", "0", "-a"},
      {"--shift", "X,Y", "Then move right and down", "0,0"},
      {"--canvas", "same|fit", "Keep the size, or lose nothing", "same"},
      {"--size", "WxH", "The size of the result"},
  };
  return {
      .name = "transform",
      .summary = "Warp images by an affine or perspective map",
      .usage =
          "(-m MATRIX | --each FILE | --flip ... --scale ... --shear ... -a ... --shift ...) INPUT... [-o "
          "OUTPUT]",
      .options = own + dataSetOptions() + samplingOptions() + imageOutputOptions(),
      .examples =
          {"warpix transform --flip h --scale 0.5 --antialias --canvas fit photos/ -o small/",
           "warpix transform -m 1,0.2,0,0,1,0,0.0005,0,1 --size 800x600 wall.jpg -o flat.png",
           "warpix transform -a -15:15 --scale 0.8:1.2 --copies 4 --mask masks/ -f png -o augmented/"},
      .run = runTransform,
      .chaining = Chaining::Anywhere,
  };
}

}  // namespace warpix
