// Matching each golden file with the actual one of the same name.
#pragma once

#include <memory>

#include "io/byte_source.hpp"
#include "pipeline/outputs.hpp"

namespace warpix {

/// One side of a pair. It can be read any number of times, even if it came from a pipe.
struct ComparedFile {
  /// Where it is, or would be.
  std::string path;
  bool exists = false;
  /// What a pipe held.
  std::shared_ptr<const ByteSpan> piped;
  std::optional<ArchiveMember> member;

  ByteSource open() const {
    return piped ? ByteSource(*piped) : Input{.path = path, .member = member}.open();
  }
};

struct FilePair {
  std::string name;
  ComparedFile golden;
  ComparedFile actual;
  /// If not empty, why a side cannot be read.
  std::string problem;
  /// Where its picture for --diff goes, if anywhere.
  std::string diffPath;

  Input input() const { return {actual.exists ? actual.path : golden.path, name, problem}; }
};

struct PairSearch {
  /// Two files or two folders, of which either may be an archive.
  std::string golden;
  std::string actual;
  /// For --update: a golden that is not there is yet to be made.
  bool goldenMayBeNew = false;
  Destination diffs;
  /// Reports that an earlier run may have left in one of the folders.
  std::vector<std::string> reports;
  /// The most that is held of an image, an array or an archive from a pipe, if that is more than of text.
  uint64_t memoryBytes = 0;
};

/// In bytewise order of their names. Every file in a folder but its dot-files takes part, since one that was
/// passed over could differ unseen.
std::vector<FilePair> findPairs(const PairSearch& search);

/// Whether the two sides hold the same bytes.
bool haveEqualBytes(const FilePair& pair);

/// Replaces the golden with the actual file, atomically.
void acceptActual(const FilePair& pair);

}  // namespace warpix
