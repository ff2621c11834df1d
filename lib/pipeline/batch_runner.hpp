// Takes some neighbouring inputs through a pipeline, on one thread and one stream. Their pages are planned
// one by one, and then decoded, put through each operation and handed to the sink together.
#pragma once

#include "pipeline/executor.hpp"
#include "pipeline/outcome_queue.hpp"

namespace warpix {

/// How a batch is run. The later ones repeat an input that failed on the GPU.
enum class Attempt { Usual, AloneOnGpu, OnCpu };

class BatchRunner {
 public:
  /// Pages are gathered until they need `batchBytes`, or are too many.
  BatchRunner(Executor& executor, Consumer& sink, OutcomeQueue& outcomes, uint64_t batchBytes,
              Attempt attempt)
      : executor_(executor),
        sink_(sink),
        outcomes_(outcomes),
        batchBytes_(batchBytes),
        alone_(attempt == Attempt::AloneOnGpu),
        cpuOnly_(attempt == Attempt::OnCpu) {}
  BatchRunner(const BatchRunner&) = delete;
  BatchRunner& operator=(const BatchRunner&) = delete;
  ~BatchRunner();

  /// Delivers an outcome for each input, in order. It throws if the device fails, and then some have none.
  void run(std::span<const QueuedInput> inputs);
  /// How many inputs have their outcome.
  size_t delivered() const { return delivered_; }
  /// Whether one of the others may be tried again, by its place among the inputs.
  bool mayRepeat(size_t place) const;
  /// Whether several pages have been in memory at once.
  bool gathered() const { return gathered_; }
  /// What the inputs needed on a GPU besides their pyramids, or 0 if they ran on the CPU.
  uint64_t gpuBytes() const { return stream_ && stream_->onGpu() ? totalBytes_ : 0; }

  // For tasks.
  Executor& executor() const { return executor_; }
  void reserve(uint64_t bytes, bool inOrder = false);
  Stream& stream(const Workload& workload);
  void waitForStdout();
  /// What is reserved, if that is for one input and no other holds any memory.
  std::optional<uint64_t> loneBytes() const {
    return inputs_.size() == 1 && executor_.memory().used() == reserved_ ? std::optional(reserved_)
                                                                         : std::nullopt;
  }
  void waitForTurnOr(const std::function<bool()>& ready);

 private:
  /// A page that the copies of an input share.
  struct Original {
    /// As the decoder gives it.
    Page page;
    Metadata metadata;
    /// As the operation that makes the copies takes it.
    std::optional<Image> image;
    Observations observed;
  };

  struct OpenInput {
    Task task;
    std::optional<ImageReader> reader;
    /// Whether the reader is past its first page, or will be once the batch has run.
    bool consumed = false;
    /// The one that was planned last, as the decoder gives it.
    Page page;
    /// Whether that is still the reader's next page.
    bool hasHeader = false;
    /// Whether its pages are decoded once for all copies, and held meanwhile.
    bool sharesPages = false;
    std::deque<Original> originals;
    uint64_t originalBytes = 0;
  };

  /// One page of one result.
  struct Item {
    OpenInput* input;
    size_t number;
    std::shared_ptr<Result> result;
    std::vector<Plan> plans;
    bool decodes;
    /// Null unless the input shares its pages.
    Original* original;
    Demand demand;
    int pageIndex;
    Observations observed;
    bool endsResult = false;
    bool taken = false;
    /// Empty until it is decoded, or for a later copy, until it is made.
    std::optional<Image> image;

    bool stopped() const { return input->task.stopped(number); }
    const Metadata& metadata() const {
      return original != nullptr ? original->metadata : input->reader.value().metadata();
    }
  };
  using Items = std::span<Item* const>;

  void planInput(OpenInput& input);
  void planResult(OpenInput& input, size_t number, const std::optional<Copy>& copy, size_t copies);
  std::vector<std::optional<Copy>> copiesOf(OpenInput& input) const;
  void readHeader(OpenInput& input) const;
  void add(Item item, size_t pagesOfInput);

  /// Runs the planned items, and delivers the inputs that are complete.
  void flush();
  uint64_t pyramidsAtOnce() const;
  void runStage(std::span<Item> among, const std::function<bool(const Item&)>& takesPart,
                const std::function<void(Items)>& stage);
  void decode();
  void decodeOnDevice(Items items);
  void runOperation(size_t place);
  void examine();
  void releasePyramids(uint64_t bytes);
  static void recordObservations(Item& item);
  static void handOver(Item& item, const std::function<void(Result&)>& take);
  void encodeTogether(Items items);
  void feedSink();
  void deliverComplete(const OpenInput* end = nullptr);
  void waitForTurn() {
    waitForTurnOr([] { return false; });
  }

  Executor& executor_;
  const Pipeline& pipeline_ = executor_.pipeline();
  Consumer& sink_;
  OutcomeQueue& outcomes_;
  const uint64_t batchBytes_;
  const bool alone_;
  bool cpuOnly_;
  uint64_t reserved_ = 0;
  uint64_t totalBytes_ = 0;
  size_t delivered_ = 0;
  bool gathered_ = false;
  /// Before all that may hold its memory.
  StreamPool::Lease stream_;

  /// Those without an outcome. The last may be in planning.
  std::deque<OpenInput> inputs_;
  bool planning_ = false;
  std::vector<Item> items_;
  /// Sums over the items.
  uint64_t bytes_ = 0;
  Workload workload_;
};

}  // namespace warpix
