// Comparing two image files page by page.
#pragma once

#include "commands/compare/finding.hpp"

namespace warpix {

/// An image file whose errors say so if it is the golden.
class ComparedImage {
 public:
  /// An NPY array of three axes that are no (H,W,C) is read as pages.
  ComparedImage(const ComparedFile& file, bool isGolden, ReadOptions options);

  int pageCount() const { return reader_.pageCount(); }
  ImageShape shape();
  Image read();
  /// Whether any page so far stored numbers that f32 samples do not hold exactly.
  bool wasRounded() const { return rounded_; }

 private:
  std::string errorPrefix_;
  ImageReader reader_;
  bool rounded_ = false;
};

/// What to put before the cause of a golden's error, since a pair's errors are reported under the actual
/// file.
std::string goldenErrorPrefix(const ComparedFile& golden);

/// Gives `work()`, with `prefix` before the cause of its Error.
template <class Work>
auto withErrorPrefix(const std::string& prefix, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(prefix + error.what());
  }
}

/// Nothing if the file is not an NPY array.
std::optional<NpyHeader> npyHeaderOf(const ComparedFile& file);

Finding compareImageFiles(Task& task, ComparedImage& golden, ComparedImage& actual, const Criteria& criteria,
                          FindingNeeds needs);

}  // namespace warpix
