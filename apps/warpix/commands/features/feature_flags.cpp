#include "commands/features/feature_flags.hpp"

#include "io/file_status.hpp"
#include "pipeline/other_file.hpp"
#include "vision/features/region_mask.hpp"

namespace warpix {
namespace {

/// Gives `read(path)`. A path that is not a file is a UsageError, and errors of `read` get the path in front.
template <class Read>
auto readNamedFile(const FlagBase& flag, const Read& read) {
  const std::string& path = flag.text();
  const std::optional<FileStatus> status = statusOf(path);
  if (!status) throw UsageError("{} {}: {}", flag.option.name, path, systemMessage());
  if (status->isFolder) flag.reject("one file, not a folder");
  return withErrorPrefix(path + ": ", [&] { return read(path); });
}

/// A flag's file that --strict refuses would fail every input.
void checkStrictly(const Warnings& warnings, const RunSettings& settings) {
  if (settings.strict && !warnings.empty()) throw UsageError("{} (--strict)", warnings.front().text);
}

}  // namespace

std::shared_ptr<const Region> RegionFlag::read(const RunSettings& settings) const {
  auto region = std::make_shared<Region>();
  if (!path.given()) return region;
  region->mask = readNamedFile(path, [&](const std::string& file) {
    ImageReader reader(ByteSource::open(file), settings.read);
    if (reader.pageCount() > 1)
      throw Error("the file has {} pages, and one image is needed", reader.pageCount());
    Image painted = paintedPixels(reader.read());
    region->warnings = warningsOfOtherFile("region " + file + ": ", reader.takeWarnings());
    return painted;
  });
  checkStrictly(region->warnings, settings);
  return region;
}

std::unique_ptr<Reference> ReferenceFlags::read(FeatureSources sources, const RunSettings& settings,
                                                std::optional<int> channel) const {
  const SearchMethod asked = *method;
  std::unique_ptr<Reference> reference = readNamedFile(path, [&](const std::string& file) {
    return std::make_unique<Reference>(file, sources, asked, settings.read, channel);
  });
  checkStrictly(reference->warnings(), settings);
  const Features* stored = reference->shot().stored();
  if (stored != nullptr && method.given() && asked != SearchMethod::Auto &&
      (!firstFeatures(reference->shot(), asked) ||
       (asked == SearchMethod::Orb) != (reference->method() == FeatureMethod::Orb)))
    throw UsageError("--features {} contradicts the reference, which holds {}", method.text(),
                     describe(*stored));
  return reference;
}

RegistrationOptions RegistrationFlags::options() const {
  if (*threshold < 1e-12 || *threshold > 1e12) threshold.reject("a positive distance, from 1e-12 to 1e12");
  return {.fit = {*method, *model, *threshold, *iterations, *confidence, *minInliers, *seed},
          .search = *reference.method,
          .refines = !*noRefine,
          .recordsInlierMask = *inlierMask};
}

}  // namespace warpix
