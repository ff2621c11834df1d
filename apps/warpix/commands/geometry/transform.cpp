#include <algorithm>
#include <tuple>

#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "core/text.hpp"
#include "formats/data/matrix_file.hpp"

namespace warpix {
namespace {

Matrix3 parseMatrix(const FlagBase& flag) {
  const std::string& text = flag.text();
  const std::optional<std::vector<double>> numbers = parseNumberList(text);
  if (!numbers || numbers->size() == 1) {
    return withErrorPrefix<UsageError>(fmt::format("--matrix takes 6 or 9 numbers or a file; {}: ", text),
                                       [&] { return readMatrixFile(text); });
  }
  if (numbers->size() != 6 && numbers->size() != 9) flag.reject("6 or 9 numbers");
  Matrix3 matrix;
  std::copy(numbers->begin(), numbers->end(), matrix.values.begin());
  return matrix;
}

Quad parseQuad(const FlagBase& flag) {
  const std::vector<double> numbers = parseNumberList(flag.text()).value_or(std::vector<double>());
  if (numbers.size() != 8)
    flag.reject("8 numbers: x and y of the top left, top right, bottom right and bottom left");
  Quad quad;
  for (size_t i = 0; i < 4; ++i) quad[i] = {numbers[2 * i], numbers[2 * i + 1]};
  return quad;
}

/// The axis, and the probability.
std::pair<Flip, double> parseFlip(const FlagBase& flag) {
  const std::string text = lowerCase(flag.text());
  const std::vector<std::string_view> parts = split(text, ':');
  const double chance = parts.size() == 1 ? 1 : parseNumber(parts[1]).value_or(-1);
  if ((parts[0] != "h" && parts[0] != "v") || parts.size() > 2 || !(chance >= 0 && chance <= 1))
    flag.reject("one of h|v, alone or with a probability from 0 to 1, as in h:0.5");
  return {parts[0] == "h" ? Flip::Horizontal : Flip::Vertical, chance};
}

struct TransformStep : Step {
  Flag<Matrix3> matrix = flags.file("-m --matrix NUMBERS|FILE",
                                    "6 or 9 numbers, row by row, that map input to output", parseMatrix);
  Flag<Quad> quad =
      flags.value("--quad X1,Y1,...,X4,Y4",
                  "Flatten what lies within these corners, clockwise from the top left", parseQuad);
  Flag<bool> invert = flags.toggle("--invert", "Apply the inverse");
  Flag<std::pair<Flip, double>> flip = flags.value(
      "--flip h|v[:P]", "Swap left and right, or top and bottom; with P, by that probability", parseFlip);
  Flag<UniformRange> scale = flags.value(
      "--scale S", "Then scale about the centre; this and the next three take LO:HI too", parseRange, "1");
  Flag<UniformRange> shear = flags.value("--shear DEGREES", "Then add tan(DEGREES) y to x", parseRange, "0");
  Flag<UniformRange> angle =
      flags.value("-a --angle DEGREES", "Then rotate counter-clockwise", parseRange, "0");
  Flag<std::vector<UniformRange>> shift =
      flags.value("--shift X,Y", "Then move right and down", parseRangePair, "0,0");
  using enum CanvasRule;
  Flag<CanvasRule> canvas =
      flags.choice<CanvasRule>("--canvas", "Keep the size, or lose nothing", {{"same", Same}, {"fit", Fit}});
  Flag<Size> size = flags.value("--size WxH", "The size of the result", parseSize);
  AugmentationFlags augmentation{flags};
  SamplingFlags sampling{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    const std::vector<const FlagBase*> parts = {&flip, &scale, &shear, &angle, &shift};
    exclude(matrix, augmentation.each);
    for (const FlagBase* other :
         std::initializer_list<const FlagBase*>{&matrix, &augmentation.each, &invert, &canvas})
      exclude(quad, *other);
    for (const FlagBase* part : parts) {
      exclude(matrix, *part);
      exclude(quad, *part);
    }
    exclude(canvas, size);
    shift.needs(*canvas != Fit, "with --canvas fit, which moves with the image");
    if (!matrix.given() && !quad.given() && !augmentation.each.given() &&
        std::ranges::none_of(parts, &FlagBase::given))
      throw UsageError("give -m, --quad, --each, or any of --flip, --scale, --shear, -a and --shift");

    WarpOptions options = sampling.options();
    if (matrix.given()) {
      options.matrix = (*matrix).normalized();
      if (!options.matrix->inverse()) throw UsageError("the matrix is singular or not finite");
    }
    options.parts = {Flip::None, *scale, *shear, *angle, (*shift)[0], (*shift)[1]};
    if (flip.given()) std::tie(options.parts.flip, options.parts.flipChance) = *flip;
    if (options.parts.flipChance < 1) options.parts.flipTurn = pipeline.draws[options.parts.flipDraw()]++;
    options.invert = *invert;
    options.canvas = *canvas;
    options.size = size.get();
    if (quad.given()) {
      const Quad corners = *quad;
      const std::optional<Size> flatSize = size.get();
      const Canvas flat =
          withErrorPrefix<UsageError>("--quad: ", [&] { return quadCanvas(corners, flatSize); });
      options.matrix = flat.matrix;
      options.size = flat.size;
      options.isQuad = true;
    }
    augmentation.addWarp(pipeline, sampling, options, parts, canvas.given() || size.given());
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command transformCommand() {
  return {
      .name = "transform",
      .summary = "Warp images by an affine or perspective map",
      .usage =
          "(-m MATRIX | --quad CORNERS | --each FILE | --flip ... --scale ... --shear ... -a ... --shift "
          "...) INPUT... [-o "
          "OUTPUT]",
      .examples =
          {"warpix transform --flip h --scale 0.5 --antialias --canvas fit photos/ -o small/",
           "warpix transform -m 1,0.2,0,0,1,0,0.0005,0,1 --size 800x600 wall.jpg -o flat.png",
           "warpix transform --quad 62,31,350,48,371,280,35,262 page.jpg -o flat.png",
           "warpix transform -a -15:15 --scale 0.8:1.2 --copies 4 --mask masks/ -f png -o augmented/"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<TransformStep>,
  };
}

}  // namespace warpix
