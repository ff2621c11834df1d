// Where results go, and the checks that keep one from destroying another.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pipeline/inputs.hpp"

namespace warpix {

/// The meaning of -o, or of a flag like it.
class Destination {
 public:
  explicit Destination(const std::optional<std::string>& argument);

  bool isStdout() const { return kind_ == Kind::Stdout; }
  bool isFile() const { return kind_ == Kind::File; }
  /// An archive is a folder too, whose path ends in ".tar/".
  bool isFolder() const { return kind_ == Kind::Folder || isArchive(); }
  bool isArchive() const { return kind_ == Kind::Archive; }
  const std::string& path() const { return path_; }

  /// The file itself, or the file of this name in the folder. Empty for stdout.
  std::string pathFor(const std::string& name) const;

 private:
  enum class Kind { Stdout, File, Folder, Archive };
  Kind kind_ = Kind::Stdout;
  std::string path_;
};

/// Collects every path that a run will write, before it starts. Each clash is a UsageError.
class OutputPlan {
 public:
  /// `otherInputs` are further files that the run reads, such as a reference. Both lists must last until
  /// settle().
  OutputPlan(const std::vector<Input>& inputs, const std::vector<std::string>& otherInputs);

  /// `owner` names what is written there, and must outlive the plan. An empty path is ignored.
  void add(const std::string& path, std::string_view owner);

  /// It takes a system call for each input, so it is put off until an output could be one.
  void identifyInputs();
  /// Whether writing to this path would replace a file that the run reads. After identifyInputs().
  bool isInput(const std::string& path) const;

  /// Of the outputs, in lower case.
  const std::set<std::string>& extensions() const { return extensions_; }

  /// Refuses two outputs with one path, and then forgets the outputs. With `resuming`, it also clears what
  /// killed runs left in their folders.
  void settle(bool resuming);

 private:
  struct Folder {
    /// The first that was seen.
    std::string spelling;
    /// If not, no output in it can be an input.
    bool holdsFiles;
  };
  struct Output {
    const Folder* folder;
    std::string leaf;
    std::string_view owner;
  };

  /// The same for all the paths that lead to a folder, through links too.
  const Folder* realFolder(const std::string& folder);

  const std::vector<Input>* inputs_;
  const std::vector<std::string>* otherInputs_;
  std::vector<std::pair<uint64_t, uint64_t>> identities_;
  std::vector<Output> outputs_;
  std::set<std::string> extensions_;
  std::map<std::string, Folder> folders_;  // By their real paths.
  std::map<std::string, const Folder*> spellings_;
};

}  // namespace warpix
