// A step that turns images into images. It is planned from shapes alone, and then run on batches.
#pragma once

#include <any>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/file_names.hpp"
#include "core/fingerprint.hpp"
#include "core/warning.hpp"
#include "device/batch.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

/// What the file of a result can hold.
struct OutputLimits {
  std::string_view format;
  bool holdsExactFloats = true;
  bool holdsOnlyFloats = false;
};

/// All that is known of an image before it is decoded.
struct Page {
  ImageShape shape;
  /// Of its input, or of the copy that an earlier operation makes.
  std::string name;
  /// The copy that this operation is to make, if it makes any.
  std::optional<int> copy;
  /// From 0, among `count` in its file.
  int index = 0;
  int count = 1;
  /// For messages: how many steps of a chain it has been through.
  int steps = 0;
  /// Set if the operation's result goes straight to a file.
  std::optional<OutputLimits> output;
  /// Set if the decoder has reduced it.
  struct Draft {
    Size fullSize;
    Matrix3 fromFullSize;
  };
  std::optional<Draft> draft;

  Size size() const { return {shape.width, shape.height}; }
};

/// For a record, by the field's name. One number stands alone there, and several as a list.
using Figures = std::map<std::string_view, std::vector<double>>;

/// What an operation will do to one page.
struct Plan {
  ImageShape shape;
  /// From the page to the result, if the operation moves pixels.
  std::optional<Matrix3> matrix;
  /// Memory besides the page and the result.
  uint64_t scratchBytes = 0;
  /// An estimate for one core, from which the device is chosen.
  double cpuSeconds = 0;
  /// False if the page is its own result, so that run() may be left out.
  bool changesPixels = true;
  /// Whatever else the operation's run() needs to know of this page.
  std::any parameters;
  Warnings warnings;
  /// False if a value no longer means what it meant, which the shape may not show.
  bool keepsUnits = true;
  /// False if the result has colours of its own, which are sRGB.
  bool keepsColourSpace = true;
  /// What was given or drawn, which is the same for all pages of a file.
  Figures figures;
  /// If the operation takes out a lens's distortion, the result's camera matrix. `matrix` then holds only
  /// near the principal point.
  std::optional<Matrix3> camera;
};

/// What only the pixels tell.
struct Observations {
  Figures figures;
  Warnings warnings;
};

struct BatchItem {
  const Image* image;
  const Plan* plan;
  /// May be null.
  Observations* observed = nullptr;

  void note(std::string_view name, std::vector<double> values) const {
    if (observed != nullptr) observed->figures[name] = std::move(values);
  }
  void warn(const Warnings& more) const {
    if (observed != nullptr) observed->warnings.insert(observed->warnings.end(), more.begin(), more.end());
  }
};
/// Images of any shapes, on the stream's device. One image is a batch of one.
using ImageBatch = std::span<const BatchItem>;

/// A value: its methods run on many threads at once. An Error fails the page's input.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual Plan plan(const Page& page) const = 0;
  /// One result for each item, with the shape of its plan.
  virtual std::vector<Image> run(Stream& stream, ImageBatch batch) const = 0;

  /// For the first operation: the least size to which the decoder may reduce the page, if it may.
  virtual std::optional<Size> draftSize(const Page& /*page*/) const { return std::nullopt; }

  /// Whether it may give several results for one input.
  virtual bool makesCopies() const { return false; }
  /// Whether they follow from the page's size, and so are not known before its header is read.
  virtual bool cutsTiles() const { return false; }
  /// By rising number. With none, there is one plain result. Unless it cuts tiles, only the page's name
  /// counts.
  virtual std::vector<Copy> copiesOf(const Page& /*page*/) const { return {}; }

  /// Of the other files that go into the result for this name, or without one, into any result.
  virtual Fingerprint fingerprintOfFiles(const std::string* /*name*/) const { return {}; }

  /// Runs a batch of one.
  Image apply(Stream& stream, const Image& image, const Plan& plan) const {
    const BatchItem item{&image, &plan};
    return std::move(run(stream, {&item, 1}).front());
  }
};

/// `make(image, plan)` for each item: the results of a kernel that takes one image a launch, or the jobs of
/// one that takes many.
template <class Make>
auto mapBatch(ImageBatch batch, const Make& make) {
  std::vector<decltype(make(*batch[0].image, *batch[0].plan))> results;
  results.reserve(batch.size());
  for (const BatchItem& item : batch) results.push_back(make(*item.image, *item.plan));
  return results;
}

inline std::vector<const Image*> imagesOf(ImageBatch batch) {
  return mapBatch(batch, [](const Image& image, const Plan&) { return &image; });
}

/// For a kernel that takes many: `make(place, target)` gives it for an item, and a result of its plan's
/// shape.
template <class Make>
std::vector<Image> runForBatch(Stream& stream, ImageBatch batch, const Make& make) {
  std::vector<Image> results =
      mapBatch(batch, [&](const Image&, const Plan& plan) { return stream.image(plan.shape); });
  std::vector<decltype(make(size_t(), ImageView()))> kernels;
  kernels.reserve(batch.size());
  for (size_t i = 0; i < batch.size(); ++i) kernels.push_back(make(i, results[i].view()));
  runBatch(stream, kernels);
  return results;
}

}  // namespace warpix
