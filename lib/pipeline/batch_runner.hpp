// Takes some neighbouring inputs through a pipeline, on one thread and one stream. Their pages are planned
// one by one, and then decoded, put through each operation and handed to the sink together.
#pragma once

#include "pipeline/executor.hpp"
#include "pipeline/outcome_queue.hpp"

namespace warpix {

class BatchRunner {
 public:
  /// Pages are gathered until they need `batchBytes`.
  BatchRunner(Executor& executor, Consumer& sink, OutcomeQueue& outcomes, uint64_t batchBytes, bool cpuOnly)
      : executor_(executor), sink_(sink), outcomes_(outcomes), batchBytes_(batchBytes), cpuOnly_(cpuOnly) {}
  BatchRunner(const BatchRunner&) = delete;
  BatchRunner& operator=(const BatchRunner&) = delete;
  ~BatchRunner();

  /// Delivers an outcome for each input, in order. It throws if the device fails, and then some have none.
  void run(std::span<const QueuedInput> inputs);
  /// How many inputs have their outcome.
  size_t delivered() const { return delivered_; }
  /// Whether one of the others may be tried again, by its place among the inputs.
  bool mayRepeat(size_t place) const;
  /// What the inputs needed on a GPU, or 0 if they ran on the CPU.
  uint64_t gpuBytes() const { return stream_ && stream_->onGpu() ? totalBytes_ : 0; }

  // For tasks.
  Executor& executor() const { return executor_; }
  void reserve(uint64_t bytes, bool inOrder = false);
  Stream& stream(double cpuSeconds, double repeats);
  void waitForStdout();

 private:
  struct OpenInput {
    Task task;
    std::optional<ImageReader> reader;
    /// Whether the reader is past its first page, or will be once the batch has run.
    bool consumed = false;
    /// The shape of the page that was planned last.
    ImageShape shape;
    /// What the copies of a lone page start from.
    std::optional<Image> original;
  };

  /// One page of one result.
  struct Item {
    OpenInput* input;
    size_t number;
    std::shared_ptr<Result> result;
    std::vector<Plan> plans;
    bool decodes;
    bool sharesOriginal;
    bool endsResult = false;
    /// Empty until it is decoded, or for a later copy, until it is made.
    std::optional<Image> image;

    bool stopped() const { return input->task.stopped(number); }
  };
  using Items = std::span<Item* const>;

  void planInput(OpenInput& input);
  void planResult(OpenInput& input, size_t number, std::optional<int> copy, size_t copies);
  void add(Item item, const Demand& demand, size_t pagesOfInput);

  /// Runs the planned items, and delivers the inputs that are complete.
  void flush();
  void runStage(std::span<Item> among, const std::function<bool(const Item&)>& takesPart,
                const std::function<void(Items)>& stage);
  void decode();
  void decodeOnDevice(Items items);
  void runOperation(size_t place);
  void deliverComplete();
  void waitForTurn();

  Executor& executor_;
  const Pipeline& pipeline_ = executor_.pipeline();
  Consumer& sink_;
  OutcomeQueue& outcomes_;
  const uint64_t batchBytes_;
  bool cpuOnly_;
  uint64_t reserved_ = 0;
  uint64_t totalBytes_ = 0;
  size_t delivered_ = 0;
  /// Before all that may hold its memory.
  StreamPool::Lease stream_;

  /// Those without an outcome. The last may be in planning.
  std::deque<OpenInput> inputs_;
  bool planning_ = false;
  std::vector<Item> items_;
  /// The sum over the items, but the time of the first alone.
  Demand demand_;
};

}  // namespace warpix
