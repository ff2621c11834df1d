// The format and the path of each image that a run writes.
#pragma once

#include "formats/image/image_file.hpp"
#include "pipeline/outputs.hpp"
#include "pipeline/settings.hpp"

namespace warpix {

struct ImageOutput {
  /// A file or a folder. Nothing for stdout.
  std::optional<std::string> path;
  std::optional<std::string> format;
  WriteOptions write;
  Strip strip = Strip::Nothing;
  /// Where neither of the first two gives a format. If empty, an image keeps its own, and stdout gets PNM or
  /// NPY.
  std::string defaultFormat;
  /// For stdout, where that differs from the rule above.
  std::string stdoutFormat;
};

class ImageTargets {
 public:
  /// A format that cannot be written, or that contradicts the path, is a UsageError.
  explicit ImageTargets(const ImageOutput& output);

  const Destination& destination() const { return destination_; }
  /// Refuses stdout if it is a terminal, or if the run's flags need a file.
  void checkDestination(const RunSettings& settings) const;

  /// Null for stdout without a format, which takes streamFormatFor() the result.
  const ImageFormat* formatFor(const ImageFormat& input) const;
  /// For one image that is made of all inputs.
  const ImageFormat& formatOfMerged(const ImageShape& result) const;
  /// Known before the file is opened, so that clashes are too.
  std::string pathForFile(const std::string& name) const;
  std::string pathForFrame(const std::string& name, const ImageFormat& input) const;

 private:
  Destination destination_;
  const ImageFormat* format_ = nullptr;
  std::string extension_;
};

const ImageFormat& streamFormatFor(const ImageShape& shape);

/// The format of this name or extension. `what` says where it came from, for the UsageError.
const ImageFormat& writableFormat(std::string_view name, std::string_view what);

}  // namespace warpix
