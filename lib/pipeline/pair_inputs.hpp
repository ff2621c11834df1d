// Files of point pairs as the inputs of a run. One that holds the matches of several images stands for them
// all.
#pragma once

#include "formats/data/pair_file.hpp"
#include "pipeline/task.hpp"

namespace warpix {

/// The filter for folders of such files.
bool isPairFileExtension(std::string_view extension);

class PairInputs {
 public:
  /// An input for each list of pairs, named after its image where the file says so.
  std::vector<Input> split(const std::vector<Input>& files, ThreadPool& threads);

  /// The pairs of a task whose input came from split().
  PairList pairsOf(Task& task) const;

  /// Empty unless the file names it.
  const std::string& referenceOf(const Input& input) const { return references_[input.part]; }
  bool namesReferences() const { return namesReferences_; }

 private:
  /// By Input::part. A file of one list is read again in its turn, so that a folder is never held at once.
  std::vector<std::optional<PairList>> held_;
  std::vector<std::string> references_;
  bool namesReferences_ = false;
};

}  // namespace warpix
