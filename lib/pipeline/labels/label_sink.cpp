#include "pipeline/labels/label_sink.hpp"

#include <mutex>
#include <set>

#include "io/text_file.hpp"
#include "pipeline/executor.hpp"
#include "pipeline/labels/archived_labels.hpp"
#include "pipeline/labels/coco_moving.hpp"
#include "pipeline/labels/point_moving.hpp"
#include "pipeline/labels/yolo_moving.hpp"

namespace warpix {
namespace {

constexpr std::string_view kLabelFormats =
    "labels takes YOLO text files, COCO JSON, and CSV tables of points";

bool isPointTable(std::string_view name) { return extensionOf(name) == "csv" || extensionOf(name) == "tsv"; }
/// Its name does not say which images it is about.
bool isLabelDocument(std::string_view name) {
  return extensionOf(name) == "json" || extensionOf(name) == "xml";
}
std::string folderOfLabels(const Input& input) {
  return input.path.substr(0, input.path.find_last_of('/') + 1);
}

std::string readLabelText(Task& task) {
  ByteSource source = task.open();
  std::string text = decodeText(readAtMost(source));
  if (trimmed(text).starts_with("<?xml") || trimmed(text).starts_with("<annotation"))
    throw Error("XML, such as Pascal VOC, is not read; {}", kLabelFormats);
  if (trimmed(text).starts_with('{')) throw Error("it holds JSON; a COCO file's name ends in .json");
  return text;
}

/// Whether it is a table of points with a `file` column.
bool namesItsImages(Task& task) {
  if (!isPointTable(task.input().name)) return false;
  try {
    const std::string text = readLabelText(task);
    const Table table(text, {"x", "y"});
    return table.findColumn("file") && table.findColumn("x") && table.findColumn("y");
  } catch (const Error&) {
    return false;
  }
}

/// For a dry run.
class DiscardedBytes final : public ByteSink {
  void writeAt(uint64_t /*position*/, ByteSpan /*bytes*/) override {}
  void readAt(uint64_t /*position*/, std::span<uint8_t> /*to*/) override {}
};

/// Reads the files that a result depends on besides its own, before any is written.
class LabelSurvey final : public Consumer {
 public:
  explicit LabelSurvey(std::function<void(Task&)> read) : read_(std::move(read)) {}

  bool takeFile(Task& task) const override {
    read_(task);
    return true;
  }
  void emit(const Outcome& outcome, const RunSettings& /*settings*/) override {
    if (outcome.record.status() == Status::Error)
      problems.emplace(outcome.input.path, outcome.record.message());
  }

  /// By path.
  std::map<std::string, std::string> problems;

 private:
  std::function<void(Task&)> read_;
};

class LabelSink final : public Sink {
 public:
  explicit LabelSink(LabelOptions options) : options_(std::move(options)) {}

  bool resumes() const override { return true; }

  /// The files of an image's tiles make one input, such as predictions/a_*.txt, under the name a.txt.
  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& /*threads*/) override {
    const auto reads = [](std::string_view extension) {
      return extension == "txt" || extension == "csv" || extension == "tsv" || extension == "json" ||
             extension == "xml";
    };
    std::vector<Input> inputs;
    for (Input& input : pipeline.source.find(reads, {options_.output, options_.drawings})) {
      if (input.isStdin())
        throw UsageError("labels join their images by name, so name files or folders, not stdin");
      const bool document = isLabelDocument(input.name);
      toleratesStrangers_ = toleratesStrangers_ || (!document && !isClassList(input.name));
      if (input.member && !document && !options_.inverts) archived_.addLabels(input);
      const LabelMove move =
          options_.inverts && !document ? labelMoveOf(options_, input.name, {}) : LabelMove();
      if (!move.joinsTile) {
        inputs.push_back(std::move(input));
        continue;
      }
      const std::string leaf = move.labelFile.substr(move.labelFile.find_last_of('/') + 1);
      const std::string pattern =
          fmt::format("{}{}_*.{}", folderOfLabels(input), withoutExtension(leaf), extensionOf(leaf));
      const auto [join, isNew] = joins_.try_emplace(move.labelFile, Join{pattern});
      if (isNew) inputs.push_back({pattern, move.labelFile});
      pipeline.source.otherFiles.push_back(input.path);
      join->second.tiles.push_back(std::move(input));
    }
    for (const Input& other : pipeline.source.passedOver.members) {
      if (options_.output.isArchive() && !options_.inverts && isImageExtension(extensionOf(other.name)))
        archived_.addImage(other);
    }
    named_.insert(pipeline.source.paths.begin(), pipeline.source.paths.end());
    return inputs;
  }

