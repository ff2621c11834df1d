// Where the inputs of a pipeline come from.
#pragma once

#include "pipeline/input_search.hpp"
#include "pipeline/outputs.hpp"

namespace warpix {

struct Source {
  /// Files, folders, archives and "-". With none and no list, it is stdin.
  std::vector<std::string> paths;
  /// A file of further paths, or "-".
  std::optional<std::string> list;
  /// The files that flags name, which no output may replace.
  std::vector<std::string> otherFiles;

  /// The files that `reads` takes, outside the run's own output folders. No input at all is a UsageError.
  /// The first of the outputs is that of -o.
  std::vector<Input> find(const ExtensionFilter& reads, std::vector<Destination> outputs);

  // What find() has seen.
  std::vector<Destination> destinations;
  PassedOver passedOver;
};

}  // namespace warpix
