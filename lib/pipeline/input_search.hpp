// Finding the inputs of a run in folders, archives and lists.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "pipeline/inputs.hpp"

namespace warpix {

/// Takes an extension in lower case, without its dot.
using ExtensionFilter = std::function<bool(std::string_view)>;

struct InputSearch {
  /// Files, folders, archives and "-".
  std::vector<std::string> arguments;
  /// A file of further paths, or "-".
  std::optional<std::string> list;
  /// Which files in a folder or an archive are inputs.
  ExtensionFilter reads;
  /// Passed over where they lie inside an input folder.
  std::vector<std::string> outputFolders;
};

/// What a search met besides the inputs.
struct PassedOver {
  /// The other members of archives, in order.
  std::vector<Input> members;
  /// Images in formats that warpix cannot read, by the format.
  std::map<std::string_view, size_t> unreadable;
  /// Links to folders that are read under another name.
  size_t links = 0;

  /// For the summary, such as "passed over 2 images that warpix cannot read (EXR: 2)". It may be empty.
  std::string remark() const;
};

/// In the order given, within a folder in bytewise order, and within an archive in its own. A path that does
/// not exist is a UsageError.
std::vector<Input> findInputs(const InputSearch& search, PassedOver& passedOver);

inline bool isArchivePath(std::string_view path) { return extensionOf(path) == "tar"; }

}  // namespace warpix
