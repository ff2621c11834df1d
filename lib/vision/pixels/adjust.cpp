#include "vision/pixels/adjust.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "vision/filters/bands.hpp"
#include "vision/filters/clipping.hpp"
#include "vision/filters/operations.hpp"
#include "vision/pixels/levels.hpp"

namespace warpix {
namespace {

/// If both ends are equal, what lies above them is white.
void setRange(AdjustKernel& kernel, Interval ends) {
  kernel.low = float(ends.low);
  kernel.span = float(std::max(ends.high - ends.low, kNarrowestRange));
  kernel.clips = true;
}

/// Floats are counted where brightening does not clip them.
LevelCountKernel countingForContrast(const AdjustKernel& kernel, const Image& image) {
  const double reach = 1 / std::max<double>(kernel.brightness, kernel.clips ? 1 : 1e-6);
  LevelCountKernel counting = countingOf(image, {kernel.low, kernel.low + kernel.span * reach});
  counting.rows = image.shape().colourChannels() == 3 ? 3 : 1;
  return counting;
}

float meanGreyOf(const AdjustKernel& kernel, const LevelCountKernel& counting,
                 const std::vector<uint64_t>& counts) {
  const bool floats = kernel.source.shape.type == SampleType::F32;
  double grey = 0;
  for (int row = 0; row < counting.rows; ++row) {
    double total = 0, sum = 0;
    for (int bin = 0; bin < counting.bins; ++bin) {
      const auto count = double(counts[size_t(row) * counting.bins + bin]);
      if (count == 0) continue;
      const float sample = floats ? counting.low + (float(bin) + 0.5F) / counting.scale : float(bin);
      total += count;
      sum += count * AdjustFormula::brightened<OnePixel>(kernel, sample);
    }
    if (total != 0) grey += sum / total * (counting.rows == 3 ? kGreyWeights[row] : 1);
  }
  return float(grey);
}

void findMeanGreys(Stream& stream, ImageBatch batch, std::vector<AdjustKernel>& kernels) {
  std::vector<LevelCountKernel> countings;
  countings.reserve(batch.size());
  for (size_t i = 0; i < batch.size(); ++i)
    countings.push_back(countingForContrast(kernels[i], *batch[i].image));
  const std::vector<std::vector<uint64_t>> counts = countLevels(stream, countings);
  for (size_t i = 0; i < batch.size(); ++i)
    kernels[i].meanGrey = meanGreyOf(kernels[i], countings[i], counts[i]);
}

/// As warnOfClipping() takes it. A tiny brightness is one way to scale measurements.
double gainBeforeClipping(const Plan& plan) {
  const auto& kernel = std::any_cast<const AdjustKernel&>(plan.parameters);
  const bool clips = plan.shape.type != SampleType::F32 || kernel.brightness != 1 || kernel.contrast != 1;
  return clips ? std::min(kernel.brightness, 1.0F) : 0;
}

bool isOne(UniformRange factor) { return factor.low == 1 && factor.high == 1; }

}  // namespace

LookUpTable LookUpTable::of(const std::vector<double>& numbers, size_t columns,
                            std::optional<SampleType> depth) {
  if (columns == numbers.size()) columns = 1;
  if (columns != 1 && columns != 3)
    throw Error("it has {}; a table has one, or three for R, G and B", counted(columns, "column"));
  const size_t rows = numbers.size() / columns;
  if (rows != 256 && rows != 65536)
    throw Error("it has {}; a table has one for each level: 256 for 8 bits, or 65536 for 16",
                counted(rows, "row"));
  const double greatest = std::ranges::max(numbers);
  const double white = depth == SampleType::U8 && greatest <= 255   ? 255
                       : depth == SampleType::U16 && greatest > 255 ? 65535
                                                                    : double(rows - 1);
  const auto outside =
      std::ranges::find_if(numbers, [&](double value) { return !(value >= 0 && value <= white); });
  if (outside != numbers.end())
    throw Error("the entry for level {} is {}, which is not from 0 to {}",
                (outside - numbers.begin()) / columns, *outside, white);
  const bool shares =
      greatest <= 1 && std::ranges::any_of(numbers, [](double value) { return value != std::floor(value); });
  return {{numbers.begin(), numbers.end()}, int(columns), shares ? 1 : float(white)};
}

ImageShape Adjust::shapeFor(const ImageShape& shape) const {
  refuseWideLabels(shape);
  const std::optional<LookUpTable>& table = options_.table;
  const bool colours = table && table->columns == 3;
  if (hasBands(shape) && (colours || !isOne(options_.saturation)))
    throw Error("it is {}, and {} needs grey or RGB", describe(shape),
                colours ? "a table of colours" : "--saturation");
  const SampleType type = options_.depth.value_or(table && table->isColourMap ? SampleType::U8 : shape.type);
  const auto suits = [&](SampleType own) { return whiteOf(own) == float(table.value().rows() - 1); };
  if (table && !table->isColourMap && !suits(shape.type) && !suits(type)) {
    throw Error(
        "--lut has {} rows, and the image is {}; give a table with a row for each level, or --depth {}",
        table->rows(), depthName(shape.type), table->rows() == 256 ? 8 : 16);
  }
  if (colours && (table->isColourMap || shape.colourChannels() == 1))
    return {shape.width, shape.height, shape.hasAlpha() ? 4 : 3, type};
  return withDepth(shape, type);
}

Plan Adjust::plan(const Page& page) const {
  const ImageShape& shape = page.shape;
  Plan plan{.shape = shapeFor(shape),
            .cpuSeconds = 0.3e-9 * double(shape.storageBytes()),
            .keepsUnits = false,
            .keepsColourSpace = !(options_.table && options_.table->isColourMap)};
  if (plan.shape.hasNoData) plan.warnings = Convert({plan.shape.type}).plan({shape}).warnings;
  if (!isOne(options_.contrast) || (options_.range && options_.range->inPercent)) {
    plan.scratchBytes = countingBytes(shape.type);
    plan.cpuSeconds += 1e-9 * double(shape.pixels()) * shape.channels;
  }
  const Draws draws(options_.seed, page.name, page.copy.value_or(0), Draw::Colour, options_.turn);
  const auto draw = [&](int index, std::string_view name, UniformRange range) {
    const double factor = draws.uniform(index, range);
    if (range.low < range.high) plan.figures[name] = {factor};
    return factor;
  };
  AdjustKernel kernel{.span = whiteOf(shape.type),
                      .brightness = float(draw(0, "brightness", options_.brightness)),
                      .contrast = float(draw(1, "contrast", options_.contrast)),
                      .saturation = float(draw(2, "saturation", options_.saturation)),
                      .exponent = float(1 / draw(3, "gamma", options_.gamma)),
                      .inverts = options_.inverts};
  if (options_.range && !options_.range->inPercent) setRange(kernel, options_.range->ends);
  kernel.target.shape = plan.shape;
  plan.parameters = kernel;
  return plan;
}

std::vector<Image> Adjust::run(Stream& stream, ImageBatch batch) const {
  if (!options_.range) warnOfClipping(stream, batch, gainBeforeClipping);
  AdjustKernel::Table table;
  if (const std::optional<LookUpTable>& own = options_.table) {
    const Buffer& values = tables_.get(stream, [&] { return stream.upload<float>(own.value().values); });
    table = {values.data<float>(), own->rows(), own->columns, own->white, own->isColourMap};
  }
  std::vector<AdjustKernel> kernels = mapBatch(batch, [&](const Image& image, const Plan& plan) {
    auto kernel = std::any_cast<AdjustKernel>(plan.parameters);
    kernel.source = image.view();
    kernel.table = table;
    return kernel;
  });
  if (options_.range && options_.range->inPercent) {
    const std::vector<Interval> ranges = percentilesOf(stream, imagesOf(batch), options_.range->ends);
    for (size_t i = 0; i < batch.size(); ++i) {
      if (!std::isnan(ranges[i].low)) setRange(kernels[i], ranges[i]);
      batch[i].note("range", {ranges[i].low, ranges[i].high});
    }
  }
  if (!isOne(options_.contrast)) findMeanGreys(stream, batch, kernels);
  return runForBatch(stream, batch, [&](size_t i, const ImageView& target) {
    kernels[i].target = target;
    return kernels[i];
  });
}

}  // namespace warpix
