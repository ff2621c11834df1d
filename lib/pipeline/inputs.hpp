// The inputs of a run, and their names.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/file_names.hpp"
#include "io/byte_source.hpp"

namespace warpix {

struct ArchiveMember {
  std::shared_ptr<const ByteSource> archive;
  uint64_t offset;
  uint64_t size;
  /// Among the members of all archives of the run.
  size_t place;
  /// What the members of one sample start with: the shortest stem of any member that a dot follows in this
  /// one's name. So a.jpg, a.cls and a.meta.json have "a", and frame.01.jpg alone has "frame.01".
  std::string sample;
};

struct Input {
  /// "-" for stdin. For a member, the archive's path and then its name, as if that were a folder.
  std::string path;
  /// What records and outputs call it.
  std::string name;
  /// If not empty, why it cannot be read. Such an input fails in its turn.
  std::string problem;
  /// For a job that splits files into several inputs, its own number for this one.
  size_t part = 0;
  /// A named pipe or a device, which may keep its reader waiting.
  bool isPipe = false;
  std::optional<ArchiveMember> member;

  bool isStdin() const { return path == "-"; }
  /// The file, the member, or all of stdin.
  ByteSource open() const;
  /// The path of the file that holds it.
  std::string file() const { return member ? path.substr(0, path.size() - name.size() - 1) : path; }
};

/// The name of a path that a file gave: itself if it stays below any folder, and otherwise its last
/// component.
std::string nameOfListedPath(const std::string& path);

/// The path without "./" and the like. Empty if it may leave the folder that it is put in.
std::string confinedName(const std::string& path);

/// Part `index` of `count`, chosen by a hash that no release changes. It leaves out the name's extension, so
/// an image, its mask and its labels share a part.
struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;

  bool holds(std::string_view name) const;
  /// The members of a sample share a part too.
  bool holds(const Input& input) const {
    return holds(input.member ? input.member->sample + '.' : input.name);
  }
};

}  // namespace warpix
