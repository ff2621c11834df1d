// What is made of a file of labels.
#pragma once

#include "pipeline/task.hpp"

namespace warpix {

/// A file's new text, and what its record says.
struct MovedLabels {
  std::string text;
  size_t labels = 0;
  size_t dropped = 0;
  /// Where tiles were joined: how many sightings were of an object that another tile saw too.
  std::optional<size_t> merged;
  Warnings warnings;

  /// Sets the counts of the task's latest record, and warns.
  void report(Task& task) const {
    task.record().set("labels", labels);
    task.record().set("dropped", dropped);
    if (merged) task.record().set("merged", *merged);
    task.warn(task.record(), warnings);
  }
};

/// The label file of a tile.
struct TileLabels {
  std::string name;
  std::string text;
};

}  // namespace warpix
