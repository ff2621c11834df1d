// A survey describes the inputs. In the run itself, the task of each input matches the pairs that start with
// it, so order, shards, progress and the retry on the CPU are the executor's.
#include "pipeline/matching/pairs_sink.hpp"

#include <algorithm>
#include <map>

#include "formats/data/colmap_text.hpp"
#include "pipeline/executor.hpp"
#include "pipeline/matching/described_inputs.hpp"
#include "pipeline/matching/match_list.hpp"
#include "pipeline/other_file.hpp"
#include "pipeline/sinks/report_sink.hpp"
#include "vision/features/batch_matching.hpp"

namespace warpix {
namespace {

class PairsSink final : public Sink {
 public:
  PairsSink(PairsRequest request, const ReportOutput& output)
      : request_(std::move(request)),
        output_(output.path),
        format_(ReportSink(output, {.formats = {{"csv", "csv"}, {"colmap", "txt"}}}).format()) {
    if (output_.isFolder()) throw UsageError("--pairs writes one file; give -o a file");
  }

  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& /*threads*/) override {
    if (pipeline.copying())
      throw UsageError("a chain that makes copies must end in a step that writes images");
    if (pipeline.settings.json && output_.isStdout() && format_ != "json")
      throw UsageError("--json with -f {} needs -o", format_);
    const auto reads = [chained = !pipeline.operations.empty()](std::string_view extension) {
      return isImageExtension(extension) || (!chained && (extension == "npz" || extension == "txt"));
    };
    inputs_ = pipeline.source.find(reads, {output_});
    // Of the text files that were not named, only those like a.jpg.txt are features.
    std::erase_if(inputs_, [&](const Input& input) {
      return extensionOf(input.name) == "txt" && !imageNameWithin(input.name) && !pipeline.source.list &&
             std::ranges::count(pipeline.source.paths, input.path) == 0;
    });
    if (std::ranges::any_of(inputs_, &Input::isStdin))
      throw UsageError("--pairs needs all inputs in advance, so they cannot be frames from stdin");
    if (inputs_.size() < 2) throw UsageError("--pairs needs at least two inputs");
    std::map<std::string_view, std::string_view> paths;
    for (size_t place = 0; place < inputs_.size(); ++place) {
      Input& input = inputs_[place];
      input.part = place;
      if (const auto [other, isNew] = paths.try_emplace(input.name, input.path); !isNew)
        throw UsageError("{} and {} have one name; give the folder that holds both", other->second,
                         input.path);
    }
    pairs_.emplace(request_.pairing, inputs_);
    return inputs_;
  }

  void planOutputs(const Pipeline& /*pipeline*/, const std::vector<Input>& /*inputs*/,
                   OutputPlan& plan) override {
    plan.add(output_.path(), "the matches");
  }

  void start(Executor& executor, const std::vector<Input>& /*inputs*/) override {
    if (executor.settings().dryRun) return;
    if (output_.isFile()) file_.emplace(output_.path());
    described_ = std::vector<DescribedInput>(inputs_.size());
    describeInputs(executor, neededInputs(executor.settings().shard), request_.method, described_);
    refuseMisfits();
    if (format_ == "csv") put(fmt::format("file,reference,{}\n", MatchList::kColumns));
  }

  bool takeFile(Task& task) const override {
    if (task.settings().dryRun) {
      task.announce(output_.path());
      task.record().setStatus(Status::Skipped);
      return true;
    }
    const DescribedInput& own = described_[task.input().part];
    if (!own.problem.empty()) throw Error(own.problem);
    if (!own.features) {
      task.record().setStatus(Status::Skipped);
      return true;
    }
    task.warn(task.record(), own.warnings);
    std::vector<size_t> partners = pairs_.value().partnersOf(task.input().part);
    std::erase_if(partners, [&](size_t partner) { return !described_[partner].features; });
    task.record().set("pair_count", partners.size());
    task.record().set("match_count", partners.empty() ? 0 : matchPartners(task, partners));
    return true;
  }

  void emit(const Outcome& outcome, const RunSettings& settings) override {
    if (settings.dryRun) return Sink::emit(outcome, settings);
    const bool failed = outcome.record.status() == Status::Error;
    anyMatched_ = anyMatched_ || !outcome.text.empty();
    put(failed && format_ == "json" ? outcome.record.line() : outcome.text);
    if (settings.json && file_) writeStdout(outcome.record.line());
  }

  void finish(int exitCode) override {
    // A run that has nothing to show leaves an older file alone.
    if (file_ && (anyMatched_ || exitCode == kExitOk || format_ == "json")) file_->commit();
  }

 private:
  void put(std::string_view text) { file_ ? file_->write(text) : writeStdout(text); }
  const Features& featuresAt(size_t place) const { return described_[place].features.value(); }

  /// Those in the pairs of this shard, and its own that are in any pair, since it reports their failures.
  std::vector<Input> neededInputs(const Shard& shard) const {
    std::vector<bool> isOwn(inputs_.size()), needed(inputs_.size());
    for (const Input& input : inputs_) isOwn[input.part] = shard.holds(input);
    for (size_t first = 0; first < inputs_.size(); ++first) {
      for (const size_t second : pairs_.value().partnersOf(first)) {
        if (isOwn[first]) needed[first] = true;
        if (isOwn[first] || isOwn[second]) needed[second] = true;
      }
    }
    std::vector<Input> inputs;
    std::ranges::copy_if(inputs_, std::back_inserter(inputs),
                         [&](const Input& input) { return needed[input.part]; });
    return inputs;
  }

