#include "pipeline/compare/image_pair.hpp"

#include "formats/image/stored_numbers.hpp"
#include "pipeline/other_file.hpp"
#include "vision/compare/slack.hpp"

namespace warpix {
namespace {

/// Whether an array of three axes is (D,H,W). Where the shape leaves that open, an image beside it tells.
bool isVolume(const NpyShape& axes, const ComparedFile& other, const ReadOptions& options) {
  if (axes.size() != 3 || axes[2] <= kMostInterleaved) return false;
  try {
    if (other.exists && !npyHeaderOf(other))
      return uint64_t(ImageReader(other.open(), options).shape().channels) != axes[2];
  } catch (const Error&) {
    // It is reported when that side is opened.
  }
  return !endsInChannels(axes);
}

ImageReader readerOfCompared(const FilePair& pair, bool isGolden, ReadOptions options) {
  const ComparedFile& file = isGolden ? pair.golden : pair.actual;
  const std::optional<NpyHeader> array = npyHeaderOf(file);
  options.volume = array && isVolume(array->shape, isGolden ? pair.actual : pair.golden, options);
  return {file.open(), options};
}

/// Empty for a format whose floats can only be f32.
std::vector<NumberType> numbersOfPages(const ComparedFile& file, int pageCount) {
  ByteSource source = file.open();
  if (isNpy(source.peek(kNpyMagicBytes))) return std::vector(pageCount, readNpyHeader(source).type);
  return tiffNumberTypes(source);
}

/// Infinite if the page holds an infinity, which may stand for any double beyond the range of f32.
double roundingErrorOf(const Image& page, NumberType stored) {
  float largest = 0;
  for (int y = 0; y < page.height(); ++y) {
    for (const float sample : std::span(page.row<float>(y), size_t(page.width()) * page.channels())) {
      if (!page.shape().hasNoData || sample != page.shape().noData())
        largest = std::max(largest, std::fabs(sample));
    }
  }
  if (stored.kind != NumberType::Kind::Float && largest < 0x1p24) return 0;
  return std::max(largest, std::numeric_limits<float>::min()) * 0x1p-24;
}

/// How the next pages of the two files differ in form, or "".
std::string mismatchOfForm(ComparedImage& golden, ComparedImage& actual, const Convert& convert) {
  const ImageShape goldenShape = golden.planOf(convert).shape, actualShape = actual.planOf(convert).shape;
  if (!haveSameSamples(goldenShape, actualShape))
    return fmt::format("{} where the golden is {}", describe(actualShape), describe(goldenShape));
  const NumberType expected = golden.storedNumbers();
  const NumberType found = actual.storedNumbers();
  if (golden.shape().type != SampleType::F32 || found == expected) return "";
  return fmt::format("stored as {}{} where the golden is {}{}", char(found.kind), found.bytes,
                     char(expected.kind), expected.bytes);
}

std::string noDataText(const ImageShape& shape) {
  return !shape.hasNoData             ? "not set"
         : std::isnan(shape.noData()) ? "NaN"
                                      : fmt::format("{}", shape.noData());
}

/// The figures of the pages so far.
class PageTotals {
 public:
  PageTotals(const Criteria& criteria, bool withSsim) : criteria_(criteria), withSsim_(withSsim) {}

  /// The images are on the host, or if nothing is ignored or may move, on the stream's device. Their no-data
  /// is rewritten. Samples that `rounding` may have brought within the tolerance differ.
  Difference add(Stream& stream, Image& golden, Image& actual, double rounding) {
    tolerance_ = std::max(0.0, criteria_.tolerance - rounding);
    const ImageShape& shape = golden.shape();
    IgnoredArea ignored(shape, criteria_.ignored);
    ignoresAPage_ = ignoresAPage_ || ignored.coversAll();
    reconcileGaps(golden, actual, ignored);
    const Image hidden = ignored.boxes().empty() ? Image() : ignored.hideIn(actual, golden);
    const Image& judged = ignored.boxes().empty() ? actual : hidden;
    Image copies[2];
    const auto onDevice = [&](const Image& image, Image& copy) -> const Image& {
      return stream.onGpu() && image.onHost() && shape.channels <= kMostInterleaved
                 ? copy = stream.copyToDevice(image)
                 : image;
    };
    Difference page = measure(stream, onDevice(golden, copies[0]), onDevice(judged, copies[1]), ignored);
    if (criteria_.slack != 0 && page.differing != 0) {
      Stream cpu(stream.threads());
      const Image forgiven = forgiveShifts(stream.threads(), golden, judged, tolerance_, criteria_.slack);
      const Difference rest = measureDifference(cpu, golden, forgiven, tolerance_);
      page.differing = rest.differing;
      page.bounds = rest.bounds;
    }

    const uint64_t pixels = shape.pixels() - ignored.count();
    const double white = whiteOf(shape.type);
    difference_.add(page);
    pixels_ += pixels;
    samples_ += pixels * shape.channels;
    squares_ += page.squares / (white * white);
    return page;
  }

