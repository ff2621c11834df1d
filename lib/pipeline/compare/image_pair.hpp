// Comparing two image files page by page.
#pragma once

#include "pipeline/compare/finding.hpp"

namespace warpix {

/// An image file whose errors say so if it is the golden.
class ComparedImage {
 public:
  /// One side of the pair. An NPY array of three axes that are no (H,W,C) is read as pages.
  ComparedImage(const FilePair& pair, bool isGolden, ReadOptions options);

  int pageCount() const { return reader_.pageCount(); }
  ImageShape shape();
  /// The next page: on the host, unless a device has `decoded` it.
  Image read(std::optional<Image> decoded = {});
  ImageReader& reader() { return reader_; }
  /// What the next page stores, if it is read as f32.
  NumberType storedNumbers() const;
  /// The furthest that rounding to f32 can have moved a sample of the pages so far.
  double roundingError() const { return roundingError_; }
  /// Whether any page so far was CMYK or premultiplied, so that other samples could read the same.
  bool wasConverted() const { return converted_; }
  /// The reader's, but for the rounding of wide numbers, which a comparison allows for by itself.
  Warnings takeWarnings();
  /// What a conversion would make of the next page.
  Plan planOf(const Convert& convert);
  Image convertOnHost(ThreadPool& threads, const Convert& convert, Image page) const;

 private:
  std::string errorPrefix_;
  ImageReader reader_;
  std::vector<NumberType> pageNumbers_;
  size_t pagesRead_ = 0;
  double roundingError_ = 0;
  bool converted_ = false;
};

/// What to put before the cause of a golden's error, since a pair's errors are reported under the actual
/// file.
std::string goldenErrorPrefix(const ComparedFile& golden);

/// Nothing if the file is not an NPY array.
std::optional<NpyHeader> npyHeaderOf(const ComparedFile& file);

/// Whether the last of three or four axes is taken for channels: it is short, or shorter than the two before
/// it.
bool endsInChannels(const NpyShape& axes);

Warning allIgnoredWarning();

Finding compareImageFiles(Task& task, ComparedImage& golden, ComparedImage& actual, const Criteria& criteria,
                          FindingNeeds needs);

}  // namespace warpix
