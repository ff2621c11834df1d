#include "commands/common/derivative_job.hpp"

#include <cfloat>

#include "core/error.hpp"
#include "core/text.hpp"
#include "pipeline/sinks/image_sink.hpp"

namespace warpix {
namespace {

/// What --range asks for: nothing, an interval, or "auto".
struct RangeRequest {
  bool given = false;
  std::optional<Interval> interval;
};

RangeRequest rangeRequestOf(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.optionalText("--range");
  if (!text || *text == "auto") return {.given = text.has_value()};
  const std::vector<std::string_view> ends = split(*text, ':');
  const double low = parseNumber(ends.front()).value_or(NAN);
  const double high = parseNumber(ends.back()).value_or(NAN);
  const bool valid = ends.size() == 2 && low >= -FLT_MAX && high <= FLT_MAX && high - low >= kNarrowestRange;
  if (!valid) arguments.reject("--range", "auto, or LO:HI with LO below HI");
  return {true, Interval{low, high}};
}

/// What a DerivativeJob does to the pages that go to one format.
class DerivativeStep {
 public:
  DerivativeStep(const DerivativeJob& job, const Arguments& arguments, const ImageFormat& format)
      : job_(job), range_(rangeRequestOf(arguments)) {
    const ImageStorage storage = storageOf(arguments);
    const bool exact = holdsExactFloats(format) && !range_.given &&
                       storage.depth.value_or(SampleType::F32) == SampleType::F32;
    const bool floatsOnly = nameOf(format) == "pfm" || nameOf(format) == "hdr";
    if (!exact) pictureType_ = storage.depth.value_or(floatsOnly ? SampleType::F32 : SampleType::U8);
    // In a picture, the derivative of alpha would pass for alpha and hide the rest.
    if (arguments.has("--per-channel")) channels_ = exact ? FilteredChannels::All : FilteredChannels::Colours;
    if (!job.readsVectors) flattening_.background = storage.background;
  }

  PagePlan plan(const ImageShape& page) const {
    ImageShape output{page.width, page.height, filteredIn(page) * job_.components, SampleType::F32};
    // Luma or the flattened page, and the floats behind an automatic range.
    const uint64_t scratch = 2 * page.storageBytes() + (findsRange() ? output.storageBytes() : 0);
    output.type = pictureType_.value_or(SampleType::F32);
    constexpr double kSecondsPerSample = 1e-9;
    const auto apply = [this](Stream& stream, const Image& pixels) {
      const std::optional<Image> flat = flattening_.flattened(stream, pixels);
      return job_.apply(stream, {flat ? &*flat : &pixels}, channels_, pictureFor(pixels.type()));
    };
    return {.output = output,
            .scratchBytes = scratch,
            .cpuSeconds = kSecondsPerSample * double(page.pixels() * output.channels),
            .apply = apply,
            .measures = true,
            .readsVectors = job_.readsVectors};
  }

  /// As plan(), for a result that a further step takes as an image.
  PagePlan planInsideChain(const ImageShape& page) const {
    if (job_.components > 1 && filteredIn(page) > 1)
      throw Error("a vector for each channel is no image, so no step can follow it");
    return plan(page);
  }

  void write(ImageTask& image) const {
    ImageStorage& storage = image.storage();
    storage.background.clear();
    storage.keepsColours = false;
    if (storage.write.volume) return writeVolume(image);
    image.applyToPages([&](const ImageShape& page) { return planForWriter(page); });
  }

 private:
  int filteredIn(const ImageShape& page) const {
    const bool losesAlpha = flattening_.converted(page) != page && channels_ == FilteredChannels::All;
    return filteredCount(page, losesAlpha ? FilteredChannels::Colours : channels_);
  }

  std::optional<Picture> pictureFor(SampleType inputType) const {
    if (!pictureType_) return {};
    return Picture{range_.given ? range_.interval : job_.defaultRange(inputType), *pictureType_};
  }

  bool findsRange() const { return range_.given && !range_.interval; }

  /// As plan(), with a result that tells the writer what its channels are.
  PagePlan planForWriter(const ImageShape& page) const {
    PagePlan result = plan(page);
    result.apply = [this, apply = result.apply](Stream& stream, const Image& pixels) {
      return asNumbers(apply(stream, pixels));
    };
    return result;
  }

