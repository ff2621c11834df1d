// Finding the inputs of a run, and naming them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file_names.hpp"

namespace warpix {

struct Input {
  /// "-" for stdin.
  std::string path;
  /// What records and outputs call it.
  std::string name;
  /// If not empty, why it cannot be read. Such an input fails in its turn.
  std::string problem;
  /// For a job that splits files into several inputs, its own number for this one.
  size_t part = 0;
  /// A named pipe or a device, which may keep its reader waiting.
  bool isPipe = false;

  bool isStdin() const { return path == "-"; }
};

/// Takes an extension in lower case, without its dot.
using ExtensionFilter = std::function<bool(std::string_view)>;

struct InputSearch {
  /// Files, folders and "-".
  std::vector<std::string> arguments;
  /// A file of further paths, or "-".
  std::optional<std::string> list;
  /// Which files in a folder are inputs.
  ExtensionFilter reads;
  /// Passed over where they lie inside an input folder.
  std::vector<std::string> outputFolders;
};

/// In the order given, and within a folder in bytewise order. A path that does not exist is a UsageError.
std::vector<Input> findInputs(const InputSearch& search);

/// The name of a path that a file gave: itself if it stays below any folder, and otherwise its last
/// component.
std::string nameOfListedPath(const std::string& path);

/// Part `index` of `count`, chosen by a hash that no release changes. It leaves out the name's extension, so
/// an image, its mask and its labels share a part.
struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;

  bool holds(std::string_view name) const;
};

}  // namespace warpix
