// A tar archive in the place of an output folder. Results go into it in the order of their inputs.
#pragma once

#include "io/tar.hpp"
#include "pipeline/outputs.hpp"

namespace warpix {

/// A result that waits in memory for its turn.
struct PendingMember {
  /// As Destination::pathFor() gives it.
  std::string path;
  std::string contents;
};

/// One thread at a time, except for holds(). The archive appears whole, in finish(), or not at all.
class ArchiveOutput {
 public:
  /// `others` are members of the input archives, in order, to be copied to their places between the results.
  ArchiveOutput(const Destination& destination, std::vector<Input> others)
      : prefix_(destination.path()),
        path_(prefix_.substr(0, prefix_.size() - 1)),
        others_(std::move(others)) {}

  /// For a run that makes copies or tiles, which are samples of their own: each gets the other members of its
  /// input's sample, under its own stem.
  void repeatSamplesOf(const std::vector<Input>& inputs);
  void planOutputs(OutputPlan& plan) const;
  bool holds(std::string_view path) const { return path.starts_with(prefix_); }

  /// Adds those of an input's results that it holds.
  void add(const Input& input, const std::vector<PendingMember>& results);
  /// For an input that turned out to be none of the command's: a member is copied like the others.
  void passOver(const Input& input);
  const std::string& path() const { return path_; }
  /// A run that failed and has nothing to show leaves an older archive alone.
  void finish(bool failed);

 private:
  TarWriter& writer();
  void copy(const Input& other, const std::string& name);

  std::string prefix_;
  std::string path_;
  std::vector<Input> others_;
  size_t copied_ = 0;
  /// Those that are repeated instead, by the path of their input.
  std::map<std::string, std::vector<Input>> companions_;
  bool hasResults_ = false;
  std::unique_ptr<OutputFile> file_;
  std::optional<TarWriter> writer_;
};

}  // namespace warpix
