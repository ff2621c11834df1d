#include "vision/filters/derivatives.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "device/batch.hpp"
#include "vision/filters/bands.hpp"
#include "vision/filters/convert.hpp"

namespace warpix {
namespace {

/// In the order of SobelFilter.
constexpr SobelTaps kSobelTaps[] = {
    {1, {2, 1}, {0, 1}},
    {2, {6, 4, 1}, {0, 2, 1}},
    {3, {20, 15, 6, 1}, {0, 5, 4, 1}},
    {1, {10, 3}, {0, 1}},
};

/// The results of derivative kernels. A picture with a range is made by the kernel itself; one without is
/// first computed in floats, whose range is then measured.
class FilterResults {
 public:
  explicit FilterResults(Stream& stream) : stream_(stream) {}

  /// Allocates the next result, of the size of `source`, and returns the kernel's target.
  ScaledTarget add(const Image& source, int channels, const std::optional<Picture>& picture) {
    const bool onePass = picture && picture->range;
    if (picture && !onePass) unscaled_.push_back({images_.size(), picture->type});
    ImageShape shape{source.width(), source.height(), channels, onePass ? picture->type : SampleType::F32};
    if (mayHaveGaps(source.shape()) && !picture) shape.setNoData(NAN);
    images_.push_back(stream_.image(shape));
    if (!onePass) return {images_.back().view()};
    const double scale = whiteOf(picture->type) / (picture->range->high - picture->range->low);
    return {images_.back().view(), float(scale), float(-picture->range->low * scale)};
  }

  /// Call it once the kernels are queued.
  std::vector<Image> finish() && {
    std::vector<const Image*> floats;
    floats.reserve(unscaled_.size());
    for (const Unscaled& result : unscaled_) floats.push_back(&images_[result.index]);
    const std::vector<AutomaticRange> ranges = AutomaticRange::ofEach(stream_, floats);
    std::vector<ConvertJob> jobs;
    for (size_t i = 0; i < floats.size(); ++i) {
      const auto [low, high] = ranges[i].interval();
      jobs.push_back(ConvertJob::range(*floats[i], low, high, unscaled_[i].type));
    }
    std::vector<Image> pictures = convert(stream_, jobs);
    for (size_t i = 0; i < pictures.size(); ++i) images_[unscaled_[i].index] = std::move(pictures[i]);
    return std::move(images_);
  }

 private:
  struct Unscaled {
    size_t index;
    SampleType type;
  };

  Stream& stream_;
  std::vector<Image> images_;
  std::vector<Unscaled> unscaled_;
};

/// Runs `kernel` into a new image of the size of `source`.
template <class Kernel>
Image runInto(Stream& stream, Kernel kernel, const Image& source, int channels,
              const std::optional<Picture>& picture) {
  FilterResults results(stream);
  kernel.target = results.add(source, channels, picture);
  stream.run(kernel);
  return std::move(std::move(results).finish().front());
}

bool needsLuma(const Image& image, FilteredChannels channels) {
  return channels == FilteredChannels::Luma && image.channels() >= 3;
}

/// An image as a filter takes it: with NaN for gaps, and with its luma in the first channel, if that is what
/// is differentiated.
class FilterInput {
 public:
  FilterInput(Stream& stream, const Image* image, FilteredChannels channels) : image_(image) {
    if (image == nullptr) return;
    refuseWideLabels(image->shape());
    if (channels != FilteredChannels::Luma && image->channels() > 4)
      throw Error("cannot differentiate each channel of {}: the most is 4", describe(image->shape()));
    if (mayHaveGaps(image->shape())) converted_ = floatsWithNanGaps(stream, *image);
    if (needsLuma(*image, channels)) converted_ = toLuma(stream, *get(), get()->type());
  }

  /// For kernels that take the last of two or four channels for alpha: only grey or RGB of bands.
  static FilterInput colours(Stream& stream, const Image* image) {
    if (image == nullptr || !hasBands(image->shape())) return {stream, image, FilteredChannels::All};
    Image first = copyOfChannels(stream, *image, 0, image->channels() == 2 ? 1 : 3);
    FilterInput input(stream, &first, FilteredChannels::All);
    if (!input.converted_) input.converted_ = std::move(first);
    input.image_ = image;
    return input;
  }

  const Image* get() const { return converted_ ? &*converted_ : image_; }

