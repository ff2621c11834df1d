// A COCO file as the text of its entries, to be written again with other entries and all else as it was.
#pragma once

#include "formats/data/json_text.hpp"
#include "io/byte_sink.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

constexpr uint64_t kMaxCocoBytes = uint64_t(8) << 30;

/// It refers to the text that it was made from.
class CocoFile {
 public:
  struct ImageEntry {
    std::string_view json;
    /// As written.
    std::string_view id;
    std::string fileName;
    /// If the entry gives it.
    std::optional<Size> size;
  };
  struct Annotation {
    std::string_view json;
    /// Its place in images().
    size_t image;
  };
  /// Takes the JSON of the next entry of a list.
  using EntryWriter = std::function<void(std::string_view)>;
  using ListWriter = std::function<void(const EntryWriter&)>;

  /// `root` has "images". An Error names the entry, unless each image has a file name and an id of its own,
  /// and each annotation has an image.
  explicit CocoFile(JsonObject root);

  const std::vector<ImageEntry>& images() const { return images_; }
  const std::vector<Annotation>& annotations() const { return annotations_; }
  /// For messages, such as "annotations[7] (id 12)".
  std::string describeAnnotation(size_t index) const;

  /// With what the two functions give in place of the lists, one entry to a line.
  void write(ByteSink& sink, const ListWriter& images, const ListWriter& annotations) const;

 private:
  JsonObject root_;
  std::vector<ImageEntry> images_;
  std::vector<Annotation> annotations_;
};

}  // namespace warpix
