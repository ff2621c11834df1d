// --each: a matrix for each input, from records.
#pragma once

#include <map>

#include "commands/framework/arguments.hpp"
#include "io/records.hpp"
#include "vision/canvas.hpp"

namespace warpix {

Option eachOption();

struct PagePlace {
  Size size;
  /// From 0, among `count` in its file.
  int index = 0;
  int count = 1;
};

/// Any thread may use it.
class EachRecords {
 public:
  /// Reads the file that --each names. One that cannot be used is a UsageError.
  explicit EachRecords(const Arguments& arguments);

  /// Where the record of this input puts a page, or with `invert` takes it back to. An Error
  /// unless there is exactly one record of that name, or else of that name with another extension, and it
  /// suits the page.
  Canvas canvasFor(const std::string& name, const PagePlace& page, bool invert) const;

 private:
  const SavedRecord& recordFor(const std::string& name) const;

  /// By their names without the extension.
  std::multimap<std::string, SavedRecord> records_;
};

}  // namespace warpix
