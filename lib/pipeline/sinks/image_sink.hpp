// One image file for each result, or a stream of them on stdout.
#pragma once

#include "pipeline/pipeline.hpp"
#include "pipeline/sinks/image_targets.hpp"

namespace warpix {

class ImageSink : public Sink {
 public:
  explicit ImageSink(const ImageOutput& output)
      : targets_(output), write_(output.write), strip_(output.strip) {}

  bool resumes() const override { return true; }
  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& threads) override;
  void planOutputs(const Pipeline& pipeline, const std::vector<Input>& inputs, OutputPlan& plan) override;
  std::unique_ptr<Result> open(Task& task, std::optional<int> copy, const ImageFormat& inputFormat) override;

 private:
  friend class ImageFile;

  ImageTargets targets_;
  WriteOptions write_;
  Strip strip_;
};

/// Writes the pages of one result, and fills in its record.
class ImageFile : public Result {
 public:
  ImageFile(const ImageSink& sink, Task& task, std::optional<int> copy, const ImageFormat& inputFormat);

  std::optional<OutputLimits> limits() const override;
  std::optional<Demand> plan(const PageTrace& trace) override;
  void take(Stream& stream, Image page, const Metadata& read) override;
  Metadata metadataToWrite(const Metadata& metadata) override;
  void takeEncoded(std::span<const ByteSpan> pieces) override;
  void finish() override;

 protected:
  Task& task() const { return task_; }
  Record& record() const { return record_; }
  /// Under --resume or --dry-run, only the record is made.
  bool skipped() const { return skipped_; }
  /// Puts the output, the sizes and the matrix into the record.
  void describe(const PageTrace& trace);
  /// Settles the format from the first page that will be written, and waits for stdout if that is to be
  /// streamed.
  void begin(const Page& page);
  /// After begin(): the memory that a page takes to be written, besides itself.
  uint64_t writingBytes(const ImageShape& shape) const;

 private:
  ByteSink& openOutput();

  Task& task_;
  Record& record_;
  bool isCopy_;
  bool fromPng_;
  const ImageFormat* format_;
  WriteOptions options_;
  /// Of the page that was planned last.
  ImageChange change_;
  std::string path_;
  bool skipped_ = false;
  bool begun_ = false;
  bool streams_ = false;
  std::vector<std::array<double, 9>> matrices_;

  std::unique_ptr<OutputFile> file_;
  MemorySink memory_;
  StdoutSink stdout_;
  std::optional<ImageWriter> writer_;
};

}  // namespace warpix
