// One input while it is being processed, as a sink sees it.
#pragma once

#include <deque>
#include <map>

#include "formats/data/record.hpp"
#include "pipeline/archive_output.hpp"
#include "pipeline/input_queue.hpp"
#include "pipeline/settings.hpp"

namespace warpix {

/// What is left of an input once it has been processed.
struct Outcome {
  Input input;
  /// Of its last result.
  Record record;
  /// For stdout, or for the table that all inputs share. Dropped if the input fails.
  std::string text;
  /// Of all its results.
  Warnings warnings;
  /// Its outputs, if they go into an archive.
  std::vector<PendingMember> members;
};

class BatchRunner;

class Task {
 public:
  Task(BatchRunner& batch, const QueuedInput& queued) : batch_(batch), queued_(queued) {
    records_.emplace_back(input().name);
  }

  const Input& input() const { return queued_.input; }
  /// The input's place in the run, from 0.
  size_t index() const { return queued_.index; }
  const RunSettings& settings() const;
  ThreadPool& threads() const;
  /// Null without --profile.
  Profile* profile() const;

  /// The input's bytes from their start. What was only peeked at through source() is not opened again.
  ByteSource open();
  ByteSource& source();
  /// Of the file that was opened, or 0 for a pipe or a frame.
  uint64_t fileBytes() const { return fileBytes_; }

  // For Sink::takeFile(). Pages get both through their Demand.
  /// Waits until --memory has room for these bytes, in place of any that were reserved before.
  void reserve(uint64_t bytes);
  /// The first call chooses the device, from an estimate of the work that a GPU would spare one core.
  Stream& stream(double cpuSeconds);

  /// Waits until all earlier inputs have been printed, so that this one can write to stdout as it goes.
  void waitForStdout();
  /// Waits until all earlier batches have ended, or until `ready()`, which is asked after each
  /// ThreadPool::wake().
  void waitForTurnOr(const std::function<bool()>& ready);
  /// An output, which is marked with what it was made from, or goes into its archive. If it is a pipe or a
  /// device, the task becomes unrepeatable.
  std::unique_ptr<OutputFile> create(const std::string& path);
  /// The same for a whole output, which is the pieces one after another.
  void write(const std::string& path, std::span<const ByteSpan> pieces);
  void write(const std::string& path, std::string_view contents);
  /// Call it before anything that a second attempt would do twice. A GPU failure then fails the input.
  void becomeUnrepeatable() { repeatable_ = false; }
  bool repeatable() const { return repeatable_; }

  /// The outputs of tiles and of stdin's frames are not known in advance, so each is checked in its turn.
  void checkFrameOutput(const Destination& destination, const std::string& path) const;
  /// Whether --resume finds that this output of the latest result is what the run would write.
  bool isDone(const std::string& output);
  /// Whether --resume or --dry-run leaves this output alone. If so, the record says "skipped".
  bool skips(const std::string& output);
  /// Under --dry-run without --json, prints where the input would go.
  void announce(const std::string& output);

  /// Of the latest result.
  Record& record() { return records_.back(); }
  Record& record(size_t result) { return records_[result]; }
  /// What the latest result's output is named after: the input, unless it is a copy or a tile.
  std::string& resultName() { return resultName_; }
  std::string& text() { return text_; }
  /// Adds them to a record of this task. Under --strict, the first is thrown as an Error.
  void warn(Record& record, const Warnings& warnings) const;

  /// Begins the record of the next result, and gives that result's number.
  size_t addResult(std::optional<int> copy);
  /// Whether this result or an earlier one has failed or has no model.
  bool stopped(size_t result) const { return result >= firstStopped_; }
  /// Runs a stage of a result that has not stopped. Any exception but a DeviceError becomes its failure.
  void attempt(size_t result, const std::function<void()>& stage);

  /// The work that is left in the run, in inputs as large as this one.
  double inputsLeft() const;
  /// Under --json, the records of all results but the last are added to the text.
  Outcome finish();

 private:
  class MemberFile;

  Fingerprint fingerprint();
  void fail(size_t result, const std::string& cause);
  void mentionStaleOutput(size_t result);

  BatchRunner& batch_;
  const QueuedInput& queued_;
  std::optional<ByteSource> peeked_;
  uint64_t fileBytes_ = 0;
  /// Of the input's file, once that has been opened.
  std::optional<Fingerprint> version_;
  std::optional<Fingerprint> fingerprint_;
  /// The output of each result that is yet to be written.
  std::map<size_t, std::string> expected_;
  std::vector<PendingMember> members_;
  bool repeatable_ = true;
  std::string resultName_ = input().name;
  std::deque<Record> records_;
  std::vector<std::optional<int>> copies_;
  size_t firstStopped_ = SIZE_MAX;
  std::string text_;
};

/// The cause to report for an exception. If no other input held memory, `loneBytes` is what this one
/// reserved.
std::string causeOf(const std::exception& error, std::optional<uint64_t> loneBytes = {});

}  // namespace warpix
