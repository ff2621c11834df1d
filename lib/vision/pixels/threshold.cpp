#include "vision/pixels/threshold.hpp"

#include <deque>

#include "kernels/common/channels.hpp"
#include "kernels/pixels/sauvola.hpp"
#include "kernels/pixels/threshold.hpp"
#include "vision/filters/bands.hpp"
#include "vision/filters/convert.hpp"
#include "vision/pixels/levels.hpp"

namespace warpix {
namespace {

/// A batch, with luma in place of the images that a kernel cannot take as they are.
class LumaBatch {
 public:
  /// Luma keeps the depth, the gaps and the alpha.
  template <class Needs>
  LumaBatch(Stream& stream, ImageBatch batch, const Needs& needsLuma) : images(imagesOf(batch)) {
    std::vector<ConvertJob> jobs;
    std::vector<const Image**> converted;
    for (const Image*& image : images) {
      if (image->shape().colourChannels() == 1 || !needsLuma(image->shape())) continue;
      if (mayHaveGaps(image->shape())) {
        image = &made_.emplace_back(toLuma(stream, *image, image->type()));
        continue;
      }
      jobs.push_back(ConvertJob::luma(*image, image->type()));
      converted.push_back(&image);
    }
    std::vector<Image> lumas = convert(stream, jobs);
    for (size_t i = 0; i < lumas.size(); ++i) {
      const Image& original = **converted[i];
      *converted[i] = &made_.emplace_back(
          original.shape().hasAlpha() ? withAlphaOf(stream, original, lumas[i]) : std::move(lumas[i]));
    }
  }

  std::vector<const Image*> images;

 private:
  static Image withAlphaOf(Stream& stream, const Image& original, const Image& luma) {
    Image both = stream.image({luma.width(), luma.height(), 2, luma.type()});
    stream.run(CopyChannelsKernel{.source = original.view(), .target = both.view(), .count = 0});
    ImageView plain = both.view();
    plain.shape.kind = ChannelKind::Numbers;
    stream.run(CopyChannelsKernel{.source = luma.view(), .target = plain, .count = 1});
    return both;
  }

  std::deque<Image> made_;
};

}  // namespace

Plan Threshold::plan(const Page& page) const {
  const ImageShape& shape = page.shape;
  refuseWideLabels(shape);
  const auto pixels = double(shape.pixels());
  Plan plan{.shape = {shape.width, shape.height},
            .scratchBytes = bandScratchBytes(shape, {}) + 3 * shape.pixels() * bytesPerSample(shape.type),
            .cpuSeconds = 0.3e-9 * pixels,
            .warnings = lumaWarnings(shape),
            .keepsUnits = false};
  if (const double* value = std::get_if<double>(&method_)) {
    if (shape.type != SampleType::F32 && *value >= whiteOf(shape.type))
      plan.warnings.add("no {} sample is above {}; --value is in the image's own units",
                        depthName(shape.type), *value);
  } else if (std::holds_alternative<Otsu>(method_)) {
    plan.scratchBytes += countingBytes(shape.type);
    plan.cpuSeconds += 1.5e-9 * pixels;
  } else {
    plan.scratchBytes += 2 * shape.pixels() * sizeof(WindowSums);
    plan.cpuSeconds += 6e-9 * pixels;
  }
  return plan;
}

std::vector<Image> Threshold::run(Stream& stream, ImageBatch batch) const {
  const double* value = std::get_if<double>(&method_);
  const LumaBatch lumas(stream, batch, [&](const ImageShape& shape) {
    return value == nullptr || hasBands(shape) || mayHaveGaps(shape);
  });
  if (const auto* sauvola = std::get_if<Sauvola>(&method_)) {
    std::vector<Buffer> scratch;
    return runForBatch(stream, batch, [&](size_t i, const ImageView& target) {
      const Buffer& sums =
          scratch.emplace_back(stream.array<WindowSums>(stream.onGpu() ? 2 * target.shape.pixels() : 0));
      return SauvolaKernel{lumas.images[i]->view(),
                           target,
                           sauvola->window / 2,
                           sauvola->k,
                           whiteOf(lumas.images[i]->type()) / 2,
                           inverts_,
                           sums.data<WindowSums>()};
    });
  }
  const std::vector<float> thresholds =
      value != nullptr ? std::vector(batch.size(), float(*value)) : otsuThresholds(stream, lumas.images);
  return runForBatch(stream, batch, [&](size_t i, const ImageView& target) {
    batch[i].note("threshold", {value != nullptr ? *value : thresholds[i]});
    return ThresholdKernel{lumas.images[i]->view(), target, std::isnan(thresholds[i]) ? 0 : thresholds[i],
                           inverts_};
  });
}

}  // namespace warpix
