// The end of a pipeline. It starts no threads, and gets its streams from the executor, which calls it.
#pragma once

#include <any>

#include "pipeline/input_search.hpp"
#include "pipeline/outputs.hpp"
#include "pipeline/page_trace.hpp"
#include "pipeline/process.hpp"
#include "pipeline/task.hpp"

namespace warpix {

class Executor;
class Preview;
struct Pipeline;

/// What a sink needs in order to take a page.
struct Demand {
  /// Memory besides the page.
  uint64_t bytes = 0;
  /// An estimate of the work that a GPU would spare one core, negative if it adds work.
  double cpuSeconds = 0;
  /// After the last page, the input is read again from its first.
  bool anotherPass = false;
  /// The page is taken only after all earlier inputs have ended.
  bool inOrder = false;
  /// The page is wanted on the host, so it is made there.
  bool onHost = false;
  /// If set, the page is a whole file that can be encoded with others. On a GPU or in a batch, takeEncoded()
  /// replaces take(). All results of a sink give the same options.
  const ImageFormat* format = nullptr;
  const WriteOptions* options = nullptr;
  /// Whether a GPU has to be waited for on account of this page alone.
  bool waitsForGpu = true;
  /// The pages that a GPU made are brought to the host together, before take().
  bool downloaded = false;
  /// The page goes to Consumer::examine() with the others of its batch.
  bool examined = false;
  /// Further memory, for the pyramids of features. Pages that are examined together take turns at it.
  uint64_t pyramidBytes = 0;
};

/// What a sink makes of one input, or of one copy of it. One thread uses it at a time: plan() and take() for
/// each page in turn, and then finish(). An exception ends the input. So does the status NoModel, but
/// finish() may still follow it.
class Result {
 public:
  virtual ~Result() = default;

  /// Set if the pages go to an image file as they are.
  virtual std::optional<OutputLimits> limits() const { return std::nullopt; }
  /// Nothing if the pixels are not needed. Later pages are then taken to have the same shape.
  virtual std::optional<Demand> plan(const PageTrace& trace) = 0;
  /// Once the page has its finding. It may put another in its place, and says how that is to be taken.
  virtual Demand afterExamination(Stream& /*stream*/, Image& /*page*/, const Metadata& /*metadata*/) {
    return {};
  }
  /// The page is on the stream's device, unless it was downloaded.
  virtual void take(Stream& stream, Image page, const Metadata& metadata) = 0;
  /// For a page that a GPU encodes: what its file is to hold of the metadata that was read.
  virtual Metadata metadataToWrite(const Metadata& metadata) { return metadata; }
  /// The file is the pieces one after another.
  virtual void takeEncoded(std::span<const ByteSpan> /*pieces*/) {
    throw std::logic_error("no file was asked for");
  }
  virtual void finish() = 0;

  /// What Consumer::examine() found in the page. Empty unless it was examined.
  std::any finding;
};

/// What a pass over the inputs delivers to. All but emit() run on many threads at once.
class Consumer {
 public:
  virtual ~Consumer() = default;

  /// Deals with an input that is not to be decoded as an image, and says so.
  virtual bool takeFile(Task& /*task*/) const { return false; }
  /// For each result of the other inputs. The task's record is the new result's.
  virtual std::unique_ptr<Result> open(Task& /*task*/, std::optional<int> /*copy*/,
                                       const ImageFormat& /*inputFormat*/) {
    throw std::logic_error("this sink takes no pages");
  }
  /// Gives a finding for each page, and has no other effect. The pages are on the stream's device.
  virtual std::vector<std::any> examine(Stream& /*stream*/, std::span<const Image* const> /*pages*/) const {
    throw std::logic_error("this sink examines no pages");
  }

  /// For each input, in their order. By default it prints the text, and under --json the record.
  virtual void emit(const Outcome& outcome, const RunSettings& settings) {
    writeStdout(outcome.text);
    if (settings.json) writeStdout(outcome.record.line());
  }
};

/// The methods are in the order of their calls, with those of a Consumer after start().
class Sink : public Consumer {
 public:
  /// Whether each input has outputs of its own, so that --resume can skip it.
  virtual bool resumes() const { return false; }
  virtual std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& threads) = 0;
  /// Adds every path that will be written, so that a clash is refused before anything runs.
  virtual void planOutputs(const Pipeline& pipeline, const std::vector<Input>& inputs, OutputPlan& plan) = 0;
  /// For work that all inputs depend on.
  virtual void start(Executor& /*executor*/, const std::vector<Input>& /*inputs*/) {}
  /// Not null if the result of an input depends on its neighbours.
  virtual Preview* preview() { return nullptr; }
  virtual void finish(int /*exitCode*/) {}
};

/// For Consumer::examine().
template <class T>
std::vector<std::any> asFindings(std::vector<T> values) {
  std::vector<std::any> findings(values.size());
  for (size_t i = 0; i < values.size(); ++i) findings[i] = std::move(values[i]);
  return findings;
}

inline bool isImageExtension(std::string_view extension) { return findImageFormat(extension) != nullptr; }

}  // namespace warpix
