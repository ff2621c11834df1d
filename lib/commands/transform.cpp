#include <algorithm>

#include "commands/commands.hpp"
#include "commands/common/each_records.hpp"
#include "commands/common/warp_step.hpp"
#include "commands/framework/image_job.hpp"
#include "core/error.hpp"
#include "io/matrix_file.hpp"
#include "kernels/math/elementary.hpp"

namespace warpix {
namespace {

constexpr std::array kPartFlags = {"--flip", "--scale", "--shear", "--angle", "--shift"};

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

/// Flip, scale, shear, rotate and shift, in this order and about the origin.
Matrix3 matrixOfParts(const Arguments& arguments) {
  Matrix3 matrix;
  if (arguments.has("--flip"))
    matrix = arguments.choice("--flip") == 0 ? Matrix3::scale(-1, 1) : Matrix3::scale(1, -1);
  const double scale = arguments.number("--scale");
  const auto [sine, cosine] = sinCosDegrees(arguments.number("--shear"));
  // Exactly 1 at 45 degrees, where rows move by whole pixels.
  const double tangent =
      std::fmod(arguments.number("--shear"), 45) == 0 ? std::round(sine / cosine) : sine / cosine;
  const std::vector<double> shift = arguments.numbers("--shift", 2, 2);
  return Matrix3::shift(shift[0], shift[1]) * Matrix3::rotation(arguments.number("--angle")) *
         Matrix3{{1, tangent, 0, 0, 1, 0, 0, 0, 1}} * Matrix3::scale(scale, scale) * matrix;
}

/// The one matrix of all inputs, from -m or from its parts.
Matrix3 sharedMatrix(const Arguments& arguments) {
  const bool hasMatrix = arguments.has("--matrix");
  if (!hasMatrix &&
      std::none_of(kPartFlags.begin(), kPartFlags.end(), [&](auto flag) { return arguments.has(flag); })) {
    throw UsageError("give -m, --each, or any of --flip, --scale, --shear, -a and --shift");
  }
  const Matrix3 given = (hasMatrix ? matrixArgument(arguments) : matrixOfParts(arguments)).normalized();
  const std::optional<Matrix3> inverse = given.inverse();
  if (!inverse) throw UsageError("the matrix is singular or not finite");
  return arguments.has("--invert") ? inverse->normalized() : given;
}

int runTransform(Invocation& call) {
  const Arguments& arguments = call.arguments;
  arguments.exclude("--matrix", "--each");
  for (const char* flag : kPartFlags) {
    arguments.exclude("--matrix", flag);
    arguments.exclude("--each", flag);
  }
  arguments.exclude("--canvas", "--size");
  const bool fits = arguments.choice("--canvas") == 1;
  const std::optional<Size> size =
      arguments.has("--size") ? std::optional(arguments.size("--size")) : std::nullopt;
  const WarpStep step(arguments);
  std::optional<EachRecords> each;
  if (arguments.has("--each")) each.emplace(arguments);
  const Matrix3 shared = each ? Matrix3() : sharedMatrix(arguments);

  const auto canvasFor = [&](const std::string& name, const PagePlace& page) -> Canvas {
    const Size input = page.size;
    const Canvas own = each ? each->canvasFor(name, page, arguments.has("--invert")) : Canvas{input, shared};
    if (fits) return fittingCanvas(own.matrix, input, call.settings().read.maxPixels);
    const Size output = size.value_or(arguments.has("--canvas") ? input : own.size);
    return {output, each || arguments.has("--matrix") ? own.matrix : aboutCentres(shared, input, output)};
  };
  const auto planPage = [&](const Page& page) {
    return step.plan(page, canvasFor(page.name, {page.size(), page.index, page.count}));
  };
  return runImageStep(call, {.plan = planPage});
}

}  // namespace

Command transformCommand() {
  const Options own = {
      {.name = "--matrix",
       .value = "NUMBERS|FILE",
       .help = "6 or 9 numbers, row by row, that map input to output",
       .shortName = "-m",
       .readsFile = true},
      eachOption(),
      {"--invert", "", "Apply the inverse"},
      {"--flip", "h|v", "Swap left and right, or top and bottom"},
      {"--scale", "S", "Then scale about the centre", "1"},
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
      .options = own + samplingOptions() + imageOutputOptions(),
      .examples = {"warpix transform --flip h --scale 0.5 --antialias --canvas fit photos/ -o small/",
                   "warpix transform -m 1,0.2,0,0,1,0,0.0005,0,1 --size 800x600 wall.jpg -o flat.png"},
      .run = runTransform,
      .chaining = Chaining::Anywhere,
  };
}

}  // namespace warpix