  const PixelBounds& bounds() const { return difference_.bounds; }
  bool ignoresAPage() const { return ignoresAPage_; }

  PairFigures figures() const {
    const bool equal = difference_.largest == 0;
    std::optional<double> ssim = ssimSeesAll_ ? similarity_.mean() : std::nullopt;
    // Rounding must not make images that differ pass as identical.
    if (ssim && !equal) ssim = std::min(*ssim, std::nextafter(1.0, 0.0));
    return {pixels_, difference_.differing,
            difference_.largest == kInfiniteDistance ? HUGE_VAL : difference_.largest,
            peakSignalToNoise(equal ? 0 : squares_ / double(samples_)), ssim};
  }

 private:
  Difference measure(Stream& stream, const Image& golden, const Image& actual, const IgnoredArea& ignored) {
    const Difference page = measureDifference(stream, golden, actual, tolerance_);
    if (!withSsim_) return page;
    const Similarity similarity = page.largest == 0 ? Similarity{0, ssimWindows(golden.shape(), ignored)}
                                                    : measureSimilarity(stream, golden, actual, ignored);
    similarity_.loss += similarity.loss;
    similarity_.windows += similarity.windows;
    if (page.largest == kInfiniteDistance || (page.largest != 0 && similarity.windows == 0))
      ssimSeesAll_ = false;
    return page;
  }

