#include "commands/common/derivative_job.hpp"

#include <cfloat>

#include "commands/framework/image_job.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "vision/convert.hpp"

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

/// One input on its way through a DerivativeJob.
class DerivativeTask {
 public:
  DerivativeTask(const DerivativeJob& job, const RangeRequest& range, bool perChannel, ImageTask& image)
      : job_(job), range_(range), image_(image) {
    ImageStorage& storage = image.storage();
    const bool exact = holdsExactFloats(image.outputFormat()) && !range.given &&
                       storage.depth.value_or(SampleType::F32) == SampleType::F32;
    const std::string_view format = nameOf(image.outputFormat());
    const bool floatsOnly = format == "pfm" || format == "hdr";
    if (!exact) pictureType_ = storage.depth.value_or(floatsOnly ? SampleType::F32 : SampleType::U8);
    // In a picture, the derivative of alpha would pass for alpha and hide the rest.
    if (perChannel) channels_ = exact ? FilteredChannels::All : FilteredChannels::Colours;
    if (!job.readsVectors) background_ = storage.background;
    storage.background.clear();
    storage.keepsColours = false;
  }

  void run() {
    if (image_.storage().write.volume) return runOnVolume();
    image_.applyToPages([&](const ImageShape& page) {
      PagePlan plan = prepare(page);
      plan.apply = [&](Stream& stream, Image pixels) {
        const Image flat = flattened(stream, std::move(pixels));
        return job_.apply(stream, {&flat}, channels_, pictureFor(flat.type()));
      };
      return plan;
    });
  }

 private:
  bool flattens(const ImageShape& page) const { return !background_.empty() && page.hasAlpha(); }

  Image flattened(Stream& stream, Image page) const {
    if (!flattens(page.shape())) return page;
    const ImageShape flat{page.width(), page.height(), page.shape().colourChannels(), page.type()};
    const std::array<float, 4> colour = channelValues(background_, flat, "--background");
    return flattenAlpha(stream, page, {colour[0], colour[1], colour[2]});
  }

  std::optional<Picture> pictureFor(SampleType inputType) const {
    if (!pictureType_) return {};
    return Picture{range_.given ? range_.interval : job_.defaultRange(inputType), *pictureType_};
  }

  bool findsRange() const { return range_.given && !range_.interval; }

  /// Tells the writer what the channels are, and gives a plan without its `apply`.
  PagePlan prepare(const ImageShape& page) {
    const int filtered = filteredCount(
        page, flattens(page) && channels_ == FilteredChannels::All ? FilteredChannels::Colours : channels_);
    ImageShape output{page.width, page.height, filtered * job_.components, SampleType::F32};
    image_.storage().write.vectorComponents = job_.components > 1 ? job_.components
                                              : output.hasAlpha() ? filtered
                                                                  : 0;
    // Luma or the flattened page, and the floats behind an automatic range.
    const uint64_t scratch = 2 * page.storageBytes() + (findsRange() ? output.storageBytes() : 0);
    output.type = pictureType_.value_or(SampleType::F32);
    constexpr double kSecondsPerSample = 1e-9;
    return {.output = output,
            .scratchBytes = scratch,
            .cpuSeconds = kSecondsPerSample * double(page.pixels() * output.channels)};
  }

  /// Holds three pages at a time, whatever the volume's depth.
  void forEachSlice(Stream& stream, const std::function<Image()>& readPage,
                    const std::function<void(const Slice&)>& visit) {
    const int depth = image_.reader().pageCount();
    Image before;
    Image page = flattened(stream, readPage());
    for (int z = 0; z < depth; ++z) {
      Image after = z + 1 < depth ? flattened(stream, readPage()) : Image();
      visit({&page, z > 0 ? &before : nullptr, z + 1 < depth ? &after : nullptr, true});
      before = std::exchange(page, std::move(after));
    }
  }

  /// All pages share one range, so the volume is read twice.
  Interval rangeOfVolume(Stream& stream) {
    ImageReader reader(image_.task().open(), image_.task().settings().read);
    AutomaticRange range;
    forEachSlice(
        stream, [&] { return stream.toDevice(reader.read()); },
        [&](const Slice& slice) { range.add(stream, job_.apply(stream, slice, channels_, {})); });
    return range.interval();
  }

  void runOnVolume() {
    const ImageShape page = image_.reader().shape();
    const PagePlan plan = prepare(page);
    image_.describe(page, plan.output);
    if (image_.skipped()) return;
    image_.task().reserve(4 * page.storageBytes() + 2 * plan.output.storageBytes() + plan.scratchBytes);
    Stream& stream = image_.task().stream(plan.cpuSeconds * image_.reader().pageCount());
    std::optional<Picture> picture = pictureFor(page.type);
    if (findsRange()) picture = Picture{rangeOfVolume(stream), pictureType_.value_or(SampleType::U8)};
    forEachSlice(
        stream, [&] { return image_.readPage(stream); },
        [&](const Slice& slice) { image_.writePage(stream, job_.apply(stream, slice, channels_, picture)); });
  }

  const DerivativeJob& job_;
  const RangeRequest& range_;
  ImageTask& image_;
  /// Empty for exact results.
  std::optional<SampleType> pictureType_;
  FilteredChannels channels_ = FilteredChannels::Luma;
  std::vector<double> background_;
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
  const RangeRequest range = rangeRequestOf(call.arguments);
  const bool perChannel = call.arguments.has("--per-channel");
  const bool picturesToStdout =
      job.defaultFormat.empty() && call.arguments.optionalText("--depth") != "float";
  return runImageJob(
      call, {.process = [&](ImageTask& image) { DerivativeTask(job, range, perChannel, image).run(); },
             .defaultFormat = job.defaultFormat,
             .stdoutFormat = picturesToStdout ? "pnm" : "npy"});
}

}  // namespace warpix
