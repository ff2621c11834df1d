#include "commands/features/feature_flags.hpp"

#include "io/file_status.hpp"
#include "vision/features/region_mask.hpp"

namespace warpix {
namespace {

/// Gives `read(file)`. A path that is not a file is a UsageError, and errors of `read` get the path in front.
template <class Read>
auto readNamedFile(const FlagBase& flag, const Read& read) {
  const std::string& path = flag.text();
  const std::optional<FileStatus> status = statusOf(path);
  if (!status) throw UsageError("{} {}: {}", flag.option.name, path, systemMessage());
  if (status->isFolder) flag.reject("one file, not a folder");
  return withErrorPrefix(path + ": ", [&] { return read(ByteSource::open(path)); });
}

}  // namespace

std::shared_ptr<const Region> RegionFlag::read(const RunSettings& settings) const {
  const auto paint = [&](ByteSource file) {
    return paintedPixels(readImage(std::move(file), settings.read));
  };
  auto region = std::make_shared<Region>();
  if (path.given()) region->mask = readNamedFile(path, paint);
  return region;
}

std::unique_ptr<Reference> ReferenceFlags::read(FeatureSources sources, const RunSettings& settings) const {
  const FeatureMethod asked = *method;
  std::unique_ptr<Reference> reference = readNamedFile(path, [&](ByteSource file) {
    return std::make_unique<Reference>(std::move(file), sources, asked, settings.read);
  });
  if (method.given() && reference->method() != asked)
    throw UsageError("--features {} contradicts the reference, which holds {}", methodName(asked),
                     describe(reference->features()));
  return reference;
}

RegistrationOptions RegistrationFlags::options() const {
  if (*threshold < 1e-12 || *threshold > 1e12) threshold.reject("a positive distance, from 1e-12 to 1e12");
  return {.fit = {*method, *model, *threshold, *iterations, *confidence, *minInliers, *seed},
          .refines = !*noRefine,
          .recordsInlierMask = *inlierMask};
}

}  // namespace warpix