  const Criteria& criteria_;
  bool withSsim_;
  double tolerance_ = 0;
  Difference difference_;
  uint64_t pixels_ = 0;
  uint64_t samples_ = 0;
  /// In units of white, since pages may be of different depths.
  double squares_ = 0;
  Similarity similarity_;
  /// SSIM is blind to a NaN, and to a page that is smaller than its window.
  bool ssimSeesAll_ = true;
  bool ignoresAPage_ = false;
};

}  // namespace

std::string goldenErrorPrefix(const ComparedFile& golden) { return fmt::format("golden {}: ", golden.path); }

std::optional<NpyHeader> npyHeaderOf(const ComparedFile& file) {
  ByteSource source = file.open();
  if (!isNpy(source.peek(kNpyMagicBytes))) return std::nullopt;
  return readNpyHeader(source);
}

bool endsInChannels(const NpyShape& axes) {
  const uint64_t last = axes.back();
  return last <= kMostInterleaved || (last <= kMaxBands && last < std::min(axes.end()[-2], axes.end()[-3]));
}

Warning allIgnoredWarning() { return Warning("--ignore covers the whole image, so no pixel was compared"); }

ComparedImage::ComparedImage(const FilePair& pair, bool isGolden, ReadOptions options)
    : errorPrefix_(isGolden ? goldenErrorPrefix(pair.golden) : ""),
      reader_(withErrorPrefix(errorPrefix_, [&] { return readerOfCompared(pair, isGolden, options); })),
      pageNumbers_(withErrorPrefix(
          errorPrefix_, [&] { return numbersOfPages(isGolden ? pair.golden : pair.actual, pageCount()); })) {}

Warnings ComparedImage::takeWarnings() {
  Warnings warnings = reader_.takeWarnings();
  std::erase(warnings, roundedIntegersWarning());
  return errorPrefix_.empty() ? warnings : warningsOfOtherFile(errorPrefix_, warnings);
}

Plan ComparedImage::planOf(const Convert& convert) {
  const ImageShape stored = shape();
  return withErrorPrefix(errorPrefix_, [&] { return convert.plan({stored}); });
}

Image ComparedImage::convertOnHost(ThreadPool& threads, const Convert& convert, Image page) const {
  Stream cpu(threads);
  return withErrorPrefix(errorPrefix_, [&] { return convert.converted(cpu, std::move(page)); });
}

ImageShape ComparedImage::shape() {
  return withErrorPrefix(errorPrefix_, [&] { return reader_.shape(); });
}

NumberType ComparedImage::storedNumbers() const {
  return pagesRead_ < pageNumbers_.size() ? pageNumbers_[pagesRead_] : kNumberTypeOf<float>;
}

Image ComparedImage::read(std::optional<Image> decoded) {
  Image page = decoded ? std::move(*decoded) : withErrorPrefix(errorPrefix_, [&] { return reader_.read(); });
  if (reader_.roundsSamples() && page.type() == SampleType::F32 && storedNumbers().exceedsFloat()) {
    roundingError_ = std::max(roundingError_, roundingErrorOf(page, storedNumbers()));
  } else {
    converted_ = converted_ || reader_.roundsSamples();
  }
  ++pagesRead_;
  return page;
}

Finding compareImageFiles(Task& task, ComparedImage& golden, ComparedImage& actual, const Criteria& criteria,
                          FindingNeeds needs) {
  Finding finding;
  const int pageCount = golden.pageCount();
  if (actual.pageCount() != pageCount)
    finding.mismatch =
        fmt::format("{} where the golden has {}", counted(actual.pageCount(), "page"), pageCount);
  const Convert convert(criteria.conversion);
  PageTotals totals(criteria, needs.ssim);
  std::pair<uint64_t, float> worst;
  uint64_t reserved = 0;
  for (int page = 1; page <= pageCount; ++page) {
    const ImageShape expected = golden.planOf(convert).shape;
    const ImageShape found = actual.planOf(convert).shape;
    const bool converts = golden.planOf(convert).changesPixels || actual.planOf(convert).changesPixels;
    if (const std::string form = mismatchOfForm(golden, actual, convert);
        !form.empty() && finding.mismatch.empty())
      finding.mismatch = (pageCount > 1 ? fmt::format("page {} is ", page) : "") + form;
    const bool mismatched = !finding.mismatch.empty();
    if (mismatched && !needs.pages) break;
    // Besides the pages there may be a copy with boxes hidden, the worst pages so far, and pictures.
    const uint64_t bytes = (expected.storageBytes() + found.storageBytes()) * (needs.pages           ? 4
                                                                               : criteria.slack != 0 ? 3
                                                                                                     : 2) +
                           (converts ? golden.shape().storageBytes() + actual.shape().storageBytes() : 0);
    if (bytes > reserved) task.reserve(reserved = bytes);
    const std::array readers = {&golden.reader(), &actual.reader()};
    const bool onDevice = !mismatched && !converts && criteria.ignored.empty() && criteria.slack == 0 &&
                          !expected.hasNoData && !found.hasNoData;
    double seconds = mismatched ? 0 : comparisonCpuSeconds(expected, needs.ssim) * pageCount;
    for (ImageReader* reader : readers)
      seconds += onDevice ? reader->deviceDecoding().value_or(DeviceDecoding()).cpuSeconds : 0;
    Stream& stream = task.stream(seconds);
    std::vector<std::optional<Image>> decoded(2);
    if (onDevice && stream.onGpu()) decoded = readOnDevice(stream, readers);
    std::array<Image, 2> pages;
    task.threads().forEach(2, [&](size_t side) {
      const ScopedTimer timer(task.profile(), "decode");
      pages.at(side) = (side == 0 ? golden : actual).read(std::move(decoded[side]));
    });
    if (converts) {
      pages = {golden.convertOnHost(task.threads(), convert, std::move(pages[0])),
               actual.convertOnHost(task.threads(), convert, std::move(pages[1]))};
    }
    if (!mismatched) {
      if (finding.warnings.empty() && noDataText(found) != noDataText(expected)) {
        finding.warnings.add("no-data is {} where the golden's is {}", noDataText(found),
                             noDataText(expected));
      }
      const Difference difference =
          totals.add(stream, pages[0], pages[1], golden.roundingError() + actual.roundingError());
      if (std::pair(difference.differing, difference.largest) <= worst) continue;
      worst = {difference.differing, difference.largest};
    }
    finding.page = pageCount > 1 ? page : 0;
    if (needs.pages) finding.pages = {stream.toHost(std::move(pages[0])), stream.toHost(std::move(pages[1]))};
    if (mismatched) break;
  }
  if (totals.ignoresAPage()) finding.warnings.push_back(allIgnoredWarning());
  finding.figures = totals.figures();
  finding.bounds = totals.bounds();
  return finding;
}

}  // namespace warpix
