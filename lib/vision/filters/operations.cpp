#include "vision/filters/operations.hpp"

#include <algorithm>
#include <cmath>

#include "device/batch.hpp"
#include "kernels/common/channels.hpp"
#include "vision/filters/bands.hpp"
#include "vision/filters/clipping.hpp"
#include "vision/filters/convert.hpp"

namespace warpix {
namespace {

ImageShape withChannels(ImageShape shape, int channels) {
  if (channels == shape.channels) return shape;
  // Alpha takes the place of a no-data value.
  if (shape.hasAlpha() || channels % 2 == 0) {
    shape.hasNoData = false;
    shape.noDataBits = 0;
  }
  if (shape.kind == ChannelKind::Numbers) shape.kind = ChannelKind::Colour;
  shape.components = 1;
  shape.channels = channels;
  return shape;
}

int channelCount(Channels channels, const ImageShape& shape) {
  if (channels == Channels::WithAlpha) return shape.colourChannels() + 1;
  return channels == Channels::Grey ? 1 : channels == Channels::Rgb ? 3 : 4;
}

/// Takes a batch through the steps of a conversion. Each is one launch for the images that need it.
class ConversionSteps {
 public:
  ConversionSteps(Stream& stream, ImageBatch batch)
      : stream_(stream), batch_(batch), results_(batch.size()) {}

  /// `jobOf(image, wanted shape)` gives a ConvertJob, or nothing.
  template <class JobOf>
  void convertEach(const JobOf& jobOf) {
    std::vector<ConvertJob> jobs;
    std::vector<size_t> places;
    for (size_t i = 0; i < batch_.size(); ++i) {
      const std::optional<ConvertJob> job = jobOf(latest(i), batch_[i].plan->shape);
      if (!job) continue;
      jobs.push_back(*job);
      places.push_back(i);
    }
    keep(convert(stream_, jobs), places);
  }

  /// `countOf(image's shape, wanted shape)` gives the channels to have. Grey is repeated, and alpha added or
  /// dropped; dropping any that is not opaque is an Error.
  template <class CountOf>
  void rearrangeEach(const CountOf& countOf) {
    std::vector<Image> images;
    std::vector<CopyChannelsKernel> kernels;
    std::vector<size_t> places;
    size_t checkedRows = 0;
    const auto dropsAlpha = [](const CopyChannelsKernel& kernel) {
      return kernel.source.shape.hasAlpha() && !kernel.target.shape.hasAlpha();
    };
    for (size_t i = 0; i < batch_.size(); ++i) {
      const ImageShape& from = latest(i).shape();
      const ImageShape to = withChannels(from, countOf(from, batch_[i].plan->shape));
      if (to == from) continue;
      kernels.push_back({.source = latest(i).view(),
                         .target = images.emplace_back(stream_.image(to)).view(),
                         .count = to.colourChannels(),
                         .step = from.colourChannels() == 1 ? 0 : 1});
      places.push_back(i);
      if (dropsAlpha(kernels.back())) checkedRows += from.height;
    }
    const Buffer rows = checkedRows == 0 ? Buffer() : stream_.array<uint8_t>(checkedRows);
    if (checkedRows != 0) stream_.zero(rows.data(), checkedRows);
    for (uint8_t* next = rows.data(); CopyChannelsKernel & kernel : kernels) {
      if (dropsAlpha(kernel)) kernel.translucentRows = std::exchange(next, next + kernel.source.shape.height);
    }
    runBatch(stream_, kernels);
    if (checkedRows != 0 && std::ranges::count(stream_.download(rows.data(), checkedRows), 1) != 0)
      throw Error("--channels would drop alpha that is not opaque; give --background, such as white");
    keep(std::move(images), places);
  }

  /// RGB becomes luma where grey is wanted.
  void takeLumas() {
    const auto needsLuma = [](const Image& image, const ImageShape& wanted) {
      return image.channels() == 3 && wanted.channels == 1;
    };
    for (size_t i = 0; i < batch_.size(); ++i) {
      const Image& image = latest(i);
      if (!needsLuma(image, batch_[i].plan->shape) || !mayHaveGaps(image.shape())) continue;
      results_[i] =
          convertAroundGaps(stream_, toLuma(stream_, image, image.type()), withChannels(image.shape(), 1), 1);
    }
    convertEach([&](const Image& image, const ImageShape& wanted) {
      return needsLuma(image, wanted) ? std::optional(ConvertJob::luma(image, image.type())) : std::nullopt;
    });
  }

  /// An image that needed no step is copied.
  std::vector<Image> finish() && {
    std::vector<Image> images;
    images.reserve(results_.size());
    for (size_t i = 0; i < results_.size(); ++i) {
      std::optional<Image>& result = results_[i];
      images.push_back(result ? std::move(*result) : convertDepth(stream_, latest(i), latest(i).type()));
    }
    return images;
  }

 private:
  const Image& latest(size_t place) const {
    const std::optional<Image>& result = results_[place];
    return result ? *result : *batch_[place].image;
  }

  void keep(std::vector<Image> images, const std::vector<size_t>& places) {
    for (size_t i = 0; i < places.size(); ++i) results_[places[i]] = std::move(images[i]);
  }