  void planOutputs(const Pipeline& /*pipeline*/, const std::vector<Input>& inputs,
                   OutputPlan& plan) override {
    for (const Input& input : inputs) {
      if (isLabelDocument(input.name)) {
        if (extensionOf(input.name) == "json") plan.add(options_.output.pathFor(input.name), input.path);
        continue;
      }
      const Join* join = joinOf(input);
      const LabelMoves moves = archived_.movesOf(join != nullptr ? join->tiles[0] : input);
      for (const LabelMove& move : moves.all()) {
        plan.add(pathOf(input, move), input.path);
        if (move.problem.empty()) plan.add(LabelDrawings::pathOf(options_, move), input.path);
      }
    }
  }

  /// Reads the tiles' files, and takes the census for --kind auto.
  void start(Executor& executor, const std::vector<Input>& inputs) override {
    const auto counts = [&](const Input& input) {
      return options_.layout.kind == YoloKind::Auto && !isLabelDocument(input.name) &&
             !isPointTable(input.name) && !isClassList(input.name) && !isUnrecordedMember(input);
    };
    std::vector<Input> surveyed;
    for (const auto& [name, join] : joins_)
      surveyed.insert(surveyed.end(), join.tiles.begin(), join.tiles.end());
    const size_t tiles = surveyed.size();
    std::ranges::copy_if(inputs, std::back_inserter(surveyed), [&](const Input& input) {
      return counts(input) && !input.isPipe && joinOf(input) == nullptr;
    });
    if (surveyed.empty()) return;
    std::mutex mutex;
    LabelSurvey survey([&](Task& task) {
      const std::string text = readLabelText(task);
      const std::vector<YoloLabel> labels =
          counts(task.input()) ? parseYoloLabels(text, {1, 1}) : std::vector<YoloLabel>();
      const std::lock_guard lock(mutex);
      censuses_[folderOfLabels(task.input())].add(labels);
      if (task.index() < tiles) tileTexts_.emplace(task.input().path, text);
    });
    executor.survey(std::move(surveyed), survey);
    problems_ = std::move(survey.problems);
  }

  bool takeFile(Task& task) const override {
    task.warn(task.record(), archived_.warningsFor(task.input()));
    if (const Join* join = joinOf(task.input())) {
      takeTiles(task, *join);
    } else if (isLabelDocument(task.input().name)) {
      takeDocument(task);
    } else if (isUnrecordedMember(task.input()) && !namesItsImages(task)) {
      task.warn(task.record(), {Warning("not moved, as --each has no record for it")});
      task.record().setStatus(Status::Skipped);
    } else {
      takeText(task);
    }
    return true;
  }

 private:
  struct Join {
    /// Of the input that stands for the tiles' files.
    std::string path;
    std::vector<Input> tiles;
  };

  const Join* joinOf(const Input& input) const {
    const auto join = joins_.find(input.name);
    return join != joins_.end() && join->second.path == input.path ? &join->second : nullptr;
  }

  /// Labelling tools keep the names of the classes beside the labels.
  bool isClassList(const std::string& name) const {
    return ('/' + name).ends_with("/classes.txt") && !options_.each.hasRowFor(name);
  }

  /// Archives hold captions and notes too.
  bool isUnrecordedMember(const Input& input) const {
    return input.member && !isClassList(input.name) &&
           !options_.each.hasRowFor(archived_.originalName(input));
  }

  std::string pathOf(const Input& input, const LabelMove& move) const {
    return options_.output.pathFor(move.problem.empty() ? move.labelFile : nameOfCopy(input.name, move.copy));
  }

  YoloCensus censusOf(const Input& input) const {
    const auto census = censuses_.find(folderOfLabels(input));
    return census == censuses_.end() ? YoloCensus() : census->second;
  }