  Image asNumbers(Image image) const {
    image.setKind(ChannelKind::Numbers, job_.components);
    return image;
  }

  /// Holds three pages at a time, whatever the volume's depth.
  void forEachSlice(Stream& stream, PageReader& pages, const std::function<void(const Slice&)>& visit) const {
    const int depth = pages.pageCount();
    Image before;
    Image page = flattening_.converted(stream, pages.read(stream));
    for (int z = 0; z < depth; ++z) {
      Image after = z + 1 < depth ? flattening_.converted(stream, pages.read(stream)) : Image();
      visit({&page, z > 0 ? &before : nullptr, z + 1 < depth ? &after : nullptr, true});
      before = std::exchange(page, std::move(after));
    }
  }

  /// All pages share one range, so the volume is read twice.
  Interval rangeOfVolume(Stream& stream, PageReader pages) const {
    AutomaticRange range;
    forEachSlice(stream, pages,
                 [&](const Slice& slice) { range.add(stream, job_.apply(stream, slice, channels_, {})); });
    return range.interval();
  }

  void writeVolume(ImageTask& image) const {
    PageReader& pages = image.pages();
    const ImageShape page = pages.page();
    const PagePlan plan = planForWriter(page);
    image.describe(pages.trace());
    if (image.skipped()) return;
    Stream& stream = pages.prepare(2 * (page.storageBytes() + plan.output.storageBytes()) + plan.scratchBytes,
                                   plan.cpuSeconds);
    std::optional<Picture> picture = pictureFor(page.type);
    if (findsRange())
      picture = Picture{rangeOfVolume(stream, pages.reopened()), pictureType_.value_or(SampleType::U8)};
    forEachSlice(stream, pages, [&](const Slice& slice) {
      image.writePage(stream, asNumbers(job_.apply(stream, slice, channels_, picture)));
    });
  }

  const DerivativeJob& job_;
  RangeRequest range_;
  /// Empty for exact results.
  std::optional<SampleType> pictureType_;
  FilteredChannels channels_ = FilteredChannels::Luma;
  /// Holds --background alone, which applies to the input.
  ImageStorage flattening_;
};

}  // namespace

Options derivativeOutputOptions() {
  return Options{{"--range", "LO:HI|auto",
                  "Write a picture from black at LO to white at HI (default: a full step's response; npy, "
                  "tif and pfm stay exact)"}} +
         imageOutputOptions();
}

Option perChannelOption() { return {"--per-channel", "", "Differentiate each channel rather than luma"}; }

Options volumeOptions() {
  return {
      {"--volume", "", "Read a multi-page TIFF or a (D,H,W) NPY array as one volume"},
      {"--spacing", "X,Y[,Z]", "The distance between samples along each axis", "1,1"},
  };
}

Spacing spacingOf(const Arguments& arguments) {
  const std::vector<double> values = arguments.numbers("--spacing", 2, 3);
  if (values.size() == 3 && !arguments.has("--volume"))
    throw UsageError("--spacing has a Z value, which needs --volume");
  Spacing spacing = kUnitSpacing;
  for (size_t axis = 0; axis < values.size(); ++axis) {
    if (values[axis] < kSpacingLimits.low || values[axis] > kSpacingLimits.high) {
      arguments.reject("--spacing",
                       fmt::format("distances from {:g} to {:g}", kSpacingLimits.low, kSpacingLimits.high));
    }
    spacing.at(axis) = values[axis];
  }
  return spacing;
}

int runDerivativeJob(Invocation& call, const DerivativeJob& job) {
  const Arguments& arguments = call.arguments;
  // Inside a chain the result is what NPY would hold. Making the step also checks the flags.
  const DerivativeStep inner(job, arguments, *findImageFormat("npy"));
  if (call.runRest) {
    if (arguments.has("--volume")) throw UsageError("--volume is only for the last step of a chain");
    return runImageStep(call, {.plan = [&](const ImageShape& page) { return inner.planInsideChain(page); }});
  }
  const bool picturesToStdout = job.defaultFormat.empty() && arguments.optionalText("--depth") != "float";
  return runImageJob(
      call, {.process =
                 [&](ImageTask& image) { DerivativeStep(job, arguments, image.outputFormat()).write(image); },
             .defaultFormat = job.defaultFormat,
             .stdoutFormat = picturesToStdout ? "pnm" : "npy"});
}

}  // namespace warpix