  /// Fails the inputs that cannot go with the first, or that COLMAP could not tell by their names.
  void refuseMisfits() {
    std::optional<size_t> first;
    std::map<std::string_view, std::string_view> paths;
    for (size_t place = 0; place < inputs_.size(); ++place) {
      DescribedInput& input = described_[place];
      if (!input.features) continue;
      try {
        checkAlike(place, first.value_or(place));
        if (format_ == "colmap") {
          if (input.imageName.empty())
            throw Error(
                "COLMAP needs the name of its image: save the features with -f colmap, or as IMAGE.jpg.npz");
          checkColmapName(input.imageName);
          if (const auto [other, isNew] = paths.try_emplace(input.imageName, inputs_[place].path); !isNew)
            throw Error("it stands for the image {}, and so does {}", input.imageName, other->second);
        }
        first = first.value_or(place);
        if (!method_) method_ = featuresAt(place).method;
      } catch (const Error& error) {
        input.fail(error.what());
      }
    }
  }

  void checkAlike(size_t place, size_t first) const {
    const Features &own = featuresAt(place), &other = featuresAt(first);
    if (own.descriptors.type != other.descriptors.type ||
        own.descriptors.length != other.descriptors.length) {
      throw Error("it has {} and {} has {}; describe all in the same way", describe(own), inputs_[first].name,
                  describe(other));
    }
  }

  /// Gives the number of matches.
  size_t matchPartners(Task& task, std::span<const size_t> partners) const {
    const size_t place = task.input().part;
    const Descriptors& descriptors = featuresAt(place).descriptors;
    double partnerBytes = 0;
    for (const size_t partner : partners)
      partnerBytes += double(featuresAt(partner).descriptors.bytes.size());
    // The estimate of Reference::matchSeconds.
    Stream& stream = task.stream(40e-12 * double(descriptors.count) * partnerBytes);
    const size_t batch = std::min(referencesPerBatch(stream, descriptors.count), partners.size());
    task.reserve(kBatchBytesPerQuery * descriptors.count * batch);

    size_t count = 0;
    for (size_t done = 0; done < partners.size(); done += batch) {
      const std::span<const size_t> some = partners.subspan(done, std::min(batch, partners.size() - done));
      std::vector<std::vector<Match>> lists = matchBatch(stream, place, some);
      for (size_t i = 0; i < some.size(); ++i) {
        count += lists[i].size();
        writePair(task, some[i], std::move(lists[i]));
      }
    }
    return count;
  }

  /// A GPU keeps what it gets. The CPU's copies are made anew, which costs little and saves half the memory.
  std::vector<std::vector<Match>> matchBatch(Stream& stream, size_t place,
                                             std::span<const size_t> partners) const {
    std::deque<DeviceDescriptors> copies;
    const auto onDevice = [&](size_t input) {
      const auto copy = [&] { return DeviceDescriptors(stream, featuresAt(input).descriptors); };
      return stream.onGpu() ? &described_[input].uploaded.get(stream, copy) : &copies.emplace_back(copy());
    };
    std::vector<const DeviceDescriptors*> references(partners.size());
    std::ranges::transform(partners, references.begin(), onDevice);
    const Metric metric = request_.metric.value_or(defaultMetric(method_));
    return matchWithEach(stream, *onDevice(place), references, {metric, request_.ratio, request_.crossCheck});
  }

  void writePair(Task& task, size_t partner, std::vector<Match> matches) const {
    const size_t place = task.input().part;
    if (format_ == "colmap") {
      std::vector<std::array<int32_t, 2>> indices(matches.size());
      std::ranges::transform(matches, indices.begin(), [](const Match& match) {
        return std::array{match.index, match.referenceIndex};
      });
      return appendColmapMatches(task.text(), described_[place].imageName, described_[partner].imageName,
                                 indices);
    }
    const MatchList list(featuresAt(place), featuresAt(partner), std::move(matches));
    const std::string &name = inputs_[place].name, &reference = inputs_[partner].name;
    if (format_ == "csv")
      return list.appendRows(task.text(), csvField(name) + ',' + csvField(reference) + ',');
    Record record(name);
    record.set("reference", reference);
    list.addTo(record);
    task.warn(record, described_[place].warnings);
    task.warn(record, warningsOfOtherFile("reference " + reference + ": ", described_[partner].warnings));
    task.text() += record.line();
  }

  PairsRequest request_;
  Destination output_;
  std::string format_;
  /// Of all shards. Each one's `part` is its place here.
  std::vector<Input> inputs_;
  std::optional<ImagePairs> pairs_;
  std::vector<DescribedInput> described_;
  /// Of the features, unless all are bare descriptors.
  std::optional<FeatureMethod> method_;
  std::optional<AtomicFile> file_;
  bool anyMatched_ = false;
};

}  // namespace

std::unique_ptr<Sink> pairsSink(const PairsRequest& request, const std::optional<std::string>& path,
                                const std::optional<std::string>& format) {
  return std::make_unique<PairsSink>(request, ReportOutput{path, format});
}

}  // namespace warpix
