// Labels in archives, which an image command has carried along unmoved beside its results.
#pragma once

#include "pipeline/labels/label_moves.hpp"

namespace warpix {

/// After the last add...(), any thread may use it.
class ArchivedLabels {
 public:
  /// The options must outlive it.
  explicit ArchivedLabels(const LabelOptions& options) : options_(options) {}

  /// Finds out whether a member such as a_0.txt was copied from a.txt for a copy or a tile.
  void addLabels(const Input& member);
  /// Takes note of an image that will be copied into the output.
  void addImage(const Input& member);

  /// The name that an input had before the images moved.
  const std::string& originalName(const Input& input) const;
  /// Only its own move for a member that belongs to one copy or tile.
  LabelMoves movesOf(const Input& input) const;
  /// If the images that are copied from the input's archive are not the results of the records.
  Warnings warningsFor(const Input& input) const;

 private:
  struct Origin {
    std::string name;
    int copy;
    const EachRow* row;
  };

  const LabelOptions& options_;
  /// The names whose copies are in `copies_`, which is by the name of the copy.
  std::set<std::string> originals_;
  std::map<std::string, Origin> copies_;
  /// By the path of a member.
  std::map<std::string, const Origin*> origins_;
  /// By the path of an archive, where the result of one of its images went instead.
  std::map<std::string, std::string> resultsElsewhere_;
};

}  // namespace warpix
