#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "pipeline/executor.hpp"
#include "pipeline/sinks/data_set_sinks.hpp"
#include "pipeline/sinks/image_sink.hpp"
#include "vision/geometry/tile_blender.hpp"

namespace warpix {
namespace {

/// Where a tile lies on the whole image, in the tile's own pixels.
struct TilePlace {
  Point corner;
  /// Of the whole image.
  double width;
  double height;
};

/// For the tile as it was written. A row that is not of a tile is an Error.
TilePlace recordedPlace(const EachRow& row) {
  if (!row.matrix || !row.size || !row.outputSize)
    EachRecords::reject(row, "lacks matrix, size or output_size; give the records of tile --json");
  const Matrix3 map = row.matrix->normalized();
  if (!map.isAffine() || map[1] != 0 || map[3] != 0 || map[0] <= 0 || map[4] <= 0)
    EachRecords::reject(row, "turns or flips it, and untile undoes only shifts and scales");
  return {{(map[0] - 1) / 2 - map[2], (map[4] - 1) / 2 - map[5]},
          row.size->width * map[0],
          row.size->height * map[4]};
}

/// For a model's result of this size.
TilePlace scaledPlace(const EachRow& row, Size size) {
  const Size written = row.outputSize.value();
  if (int64_t(size.width) * written.height != int64_t(size.height) * written.width) {
    EachRecords::reject(row, fmt::format("is for a tile of {}x{}, and {}x{} is not in proportion",
                                         written.width, written.height, size.width, size.height));
  }
  const double scale = double(size.width) / written.width;
  const TilePlace place = recordedPlace(row);
  return {{place.corner.x * scale, place.corner.y * scale}, place.width * scale, place.height * scale};
}

/// Each tile is an input. They are decoded on many threads and join their image in order, from the top down,
/// so one image is in memory at a time. The last tile writes it.
class UntileSink final : public ImageSink {
 public:
  UntileSink(const ImageOutput& output, const std::string& each, Shard shard)
      : ImageSink(output), each_(each, true), shard_(shard) {
    if (each_.columns() != std::vector<std::string>{"matrix"})
      throw UsageError("--each: give the records that tile --json prints");
  }

  bool resumes() const override { return false; }

  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& threads) override {
    if (pipeline.copying()) throw UsageError("untile cannot follow a step that makes copies");
    std::vector<Input> found = ImageSink::findInputs(pipeline, threads);
    if (std::ranges::any_of(found, &Input::isStdin))
      throw UsageError("tiles join their records by name, so name files or folders, not stdin");
    std::vector<std::string> names(found.size());
    std::ranges::transform(found, names.begin(), &Input::name);
    std::ranges::move(each_.join(names), std::back_inserter(found));

    std::vector<Input> inputs;
    std::map<std::string, std::vector<Member>> images;
    for (size_t i = 0; i < found.size(); ++i) {
      Input& input = found[i];
      try {
        const EachRow& row = each_.rowFor(input.name, std::nullopt);
        const TilePlace place = recordedPlace(row);
        images[row.file.value()].push_back({std::move(input), &row, place.corner, i >= names.size()});
      } catch (const Error& error) {
        if (input.problem.empty()) input.problem = error.what();
        if (shard_.holds(input.name)) inputs.push_back(std::move(input));
      }
    }
    for (auto& [name, members] : images) {
      if (shard_.holds(name)) addImage(name, std::move(members), inputs);
    }
    return inputs;
  }

  void planOutputs(const Pipeline& pipeline, const std::vector<Input>& /*inputs*/,
                   OutputPlan& plan) override {
    ImageSink::planOutputs(pipeline, images_, plan);
  }

  std::unique_ptr<Result> open(Task& task, std::optional<int> /*copy*/,
                               const ImageFormat& inputFormat) override {
    const Part& part = parts_[task.input().part];
    task.resultName() = images_[part.image].name;
    return std::make_unique<TileResult>(*this, task, part, inputFormat);
  }

  /// The records of an image's tiles name its file, so they wait until that exists.
  void emit(const Outcome& outcome, const RunSettings& settings) override {
    held_.push_back({outcome.input, outcome.record, outcome.text});
    const Part& part = parts_[outcome.input.part];
    if (!part.isLast) return;
    if (std::ranges::any_of(held_,
                            [](const Outcome& held) { return held.record.status() == Status::Error; }) &&
        part.row != nullptr)
      abandon(part);
    for (const Outcome& held : std::exchange(held_, {})) ImageSink::emit(held, settings);
    pages_.clear();
    taken_ = 0;
  }

  void finish(int exitCode) override {
    // --fail-fast has ended the run within an image.
    if (!held_.empty()) {
      abandon(parts_[held_.back().input.part]);
      for (const Outcome& held : held_) ImageSink::emit(held, settings_);
    }
    ImageSink::finish(exitCode);
  }

  void start(Executor& executor, const std::vector<Input>& inputs) override {
    settings_ = executor.settings();
    ImageSink::start(executor, inputs);
  }

 private:
  struct Member {
    Input input;
    const EachRow* row;
    Point corner;
    bool isMissing;
  };

  /// What is known of a tile before it is opened.
  struct Part {
    const EachRow* row = nullptr;
    size_t image = 0;
    /// How many tiles of that image come before it.
    size_t order = 0;
    bool isLast = true;
  };

