// --draw: the moved labels on their images, for a check by eye.
#pragma once

#include <map>

#include "pipeline/labels/label_moves.hpp"
#include "pipeline/task.hpp"

namespace warpix {

/// The pictures of one task. Without --draw it holds and writes nothing.
class LabelDrawings {
 public:
  explicit LabelDrawings(const LabelOptions& options) : options_(options) {}

  /// Empty without --draw.
  static std::string pathOf(const LabelOptions& options, const LabelMove& move);

  /// The move's image gets a picture, even if no object follows.
  void add(const LabelMove& move);
  void add(const LabelMove& move, const ObjectShape& shape, std::string category);
  /// Unless it is a dry run. An image that is missing, or not of its record's size, is an Error.
  void write(Task& task) const;

 private:
  struct Picture {
    std::string image;
    std::optional<Size> size;
    std::vector<std::pair<ObjectShape, std::string>> objects;
  };

  const LabelOptions& options_;
  /// By their paths.
  std::map<std::string, Picture> pictures_;
};

}  // namespace warpix
