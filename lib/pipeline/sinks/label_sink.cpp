#include "formats/data/point_table.hpp"
#include "formats/data/yolo_labels.hpp"
#include "io/text_file.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/sinks/sinks.hpp"

namespace warpix {
namespace {

bool isPointTableExtension(std::string_view extension) { return extension == "csv" || extension == "tsv"; }

class LabelSink final : public Sink {
 public:
  /// The destination is a folder or a file, and each row has a matrix.
  LabelSink(Destination destination, EachRecords each)
      : destination_(std::move(destination)), each_(std::move(each)) {}

  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& /*threads*/) override {
    const auto reads = [](std::string_view extension) {
      return extension == "txt" || isPointTableExtension(extension);
    };
    return pipeline.source.find(reads, {destination_});
  }

  void planOutputs(const Pipeline& /*pipeline*/, const std::vector<Input>& inputs,
                   OutputPlan& plan) override {
    for (const Input& input : inputs) {
      if (input.isStdin())
        throw UsageError("labels join their images by name, so name files or folders, not stdin");
      for (const std::optional<int> copy : orOnePlainResult(each_.copiesOf(input.name)))
        plan.add(destination_.pathFor(nameOfCopy(input.name, copy)), input.path);
    }
  }

  bool takeFile(Task& task) const override {
    const std::string& name = task.input().name;
    const std::string text = decodeText(readAtMost(task.source()));
    for (const std::optional<int> copy : orOnePlainResult(each_.copiesOf(name))) {
      task.attempt(task.addResult(copy), [&] {
        const std::string path = destination_.pathFor(nameOfCopy(name, copy));
        task.record().set("output", path);
        const std::string moved = move(text, name, copy, task.record());
        if (!task.skips(path)) writeFileAtomically(path, moved);
      });
    }
    return true;
  }

 private:
  /// The text of one copy's file.
  std::string move(const std::string& text, const std::string& name, std::optional<int> copy,
                   Record& record) const {
    if (isPointTableExtension(extensionOf(name))) return movePoints(PointTable(text), name, copy, record);
    // Labelling tools keep the names of the classes beside the labels.
    if (('/' + name).ends_with("/classes.txt") && !each_.hasRowFor(name)) return text;
    return moveObjects(text, each_.rowFor(name, copy), record);
  }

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
      for (const std::optional<int> own :
           copy ? std::vector{copy} : orOnePlainResult(each_.copiesOf(image))) {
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

  Destination destination_;
  EachRecords each_;
};

}  // namespace

std::unique_ptr<Sink> labelSink(const Destination& destination, EachRecords each) {
  return std::make_unique<LabelSink>(destination, std::move(each));
}

}  // namespace warpix