  class TileResult final : public ImageFile {
   public:
    TileResult(UntileSink& sink, Task& task, const Part& part, const ImageFormat& inputFormat)
        : ImageFile(sink, task, std::nullopt, inputFormat), sink_(sink), part_(part) {}

    std::optional<Demand> plan(const PageTrace& tile) override {
      const TilePlace place = scaledPlace(*part_.row, tile.page.size());
      const double width = std::max(1.0, std::round(place.width));
      const double height = std::max(1.0, std::round(place.height));
      checkPixelLimit("the result", width, height, task().settings().read.maxPixels);
      const auto [x, y] = place.corner;
      if (std::max(std::abs(x), std::abs(y)) >= kMaxSide)
        EachRecords::reject(*part_.row, "puts it far outside the image");
      left_ = int(std::lround(x));
      top_ = int(std::lround(y));
      if (std::abs(x - left_) + std::abs(y - top_) > 1e-6)
        task().warn(record(),
                    {Warning("at its scale it starts between pixels, and is moved to the nearest")});
      whole_ = tile;
      whole_.add(
          {.shape = tile.page.shape.resized(int(width), int(height)), .matrix = Matrix3::shift(left_, top_)});
      if (!ImageFile::plan(whole_)) return std::nullopt;
      return Demand{.inOrder = true, .onHost = true};
    }

    void take(Stream& stream, Image page, const Metadata& metadata) override {
      if (sink_.taken_ != part_.order) return;  // An earlier tile has failed.
      const Page& whole = whole_.page;
      if (part_.order == 0) sink_.pages_.emplace_back(whole.shape, task().threads());
      if (part_.order != 0 && size_t(whole.count) != sink_.pages_.size())
        throw Error("it has {}, and the first tile has {}", counted(whole.count, "page"),
                    sink_.pages_.size());
      TileBlender& blender = sink_.pages_[whole.index];
      if (whole.shape != blender.shape()) {
        throw Error("it belongs to a {} image, and the first tile to a {} one", warpix::describe(whole.shape),
                    warpix::describe(blender.shape()));
      }
      blender.add(std::move(page), left_, top_);
      if (!part_.isLast) return;
      Image image = blender.finish();
      if (blender.uncoveredPixels() != 0) {
        task().warn(record(), {Warning("no tile covers {} of {}", counted(blender.uncoveredPixels(), "pixel"),
                                       sink_.images_[part_.image].name)});
      }
      ImageFile::take(stream, std::move(image), metadata);
    }

    void finish() override {
      if (skipped() || sink_.taken_ != part_.order) return;
      ++sink_.taken_;
      if (part_.isLast) ImageFile::finish();
    }

   private:
    UntileSink& sink_;
    const Part& part_;
    // Of the page that was planned last.
    PageTrace whole_;
    int left_ = 0;
    int top_ = 0;
  };

  /// Adds an image's tiles to the inputs, or if any is missing, one input that fails.
  void addImage(const std::string& name, std::vector<Member> members, std::vector<Input>& inputs) {
    std::ranges::stable_sort(
        members, {}, [](const Member& member) { return std::pair(member.corner.y, member.corner.x); });
    const auto missing = std::ranges::find_if(members, &Member::isMissing);
    const auto twice = std::ranges::adjacent_find(members, {}, &Member::row);
    if (missing != members.end()) {
      inputs.push_back(
          {name == "-" ? "./-" : name, name,
           fmt::format("it lacks {} of its {}, such as {} (line {} of --each)",
                       std::ranges::count_if(members, &Member::isMissing), counted(members.size(), "tile"),
                       missing->input.name, missing->row->line)});
      return;
    }
    if (twice != members.end())
      throw UsageError("both {} and {} are the tile on line {} of --each", twice->input.path,
                       std::next(twice)->input.path, twice->row->line);
    // The image has the format of its tiles, since a mask cannot have that of a photograph.
    const std::string extension = extensionOf(members.back().input.name);
    images_.push_back(
        {name, extension.empty() || extension == extensionOf(name) ? name : withExtension(name, extension)});
    for (size_t order = 0; order < members.size(); ++order) {
      inputs.emplace_back(std::move(members[order].input)).part = parts_.size();
      parts_.push_back({members[order].row, images_.size() - 1, order, order + 1 == members.size()});
    }
  }

  /// Says that the image of the held tiles is not written.
  void abandon(const Part& part) {
    const std::string cause = images_[part.image].name + " is not written, since one of its tiles failed";
    printProblem(cause);
    for (Outcome& held : held_) {
      if (held.record.status() == Status::Error) continue;
      held.record = Record(held.input.name);
      held.record.setStatus(Status::Error, cause);
    }
  }

  EachRecords each_;
  Shard shard_;
  RunSettings settings_;
  /// Those that will be written, as if they were inputs.
  std::vector<Input> images_;
  /// By Input::part. The first stands for the inputs that fail alone.
  std::vector<Part> parts_ = {Part()};

  // Of the image whose turn it is.
  std::deque<TileBlender> pages_;
  size_t taken_ = 0;
  std::vector<Outcome> held_;
};

}  // namespace

std::unique_ptr<Sink> untileSink(const ImageOutput& output, const std::string& each, Shard shard) {
  return std::make_unique<UntileSink>(output, each, shard);
}

}  // namespace warpix