 private:
  const Image* image_;
  std::optional<Image> converted_;
};

int axisOf(GradientComponent component) { return int(component) - int(GradientComponent::X); }

void checkSlice(const Slice& slice) {
  for (const Image* neighbour : {slice.before, slice.after}) {
    if (neighbour == nullptr || neighbour->shape() == slice.page->shape()) continue;
    throw Error("the pages of a volume must be alike, but one is {} and its neighbour {}",
                describe(slice.page->shape()), describe(neighbour->shape()));
  }
}

DifferenceSource differenceSourceOf(const Slice& slice, const Spacing& spacing) {
  const auto viewOr = [&](const Image* neighbour) {
    return (neighbour != nullptr ? neighbour : slice.page)->view();
  };
  return {slice.page->view(),
          viewOr(slice.before),
          viewOr(slice.after),
          slice.inVolume ? 3 : 2,
          {float(1 / spacing[0]), float(1 / spacing[1]), float(1 / spacing[2])}};
}

}  // namespace

int filteredCount(const ImageShape& shape, FilteredChannels channels) {
  if (channels == FilteredChannels::Luma) return 1;
  return channels == FilteredChannels::Colours ? shape.colourChannels() : shape.channels;
}

std::vector<Image> sobel(Stream& stream, std::span<const SobelJob> jobs) {
  // Lumas are made together, unless there are gaps.
  const auto sharesLumaLaunch = [](const Image& image, FilteredChannels channels) {
    return needsLuma(image, channels) && !mayHaveGaps(image.shape());
  };
  std::vector<ConvertJob> lumaJobs;
  std::vector<FilterInput> others;
  for (const auto& [image, options, picture] : jobs) {
    if (sharesLumaLaunch(*image, options.channels)) {
      lumaJobs.push_back(ConvertJob::luma(*image, image->type()));
    } else {
      others.emplace_back(stream, image, options.channels);
    }
  }
  const std::vector<Image> lumas = convert(stream, lumaJobs);
  auto nextLuma = lumas.begin();
  auto nextOther = others.begin();

  FilterResults results(stream);
  std::vector<SobelKernel> kernels;
  for (const auto& [image, options, picture] : jobs) {
    const int channels = filteredCount(image->shape(), options.channels);
    const int components = options.component == SobelComponent::XY ? 2 : 1;
    const Image& source = sharesLumaLaunch(*image, options.channels) ? *nextLuma++ : *(nextOther++)->get();
    kernels.push_back({.source = source.view(),
                       .target = results.add(*image, channels * components, picture),
                       .channels = channels,
                       .component = options.component,
                       .taps = kSobelTaps[int(options.filter)],
                       .border = options.border});
  }
  runBatch(stream, kernels);
  return std::move(results).finish();
}

Image sobel(Stream& stream, const Image& image, const SobelOptions& options,
            const std::optional<Picture>& picture) {
  const SobelJob job{&image, options, picture};
  return std::move(sobel(stream, {&job, 1}).front());
}

Interval sobelRange(const SobelOptions& options, SampleType type) {
  if (options.component == SobelComponent::Direction) return {-180, 180};
  const SobelTaps& taps = kSobelTaps[int(options.filter)];
  double smooth = taps.smooth[0];
  double derive = 0;
  for (int k = 1; k <= taps.radius; ++k) {
    smooth += 2 * taps.smooth[k];
    derive += taps.derive[k];
  }
  const double step = whiteOf(type) * smooth * derive;
  return {options.component == SobelComponent::Magnitude ? 0 : -step, step};
}

Image gradient(Stream& stream, const Slice& slice, const GradientOptions& options,
               const std::optional<Picture>& picture) {
  if (options.component == GradientComponent::Z && !slice.inVolume)
    throw Error("only a volume has a z derivative");
  checkSlice(slice);
  const FilterInput page(stream, slice.page, options.channels);
  const FilterInput before(stream, slice.before, options.channels);
  const FilterInput after(stream, slice.after, options.channels);
  const DifferenceSource source =
      differenceSourceOf({page.get(), before.get(), after.get(), slice.inVolume}, options.spacing);
  const bool all = options.component == GradientComponent::All;
  const GradientKernel kernel{.source = source,
                              .channels = filteredCount(slice.page->shape(), options.channels),
                              .firstAxis = all ? 0 : axisOf(options.component),
                              .axisCount = all ? source.axes : 1};
  return runInto(stream, kernel, *slice.page, kernel.channels * kernel.axisCount, picture);
}

Interval gradientRange(const GradientOptions& options, bool inVolume, SampleType type) {
  const Spacing& spacing = options.spacing;
  const double finest = options.component == GradientComponent::All
                            ? *std::min_element(spacing.begin(), spacing.begin() + (inVolume ? 3 : 2))
                            : spacing.at(axisOf(options.component));
  const double step = whiteOf(type) / (2 * finest);
  return {-step, step};
}

Image gradientMagnitude(Stream& stream, const Slice& slice, const Spacing& spacing,
                        const std::optional<Picture>& picture) {
  checkSlice(slice);
  const FilterInput page = FilterInput::colours(stream, slice.page);
  const FilterInput before = FilterInput::colours(stream, slice.before);
  const FilterInput after = FilterInput::colours(stream, slice.after);
  const DifferenceSource source =
      differenceSourceOf({page.get(), before.get(), after.get(), slice.inVolume}, spacing);
  return runInto(stream, MagnitudeKernel{.source = source}, *slice.page, 1, picture);
}

Image fieldLength(Stream& stream, const Image& field, const std::optional<Picture>& picture) {
  if (field.channels() != 2 && field.channels() != 3) {
    throw Error(
        "a vector field has 2 or 3 channels, but this is {}; leave out --field for an image's gradient",
        describe(field.shape()));
  }
  const FilterInput input(stream, &field, FilteredChannels::All);
  return runInto(stream, FieldLengthKernel{.source = input.get()->view()}, field, 1, picture);
}

}  // namespace warpix
