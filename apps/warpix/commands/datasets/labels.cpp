#include <filesystem>
#include <numeric>

#include "commands/commands.hpp"
#include "commands/output_flags.hpp"
#include "pipeline/labels/label_sink.hpp"

namespace warpix {
namespace {

constexpr size_t kMaxPoseKeypoints = 10'000;

YoloLayout parsePoseLayout(const FlagBase& flag) {
  const std::vector<double> given = parseNumberList(flag.text()).value_or(std::vector<double>());
  if (given.size() != 2 || !(given[0] >= 1 && given[0] <= kMaxPoseKeypoints) || given[0] != int(given[0]) ||
      (given[1] != 2 && given[1] != 3))
    flag.reject("a count of keypoints and 2 or 3 numbers for each, such as 17,3");
  return {YoloKind::Pose, size_t(given[0]), size_t(given[1])};
}

std::vector<size_t> parseFlipIndex(const FlagBase& flag) {
  const std::vector<double> given = parseNumbers(flag, 1, kMaxPoseKeypoints);
  std::vector<double> all(given.size());
  std::iota(all.begin(), all.end(), 0);
  if (!std::is_permutation(given.begin(), given.end(), all.begin()))
    flag.reject(fmt::format("each of the numbers from 0 to {} once", given.size() - 1));
  return {given.begin(), given.end()};
}

struct LabelsStep : Step {
  Flag<std::string> each = flags.file("--each FILE|-", "The records of the run that moved the images");
  Flag<bool> invert =
      flags.toggle("--invert", "Move labels from the results back onto the originals, joining tiles");
  Flag<YoloKind> kind = flags.choice<YoloKind>("--kind", "What YOLO lines hold",
                                               {{"auto", YoloKind::Auto},
                                                {"boxes", YoloKind::Boxes},
                                                {"polygons", YoloKind::Polygons},
                                                {"obb", YoloKind::OrientedBoxes},
                                                {"pose", YoloKind::Pose}});
  Flag<YoloLayout> keypoints =
      flags.value("--keypoints K,D", "A YOLO pose has K keypoints of D numbers, 2 or 3", parsePoseLayout);
  Flag<std::vector<size_t>> flipIndex =
      flags.value("--flip-index I,J,...", "The order of the keypoints after a mirroring map", parseFlipIndex);
  Flag<double> minVisible =
      flags.value("--min-visible SHARE", "Drop objects with less of their area in view", number(0, 1), "0");
  Flag<std::string> draw = flags.value("--draw dir/", "Also draw the moved labels on their images");
  Flag<std::string> images =
      flags.value("--images dir/", "For --draw: the images that the moved labels are for");
  PathFlags paths{flags.in(Scope::Chain), "A folder with one file per input and copy, or one file"};

  YoloLayout layout() const {
    if (!keypoints.given()) {
      if (*kind == YoloKind::Pose) throw UsageError("--kind pose needs --keypoints K,D, such as 17,3");
      return {*kind};
    }
    if (*kind != YoloKind::Auto && *kind != YoloKind::Pose)
      throw UsageError("--keypoints is for --kind pose");
    if (flipIndex.given() && (*flipIndex).size() != (*keypoints).keypoints)
      flipIndex.reject(fmt::format("a number for each of the {} keypoints", (*keypoints).keypoints));
    return *keypoints;
  }

  void addDrawings(LabelOptions& options) const {
    if (draw.given() != images.given()) throw UsageError("--draw and --images need each other");
    if (!draw.given()) return;
    options.drawings = Destination(*draw);
    if (!options.drawings.isFolder()) draw.reject("a folder");
    std::error_code ignored;
    if (!std::filesystem::is_directory(*images, ignored)) images.reject("a folder of images");
    if (std::filesystem::equivalent(std::filesystem::weakly_canonical(*draw, ignored), *images, ignored))
      draw.reject("another folder than that of --images");
    options.images = Destination(*images).path();
  }

  void build(Pipeline& pipeline) const override {
    const Destination destination(*paths.output);
    if (destination.isStdout()) paths.output.reject("a folder or a file");
    LabelOptions options{EachRecords(*each, *invert), *invert, destination, layout(), {*minVisible}};
    const bool mayHaveKeypoints = *kind == YoloKind::Auto || *kind == YoloKind::Pose;
    flipIndex.needs(mayHaveKeypoints, "on labels without keypoints");
    if (flipIndex.given() && mayHaveKeypoints) options.rules.flipIndex = *flipIndex;
    if (options.each.columns() != std::vector<std::string>{"matrix"})
      throw UsageError("--each: labels need each image's matrix; give the records that --json prints");
    addDrawings(options);
    paths.connect(pipeline, labelSink(std::move(options)));
  }
};

}  // namespace

Command labelsCommand() {
  return {
      .name = "labels",
      .summary = "Move YOLO and COCO labels, and CSV points, as their images moved",
      .usage = "--each RECORDS INPUT... -o dir/",
      .examples = {"warpix labels --each moves.jsonl labels/ -o augmented/labels/",
                   "warpix labels --each moves.jsonl --invert predictions/ -o on-originals/"},
      .makeStep = stepOf<LabelsStep>,
  };
}

}  // namespace warpix
