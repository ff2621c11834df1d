#include "commands/common/map_step.hpp"

#include <numeric>

#include "commands/common/part_ranges.hpp"
#include "commands/common/warp_step.hpp"
#include "core/error.hpp"
#include "pipeline/each_records.hpp"
#include "pipeline/sinks/image_sink.hpp"

namespace warpix {
namespace {

class MapStep {
 public:
  MapStep(const Invocation& call, const MapRequest& request)
      : arguments_(call.arguments),
        request_(request),
        maxPixels_(call.settings().read.maxPixels),
        warp_(call.arguments),
        ranges_(call.arguments) {
    if (arguments_.has("--copies")) {
      copies_.resize(arguments_.integer("--copies", 1, kMaxCopies));
      std::iota(copies_.begin(), copies_.end(), 0);
    }
    if (arguments_.has("--each")) checkBesideFlags(each_.emplace(arguments_));
  }

  ImageStep step() {
    ImageStep step{.plan = [this](const Page& page) { return plan(page); }};
    if (!copies_.empty()) step.copies = [this](const std::string& /*name*/) { return copies_; };
    if (!each_) return step;
    EachRecords& each = *each_;
    if (each.hasCopies()) step.copies = [&each](const std::string& name) { return each.copiesOf(name); };
    step.join = [&each](const std::vector<Input>& inputs) { return each.join(inputs); };
    return step;
  }

 private:
  /// Flags give the parts that a table does not.
  void checkBesideFlags(const EachRecords& each) const {
    if (each.hasCopies() && !copies_.empty())
      throw UsageError("--each gives copies already; leave out --copies");
    for (const std::string& column : each.columns()) {
      for (const std::string_view flag : kPartFlags) {
        if (arguments_.has(flag) && (column == "matrix" || column == flag.substr(2)))
          throw UsageError("--each gives the {} already; leave out {}", column, flag);
      }
      if (request_.canvas == CanvasRule::Inner && column != "angle")
        throw UsageError("--canvas inner is for a rotation alone, and --each gives a {}", column);
    }
  }

  PagePlan plan(const Page& page) const {
    if (request_.matrix) return warp_.plan(page, canvasFor(inverted(*request_.matrix), page.size()));
    const EachRow* row = each_ ? &each_->rowFor(page.name, page.copy) : nullptr;
    if (row != nullptr && row->matrix) return planRecorded(page, *row);
    const MapParts given = row != nullptr ? row->parts.value() : MapParts();
    const Matrix3 matrix = ranges_.matrixFor(page.name, page.copy.value_or(0), given);
    if (row != nullptr && !matrix.inverse()) EachRecords::reject(*row, "gives a singular matrix");
    return warp_.plan(page, centredCanvasFor(inverted(matrix), page.size()));
  }

  PagePlan planRecorded(const Page& page, const EachRow& row) const {
    const RecordedMove move = each_.value().moveOf(row, page.index, page.count);
    if (const Size expected = move.from.value_or(page.size()); expected != page.size()) {
      EachRecords::reject(row, fmt::format("is for an image of {}x{}, and this one is {}x{}", expected.width,
                                           expected.height, page.width, page.height));
    }
    if (move.to && !request_.size && !arguments_.has("--canvas"))
      return warp_.plan(page, {*move.to, move.matrix}, move.visible);
    const Canvas canvas = canvasFor(move.matrix, page.size());
    std::optional<Polygon> visible = move.visible;
    if (visible) {
      const Matrix3 shift = canvas.matrix * move.matrix.inverse().value();
      for (Point& vertex : *visible) vertex = shift.apply(vertex);
    }
    return warp_.plan(page, canvas, visible);
  }

  Matrix3 inverted(const Matrix3& matrix) const {
    return arguments_.has("--invert") ? matrix.inverse().value().normalized() : matrix;
  }

  Canvas canvasFor(const Matrix3& matrix, Size input) const {
    if (request_.canvas == CanvasRule::Fit) return fittingCanvas(matrix, input, maxPixels_);
    return {request_.size.value_or(input), matrix};
  }

  /// For a map whose origin is the centre on both sides.
  Canvas centredCanvasFor(const Matrix3& matrix, Size input) const {
    if (request_.canvas == CanvasRule::Inner) return innerCanvas(matrix, input, warp_.marginFor(matrix));
    Canvas canvas = canvasFor(matrix, input);
    if (request_.canvas == CanvasRule::Same) canvas.matrix = aboutCentres(matrix, input, canvas.size);
    return canvas;
  }

  const Arguments& arguments_;
  const MapRequest& request_;
  uint64_t maxPixels_;
  WarpStep warp_;
  PartRanges ranges_;
  std::vector<int> copies_;
  std::optional<EachRecords> each_;
};

}  // namespace

Options dataSetOptions() {
  return {
      {"--seed", "N", "With an input's name and its copy, decides what is drawn from each LO:HI", "0"},
      {"--copies", "N", "Write a_0.jpg, a_1.jpg, ..., each with draws of its own"},
      eachOption(
          "Values for each input: records, or CSV with file and angle, scale, shear, shift, flip or matrix"),
      maskOption(),
  };
}

int runMapStep(Invocation& call, const MapRequest& request) {
  MapStep map(call, request);
  return runImageStep(call, map.step());
}

}  // namespace warpix
