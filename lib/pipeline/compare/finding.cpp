#include "pipeline/compare/finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "formats/data/number_comparison.hpp"
#include "formats/image/appended.hpp"
#include "io/text_file.hpp"
#include "io/zip.hpp"
#include "pipeline/compare/image_pair.hpp"
#include "pipeline/sink.hpp"

namespace warpix {
namespace {

Finding findingOfNumbers(NumberDifference numbers) {
  return {.mismatch = std::move(numbers.mismatch),
          .figures = {numbers.total, numbers.differing, numbers.largest},
          .unit = "number",
          .place = std::move(numbers.first)};
}

bool isImageArray(const NpyHeader& array) {
  const NpyShape& axes = array.shape;
  return array.type.isNumber() && array.count() != 0 &&
         (axes.size() == 2 || axes.size() == 3 || (axes.size() == 4 && endsInChannels(axes)));
}

/// Nothing if the headers are not an image's.
std::optional<ComparedImage> openIfImage(const Task& task, const FilePair& pair, bool golden) {
  try {
    return ComparedImage(pair, golden, task.settings().read);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Only a record shows the figures of equal files. They, and the check of --ignore, need no more than the
/// size.
Finding findingOfEqualBytes(const Task& task, const FilePair& pair, const Criteria& criteria) {
  Finding finding;
  if (!task.settings().json && criteria.ignored.empty()) return finding;
  if (std::optional<ComparedImage> image = openIfImage(task, pair, false)) {
    const ImageShape shape = image->shape();
    const IgnoredArea ignored(shape, criteria.ignored);
    if (ignored.coversAll()) finding.warnings.push_back(allIgnoredWarning());
    finding.figures.ssim = Similarity{0, ssimWindows(shape, ignored)}.mean();
  }
  return finding;
}

Finding findingOfLoneFile(Task& task, const FilePair& pair, FindingNeeds needs) {
  const bool missing = pair.golden.exists;
  Finding finding{.mismatch = missing ? "missing: only the golden exists" : "extra: it has no golden"};
  if (!needs.pages) return finding;
  if (std::optional<ComparedImage> image = openIfImage(task, pair, missing)) {
    task.reserve(3 * image->shape().storageBytes());
    try {
      (missing ? finding.pages.golden : finding.pages.actual) = image->read();
    } catch (const Error& error) {
      finding.mismatch += fmt::format(" ({})", error.what());
    }
  }
  return finding;
}

NumberDifference compareArrayFiles(Task& task, const FilePair& pair, const NpyHeader& array, double tolerance,
                                   const ElementFilter& counts = {}) {
  task.reserve(3 * array.dataBytes());
  ByteSource golden = pair.golden.open();
  ByteSource actual = pair.actual.open();
  return compareArrays(golden, actual, tolerance, counts);
}

/// Images are compared as f32, which rounds wider numbers. This takes the count from the numbers themselves.
void recountExactly(Task& task, const FilePair& pair, const NpyHeader& array, const ImageShape& shape,
                    const Criteria& criteria, Finding& finding) {
  const IgnoredArea ignored(shape, criteria.ignored);
  const uint64_t rowSamples = uint64_t(shape.width) * shape.channels;
  const NumberDifference exact =
      compareArrayFiles(task, pair, array, criteria.tolerance, [&](uint64_t index) {
        return ignored.empty() ||
               ignored.mask().row(int(index / rowSamples % shape.height))[index % rowSamples] == 0;
      });
  PairFigures& figures = finding.figures;
  if (figures.largest == 0 && exact.largest != 0) figures.psnr = figures.ssim = std::nullopt;
  figures = {exact.total, exact.differing, exact.largest, figures.psnr, figures.ssim};
  finding.mismatch = exact.mismatch;
  finding.unit = "number";
  finding.place = exact.first;
  if (exact.differing == 0) finding.bounds = {};
}

/// Whether the verdict depends on the count of differing pixels.
bool restsOnCount(const Criteria& criteria, const PairFigures& figures) {
  return criteria.maxDiffering || (criteria.minSsim ? !figures.ssim : !criteria.minPsnr);
}

/// Whether PSNR and SSIM meet their limits even if each difference of samples is wrong by `error`.
bool meetsLimitsDespite(double error, const Criteria& criteria, const PairFigures& figures) {
  // SSIM's two constants keep its slope below this, with white at 1.
  constexpr double kSteepestSsim = 400;
  const auto rootMeanSquareAt = [](double psnr) { return std::pow(10.0, -psnr / 20); };
  if (error == 0) return true;
  if (criteria.minSsim && figures.ssim.value_or(1) - kSteepestSsim * error < *criteria.minSsim) return false;
  return !criteria.minPsnr ||
         rootMeanSquareAt(figures.psnr.value_or(HUGE_VAL)) + error <= rootMeanSquareAt(*criteria.minPsnr);
}

Bytes appendedPicturesOf(const ComparedFile& file) {
  ByteSource source = file.open();
  if (!asText(source.peek(kJpegStart.size())).starts_with(kJpegStart)) return {};
  const ByteSpan pictures = picturesAfterJpeg(source.rest());
  return {pictures.begin(), pictures.end()};
}

Finding examineImages(Task& task, const FilePair& pair, const Criteria& criteria, FindingNeeds needs,
                      std::optional<NpyHeader> array) {
  ComparedImage golden(pair, true, task.settings().read);
  ComparedImage actual(pair, false, task.settings().read);
  const ImageShape shape = golden.shape();
  const Convert convert(criteria.conversion);
  // What is converted, or may have moved, cannot be recounted from the array's numbers.
  if (golden.planOf(convert).changesPixels || actual.planOf(convert).changesPixels || criteria.slack != 0)
    array.reset();
  Finding finding = compareImageFiles(task, golden, actual, criteria, needs);
  for (ComparedImage* side : {&actual, &golden})
    std::ranges::move(side->takeWarnings(), std::back_inserter(finding.warnings));
  double rounding = golden.roundingError() + actual.roundingError();
  if (array && finding.mismatch.empty() && array->type.exceedsFloat()) {
    const double largestAsRead = finding.figures.largest;
    recountExactly(task, pair, *array, shape, criteria, finding);
    rounding = std::min(rounding, largestAsRead + finding.figures.largest);
  }
  if (!finding.mismatch.empty() || !criteria.admit(finding.figures)) return finding;

  // The pair would pass, so nothing that reading has lost may speak against it.
  const bool counts = !array && restsOnCount(criteria, finding.figures);
  if ((counts && rounding > criteria.tolerance) || !meetsLimitsDespite(rounding, criteria, finding.figures)) {
    finding.mismatch = fmt::format(
        "the samples are too wide to compare exactly: rounding to f32 could hide "
        "differences of {:.3g}; loosen the limits by as much",
        rounding);
  } else if (counts && criteria.tolerance == 0 && (golden.wasConverted() || actual.wasConverted())) {
    finding.mismatch =
        "the bytes differ, and CMYK or premultiplied samples cannot be compared exactly; "
        "--tolerance 0.5 compares them as they are read";
  } else if (appendedPicturesOf(pair.golden) != appendedPicturesOf(pair.actual)) {
    finding.mismatch = "the pictures that are appended to the JPEG differ";
  }
  return finding;
}

Finding examineArchives(Task& task, ByteSpan golden, ByteSpan actual, const std::string& goldenPrefix,
                        double tolerance) {
  // Each side is held as members, and again as arrays.
  const uint64_t allowance = std::max(kZipAllowance, task.settings().memoryBytes / 8);
  const uint64_t contents =
      withErrorPrefix(goldenPrefix, [&] { return zipContentBytes(golden, allowance); }) +
      zipContentBytes(actual, allowance);
  task.reserve(golden.size() + actual.size() + 2 * contents);
  return findingOfNumbers(compareArchives(golden, actual, tolerance, allowance));
}

Finding examineContents(Task& task, const FilePair& pair, const Criteria& criteria, FindingNeeds needs) {
  const std::string prefix = goldenErrorPrefix(pair.golden);
  const std::optional<NpyHeader> expected = withErrorPrefix(prefix, [&] { return npyHeaderOf(pair.golden); });
  const std::optional<NpyHeader> found = npyHeaderOf(pair.actual);
  if (expected && found) {
    if (expected->type == found->type && isImageArray(*expected) && isImageArray(*found))
      return examineImages(task, pair, criteria, needs, expected);
    return findingOfNumbers(compareArrayFiles(task, pair, *expected, criteria.tolerance));
  }
  const std::string extension = extensionOf(pair.name);
  if (isImageExtension(extension) || (openIfImage(task, pair, true) && openIfImage(task, pair, false)))
    return examineImages(task, pair, criteria, needs, std::nullopt);

  ByteSource golden = pair.golden.open();
  ByteSource actual = pair.actual.open();
  constexpr std::array kTextExtensions = {"csv", "tsv", "json", "jsonl", "ndjson", "txt", "yml", "yaml"};
  const bool text = std::ranges::count(kTextExtensions, extension) != 0;
  if (!text &&
      !(extension == "npz" && isZip(golden.peek(kZipMagicBytes)) && isZip(actual.peek(kZipMagicBytes))))
    return {.mismatch = "the bytes differ"};
  task.reserve(golden.size().value_or(0) + actual.size().value_or(0));
  if (!text) return examineArchives(task, golden.rest(), actual.rest(), prefix, criteria.tolerance);
  std::string converted[2];
  return findingOfNumbers(
      compareTexts(withErrorPrefix(prefix, [&] { return decodeText(readAtMost(golden), converted[0]); }),
                   decodeText(readAtMost(actual), converted[1]), extension == "csv" || extension == "tsv",
                   criteria.tolerance));
}

/// Distances of images are floats, and are shown with a float's digits.
std::string distanceText(double distance) {
  return float(distance) == distance ? fmt::format("{}", float(distance)) : fmt::format("{}", distance);
}

std::array<int, 4> boxOf(const PixelBounds& bounds) {
  return {bounds.left, bounds.top, bounds.right - bounds.left + 1, bounds.bottom - bounds.top + 1};
}

}  // namespace

Finding examinePair(Task& task, const FilePair& pair, const Criteria& criteria, FindingNeeds needs) {
  if (!pair.golden.exists || !pair.actual.exists) return findingOfLoneFile(task, pair, needs);
  withErrorPrefix(goldenErrorPrefix(pair.golden), [&] { pair.golden.open(); });
  if (haveEqualBytes(pair)) return findingOfEqualBytes(task, pair, criteria);
  return examineContents(task, pair, criteria, needs);
}

void checkDecodes(Task& task, const FilePair& pair) {
  const std::optional<NpyHeader> array = npyHeaderOf(pair.actual);
  if (array ? !isImageArray(*array) : !isImageExtension(extensionOf(pair.name))) return;
  ComparedImage image({.actual = pair.actual}, false, task.settings().read);
  for (int page = 0; page < image.pageCount(); ++page) {
    task.reserve(image.shape().storageBytes());
    image.read();
  }
  task.warn(task.record(), image.takeWarnings());
}

std::string describe(const Finding& finding) {
  if (!finding.mismatch.empty()) return finding.mismatch;
  const PairFigures& figures = finding.figures;
  std::string text = fmt::format("{} of {} {}", figures.differing, counted(figures.total, finding.unit),
                                 figures.differing == 1 ? "differs" : "differ");
  if (figures.differing != 0)
    text += fmt::format(" ({:.3g}%)", 100 * double(figures.differing) / double(figures.total));
  text += ", largest difference ";
  if (std::isinf(figures.largest)) {
    text += "NaN or infinite";
  } else {
    text += fmt::format("{:.7g}", figures.largest);
    if (figures.psnr) text += fmt::format(", PSNR {:.2f} dB", *figures.psnr);
  }
  // Rounded down, so that only equal images show 1.
  if (figures.ssim) text += fmt::format(", SSIM {:.6f}", std::floor(*figures.ssim * 1e6) / 1e6);
  if (!finding.bounds.empty()) text += fmt::format(", box {}", fmt::join(boxOf(finding.bounds), ","));
  if (finding.page != 0) text += fmt::format(", most on page {}", finding.page);
  if (!finding.place.empty()) text += ", first " + finding.place;
  return text;
}

void recordFigures(const Finding& finding, Record& record) {
  for (const char* key : {"differing", "max_difference", "psnr", "ssim", "box"}) record.setJson(key, "null");
  if (!finding.mismatch.empty()) return;
  const PairFigures& figures = finding.figures;
  record.set("differing", figures.differing);
  record.setJson("max_difference",
                 distanceText(std::isinf(figures.largest) ? kInfiniteDistance : figures.largest));
  if (figures.psnr) record.set("psnr", *figures.psnr);
  if (figures.ssim) record.set("ssim", *figures.ssim);
  if (!finding.bounds.empty()) record.set("box", boxOf(finding.bounds));
  if (finding.page != 0) record.set("page", finding.page);
}

}  // namespace warpix
