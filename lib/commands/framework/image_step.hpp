// What a command that turns one image into another contributes to a run, alone or in a chain.
#pragma once

#include <functional>
#include <optional>

#include "core/matrix3.hpp"
#include "device/stream.hpp"
#include "pipeline/inputs.hpp"

namespace warpix {

/// A page that a step is about to get.
struct Page : ImageShape {
  /// Of its input, or of the copy that an earlier step makes.
  std::string name;
  /// The copy that this step is to make, if it makes any.
  std::optional<int> copy;
  /// From 0, among `count` in its file.
  int index = 0;
  int count = 1;

  Size size() const { return {width, height}; }
};

/// What a step will do to one page, worked out without its pixels.
struct PagePlan {
  ImageShape output;
  /// For the record.
  std::optional<Matrix3> matrix;
  /// Memory that `apply` needs besides its input and its result.
  uint64_t scratchBytes = 0;
  /// A rough figure for `apply` on one core.
  double cpuSeconds = 0;
  /// Both images are on the stream's device.
  std::function<Image(Stream&, const Image&)> apply;
  /// A derivative: its channels are no colours or alpha, and it has applied --depth and --background itself.
  bool measures = false;
  /// Whether it takes the last of two or four channels as one more number, and not as alpha.
  bool readsVectors = false;
};

/// Runs on many threads at once.
using PagePlanner = std::function<PagePlan(const Page& page)>;

struct ImageStep {
  PagePlanner plan;
  /// If set, the numbers of the copies that the step makes of an input. With none, there is one plain result.
  std::function<std::vector<int>(const std::string& name)> copies;
  /// If set, it sees all inputs before the first is processed, and gives those that it misses, each with its
  /// problem.
  std::function<std::vector<Input>(const std::vector<Input>&)> join;
};

/// a.jpg gives a_0.jpg, and stays as it is without a copy.
std::string nameOfCopy(const std::string& name, std::optional<int> copy);

/// One entry for each result: the copies, or without any, one that is no copy.
std::vector<std::optional<int>> orOnePlainResult(const std::vector<int>& copies);

/// The image steps of a run, in order.
class ImageSteps {
 public:
  /// A second step that makes copies is a UsageError.
  void add(ImageStep step);

  bool empty() const { return steps_.empty(); }
  size_t size() const { return steps_.size(); }
  const ImageStep& operator[](size_t index) const { return steps_[index]; }

  /// The place of the step that makes copies.
  std::optional<size_t> copying() const { return copying_; }
  /// One entry for each result of an input.
  std::vector<std::optional<int>> copiesOf(const std::string& name) const;
  /// Shows the inputs to each step, under the names that it will see. Gives those that the steps miss.
  std::vector<Input> join(const std::vector<Input>& inputs) const;

 private:
  std::vector<ImageStep> steps_;
  std::optional<size_t> copying_;
};

}  // namespace warpix
