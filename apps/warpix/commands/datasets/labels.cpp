#include <algorithm>

#include "commands/commands.hpp"
#include "commands/framework/image_step.hpp"
#include "commands/framework/planning.hpp"
#include "core/error.hpp"
#include "formats/data/point_table.hpp"
#include "formats/data/yolo_labels.hpp"
#include "io/atomic_file.hpp"
#include "io/text_file.hpp"
#include "pipeline/each_records.hpp"
#include "pipeline/process.hpp"

namespace warpix {
namespace {

bool isPointTableExtension(std::string_view extension) { return extension == "csv" || extension == "tsv"; }

bool isLabelExtension(std::string_view extension) {
  return extension == "txt" || isPointTableExtension(extension);
}

class LabelMover {
 public:
  explicit LabelMover(const Arguments& arguments) : each_(arguments) {
    if (each_.columns() != std::vector<std::string>{"matrix"})
      throw UsageError("--each: labels need each image's matrix; give the records that --json prints");
  }

  std::vector<std::optional<int>> copiesOf(const std::string& name) const {
    return orOnePlainResult(each_.copiesOf(name));
  }

  /// The text of one copy's file.
  std::string move(const std::string& text, const std::string& name, std::optional<int> copy,
                   Record& record) const {
    if (isPointTableExtension(extensionOf(name))) return movePoints(PointTable(text), name, copy, record);
    // Labelling tools keep the names of the classes beside the labels.
    if (('/' + name).ends_with("/classes.txt") && !each_.hasRowFor(name)) return text;
    return moveObjects(text, each_.rowFor(name, copy), record);
  }

 private:
  std::string moveObjects(const std::string& text, const EachRow& row, Record& record) const {
    const RecordedMove move = each_.moveOf(row, 0, 1);
    if (!move.from || !move.to) EachRecords::reject(row, "lacks size or output_size, which YOLO labels need");
    std::vector<YoloLabel> labels = parseYoloLabels(text, *move.from);
    for (YoloLabel& label : labels) {
      label.outline = mappedOnto(label.outline, *move.from, {*move.to, move.matrix});
      if (move.visible) label.outline = clippedTo(std::move(label.outline), *move.visible);
    }
    constexpr double kLeastArea = 1e-6;
    const size_t dropped =
        std::erase_if(labels, [](const YoloLabel& label) { return !(areaOf(label.outline) > kLeastArea); });
    record.set("labels", labels.size());
    record.set("dropped", dropped);
    return formatYoloLabels(labels, *move.to);
  }

  /// A row with a `file` follows that image. In a table of many images, it comes once for each copy.
  std::string movePoints(const PointTable& table, const std::string& name, std::optional<int> copy,
                         Record& record) const {
    std::string text = table.headerText();
    size_t count = 0;
    for (size_t index = 0; index < table.rows(); ++index) {
      const std::string image = table.file(index).value_or(name);
      if (!each_.hasRowFor(image)) {
        if (table.file(index)) throw Error("line {}: --each has no record for {}", table.line(index), image);
        throw Error("--each has no record for {}; a table of several images needs a column named file",
                    image);
      }
      for (const std::optional<int> own : copy ? std::vector{copy} : copiesOf(image)) {
        const EachRow& row = each_.rowFor(image, own);
        const std::optional<Point> point = table.point(index);
        text += table.rowText(index, point ? landing(*point, row) : std::nullopt, each_.resultName(row));
        ++count;
      }
    }
    record.set("labels", count);
    return text;
  }

  /// Nothing beyond the horizon.
  std::optional<Point> landing(Point point, const EachRow& row) const {
    const RecordedMove move = each_.moveOf(row, 0, 1);
    const Point ahead = move.from ? move.from->centre() : point;
    if (!(move.matrix.depthAt(point) * move.matrix.depthAt(ahead) > 0)) return std::nullopt;
    return move.matrix.apply(point);
  }

  EachRecords each_;
};

int runLabels(Invocation& call) {
  const RunSettings& settings = call.settings();
  const Destination destination(call.arguments.text("--output"));
  if (destination.isStdout()) call.arguments.reject("--output", "a folder or a file");
  const LabelMover mover(call.arguments);
  std::vector<Input> inputs = inputsOf(call, isLabelExtension, {destination});
  OutputPlan plan(inputs, call.arguments.filesRead());
  for (const Input& input : inputs) {
    if (input.isStdin())
      throw UsageError("labels join their images by name, so name files or folders, not stdin");
    for (const std::optional<int> copy : mover.copiesOf(input.name))
      plan.add(destination.pathFor(nameOfCopy(input.name, copy)), input.path);
  }
  settleOutputs(call, plan);

  const auto process = [&](Task& task) {
    const Input& input = task.input();
    ByteSource source = task.open();
    const std::string text = decodeText(readAtMost(source));
    forEachCopy(task, mover.copiesOf(input.name), [&](std::optional<int> copy) {
      const std::string path = destination.pathFor(nameOfCopy(input.name, copy));
      task.record().set("output", path);
      const std::string moved = mover.move(text, input.name, copy, task.record());
      if (!skipsOutput(task, path)) writeFileAtomically(path, moved);
    });
  };
  return call.runner.run(std::move(inputs), process, [&](const Outcome& outcome) {
    writeStdout(settings.json ? outcome.text + outcome.record.line() : outcome.text);
  });
}

}  // namespace

Command labelsCommand() {
  const Options own = {
      eachOption("The records of the run that moved the images"),
      {"--invert", "", "Move labels from the results back onto the originals"},
  };
  return {
      .name = "labels",
      .summary = "Move YOLO boxes and polygons, and CSV points, as their images moved",
      .usage = "--each RECORDS INPUT... -o dir/",
      .options = own + inputOutputOptions("A folder with one file per input and copy, or one file"),
      .examples = {"warpix labels --each moves.jsonl labels/ -o augmented/labels/",
                   "warpix labels --each moves.jsonl --invert predictions/ -o on-originals/"},
      .run = runLabels,
  };
}

}  // namespace warpix