  void takeText(Task& task) const {
    const Input& input = task.input();
    const std::string text = readLabelText(task);
    const LabelMoves moves = archived_.movesOf(input);
    std::optional<PointFile> table;
    std::optional<YoloFile> yolo;
    if (isPointTable(input.name)) {
      table.emplace(options_, moves, text, archived_.originalName(input));
    } else if (!isClassList(input.name)) {
      yolo.emplace(options_, moves, text, censusOf(input));
    }
    for (size_t place = 0; place < moves.all().size() && !task.stopped(place); ++place) {
      const LabelMove& move = moves.all()[place];
      task.attempt(task.addResult(move.copy), [&] {
        const std::string path = pathOf(input, move);
        task.record().set("output", path);
        LabelDrawings drawings(options_);
        const MovedLabels moved = yolo    ? yolo->moved(place, drawings)
                                  : table ? table->moved(place, drawings)
                                          : MovedLabels{text};
        if (yolo || table) moved.report(task);
        drawings.write(task);
        if (!task.skips(path)) task.write(path, moved.text);
      });
    }
  }

  void takeTiles(Task& task, const Join& join) const {
    std::vector<TileLabels> tiles;
    tiles.reserve(join.tiles.size());
    for (const Input& tile : join.tiles) {
      if (problems_.contains(tile.path)) throw Error("{}: {}", tile.name, problems_.at(tile.path));
      tiles.push_back({tile.name, tileTexts_.at(tile.path)});
    }
    const std::string path = options_.output.pathFor(task.input().name);
    task.record().set("output", path);
    task.record().set("tiles", tiles.size());
    LabelDrawings drawings(options_);
    const MovedLabels moved = isPointTable(task.input().name)
                                  ? joinPoints(options_, tiles, drawings)
                                  : YoloFile::joined(options_, tiles, censusOf(join.tiles[0]), drawings);
    moved.report(task);
    drawings.write(task);
    // --resume knows of one file for each output, so it leaves no joined one alone.
    if (!task.settings().dryRun || !task.skips(path)) task.write(path, moved.text);
  }

  /// Exports keep notes and other formats beside their YOLO files, which is no reason to fail.
  void refuse(Task& task, std::string_view cause) const {
    if (!toleratesStrangers_ || named_.contains(task.input().path))
      throw Error("{}; {}", cause, kLabelFormats);
    task.warn(task.record(), {Warning("passed over, as {}; {}", cause, kLabelFormats)});
    task.record().setStatus(Status::Skipped);
  }

  void takeDocument(Task& task) const {
    if (extensionOf(task.input().name) == "xml") return refuse(task, "XML, such as Pascal VOC, is not read");
    ByteSource source = task.open();
    const bool whole = source.size().value_or(UINT64_MAX) <= kMaxCocoBytes;
    if (whole) task.reserve(2 * source.size().value());
    const ByteSpan bytes =
        whole ? source.rest() : readAtMost(source, source.size() ? kMaxCocoBytes : kMaxTextBytes);
    std::string converted;
    const std::string_view text = decodeText(bytes, converted);
    if (trimmed(text).starts_with('['))
      return refuse(
          task, "it is a list, and COCO results need their images: {\"images\":[...],\"annotations\":LIST}");
    std::optional<JsonObject> root;
    try {
      root.emplace(text);
    } catch (const Error& error) {
      if (text.find("\"images\"") != std::string_view::npos) throw;
      return refuse(task, error.what());
    }
    if (!root.value().find("images")) return refuse(task, "it has no \"images\"");
    takeCoco(task, CocoFile(std::move(root.value())));
  }

  void takeCoco(Task& task, const CocoFile& coco) const {
    const std::string path = options_.output.pathFor(task.input().name);
    task.record().set("output", path);
    const std::unique_ptr<OutputFile> file = task.skips(path) ? nullptr : task.create(path);
    DiscardedBytes nowhere;
    LabelDrawings drawings(options_);
    moveCoco(options_, coco, file ? static_cast<ByteSink&>(*file) : nowhere, drawings, task).report(task);
    drawings.write(task);
    if (file) file->commit();
  }

  const LabelOptions options_;
  ArchivedLabels archived_{options_};
  /// The paths on the command line.
  std::set<std::string> named_;
  /// Whether the run has YOLO files or tables.
  bool toleratesStrangers_ = false;
  /// By the name of the file that they make.
  std::map<std::string, Join> joins_;
  // From the survey, by the path of a file or a folder.
  std::map<std::string, std::string> tileTexts_;
  std::map<std::string, std::string> problems_;
  std::map<std::string, YoloCensus> censuses_;
};

}  // namespace

std::unique_ptr<Sink> labelSink(LabelOptions options) {
  return std::make_unique<LabelSink>(std::move(options));
}

}  // namespace warpix