  Stream& stream_;
  ImageBatch batch_;
  std::vector<std::optional<Image>> results_;
};

ConvertJob flatteningOf(const Image& image, const Conversion& conversion) {
  const ImageShape opaque{image.width(), image.height(), image.channels() - 1, image.type()};
  const PixelValues values = channelValues(conversion.backgroundFor(image.type()), opaque, "--background");
  const std::array colour = {values[0], values[1], values[2]};
  // Rounding to the image's own depth first would spoil a colour that only the result's depth holds.
  const bool whole = std::ranges::all_of(colour, [](float value) { return value == std::floor(value); });
  const bool deepens = conversion.depth.value_or(image.type()) > image.type();
  return ConvertJob::flatten(image, colour, deepens && !whole ? conversion.depth : std::nullopt);
}

}  // namespace

Colour Conversion::backgroundFor(SampleType type) const {
  Colour colour = background;
  if (colour.white) return colour;
  const float white = whiteOf(depth.value_or(type));
  const bool within =
      std::ranges::all_of(colour.values, [&](long double value) { return value >= 0 && value <= white; });
  colour.white = within ? white : whiteOf(type);
  return colour;
}

Plan Convert::plan(const Page& page) const {
  ImageShape shape = page.shape;
  // The writer would advise --depth, which takes 1 as white and so saturates derivatives.
  if (shape.kind == ChannelKind::Numbers && shape.type == SampleType::F32 && !conversion_.depth &&
      page.steps > 0 && page.output && !page.output->holdsExactFloats) {
    throw Error(
        "{} cannot hold exact floats; write tif or npy, or if a derivative made them, give that step --range",
        page.output->format);
  }
  if (!conversion_.background.empty()) shape = withChannels(shape, shape.colourChannels());
  if (conversion_.channels) {
    refuseWideLabels(shape);
    if (hasBands(shape)) throw Error("it is {}, which is neither grey nor RGB", describe(shape));
    shape = withChannels(shape, channelCount(*conversion_.channels, shape));
  }
  shape = withDepth(shape, conversion_.depth.value_or(shape.type));
  Plan plan{.shape = shape, .changesPixels = shape != page.shape};
  if (plan.changesPixels) refuseWideLabels(page.shape);
  if (shape.channels != page.shape.channels || (page.shape.hasAlpha() && !conversion_.background.empty())) {
    // RGBA over a background is still RGBA under --channels rgba.
    plan.changesPixels = true;
    const int sampleBytes = mayHaveGaps(shape) ? 4 : bytesPerSample(std::max(shape.type, page.shape.type));
    plan.scratchBytes = shape.pixels() * 4 * sampleBytes;
  }
  const float noData = page.shape.noData();
  if (mayHaveGaps(shape) && page.shape.type == SampleType::F32 && shape.type != SampleType::F32 &&
      !(noData >= 0 && noData <= 1)) {
    plan.warnings = {Warning("{} samples cannot hold the no-data value {}, so it becomes {}",
                             depthName(shape.type), noData, shape.noData())};
  }
  return plan;
}

std::vector<Image> Convert::run(Stream& stream, ImageBatch batch) const {
  warnOfClipping(stream, batch,
                 [](const Plan& plan) { return plan.shape.type == SampleType::F32 ? 0.0 : 1.0; });
  ConversionSteps steps(stream, batch);
  if (!conversion_.background.empty()) {
    // Grey that is to become RGB shows the background's colour.
    steps.rearrangeEach([](const ImageShape& shape, const ImageShape& wanted) {
      return shape.hasAlpha() && wanted.channels >= 3 ? 4 : shape.channels;
    });
    steps.convertEach([&](const Image& image, const ImageShape&) {
      return image.shape().hasAlpha() ? std::optional(flatteningOf(image, conversion_)) : std::nullopt;
    });
  }
  if (conversion_.channels) {
    steps.rearrangeEach([](const ImageShape& shape, const ImageShape& wanted) {
      return wanted.channels == 1 ? shape.colourChannels() : wanted.channels;
    });
    steps.takeLumas();
  }
  steps.convertEach([](const Image& image, const ImageShape& wanted) {
    return image.type() != wanted.type ? std::optional(ConvertJob::depth(image, wanted.type)) : std::nullopt;
  });
  return std::move(steps).finish();
}

Image Convert::converted(Stream& stream, Image image) const {
  const Plan planned = plan({image.shape()});
  return planned.changesPixels ? apply(stream, image, planned) : std::move(image);
}

Convert Convolve::flatteningFor(SampleType type) const {
  if (depthFor(type) == type) return Convert({});
  return Convert({.background = following_.backgroundFor(type)});
}

Plan Convolve::plan(const Page& page) const {
  const ImageShape& shape = page.shape;
  refuseWideLabels(shape);
  const SampleType depth = depthFor(shape.type);
  const uint64_t floatBytes = depth == shape.type ? 0 : 2 * withDepth(shape, SampleType::F32).storageBytes();
  return {.shape = flatteningFor(shape.type).plan({withDepth(shape, depth)}).shape,
          .scratchBytes = floatBytes + bandScratchBytes(shape, page.size()),
          .cpuSeconds = filter_.cpuSeconds(shape) + bandCpuSeconds(shape, page.size()),
          .keepsUnits = filter_.keepsUnits()};
}

std::vector<Image> Convolve::run(Stream& stream, ImageBatch batch) const {
  std::vector<Image> results = filter_.apply(stream, imagesOf(batch), border_, depthFor(SampleType::U8));
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = flatteningFor(batch[i].image->type()).converted(stream, std::move(results[i]));
  return results;
}

}  // namespace warpix
