#include "pipeline/batch_runner.hpp"

#include <algorithm>

#include "vision/features/features.hpp"

namespace warpix {

BatchRunner::~BatchRunner() {
  items_.clear();
  inputs_.clear();
  executor_.memory().release(reserved_);
}

void BatchRunner::run(std::span<const QueuedInput> inputs) try {
  for (const QueuedInput& queued : inputs) {
    planning_ = true;
    planInput(inputs_.emplace_back(OpenInput{Task(*this, queued)}));
    planning_ = false;
  }
  flush();
} catch (...) {
  // The inputs before the first page that the sink has not taken are complete, and are not to be repeated.
  const auto pending = std::ranges::find(items_, false, &Item::taken);
  const OpenInput* incomplete = pending == items_.end() ? nullptr : pending->input;
  items_.clear();
  deliverComplete(incomplete);
  throw;
}

bool BatchRunner::mayRepeat(size_t place) const {
  return place - delivered_ >= inputs_.size() || inputs_[place - delivered_].task.repeatable();
}

void BatchRunner::flush() {
  if (!items_.empty()) {
    const Demand demand = items_.front().demand;
    totalBytes_ += bytes_;
    gathered_ = gathered_ || items_.size() > 1;
    const uint64_t bytes = std::exchange(bytes_, 0);
    if (const uint64_t all = bytes + pyramidsAtOnce(); all > reserved_) reserve(all, demand.inOrder);
    cpuOnly_ = cpuOnly_ || demand.onHost;
    stream(std::exchange(workload_, {}));

    decode();
    for (size_t place = 0; place < pipeline_.operations.size(); ++place) runOperation(place);
    examine();
    if (demand.examined) releasePyramids(bytes);
    if (demand.inOrder) waitForTurn();
    feedSink();
    items_.clear();
  }
  deliverComplete();
}

uint64_t BatchRunner::pyramidsAtOnce() const {
  uint64_t sum = 0, largest = 0;
  for (const Item& item : items_) {
    sum += item.demand.pyramidBytes;
    largest = std::max(largest, item.demand.pyramidBytes);
  }
  return std::max(largest, std::min(sum, kPyramidGroupBytes));
}

/// If a stage fails for several items, it is run again for each, so that the failure stays with its own
/// input.
void BatchRunner::runStage(std::span<Item> among, const std::function<bool(const Item&)>& takesPart,
                           const std::function<void(Items)>& stage) {
  std::vector<Item*> items;
  for (Item& item : among) {
    if (!item.stopped() && takesPart(item)) items.push_back(&item);
  }
  try {
    if (items.size() > 1) return stage(items);
  } catch (const DeviceError&) {
    throw;
  } catch (const std::exception&) {
    // It comes again below, with its item.
  }
  for (Item* const& item : items) item->input->task.attempt(item->number, [&] { stage({&item, 1}); });
}

void BatchRunner::decodeOnDevice(Items items) {
  const ScopedTimer timer(executor_.profile(), "decode on the gpu");
  std::vector<ImageReader*> readers;
  for (const Item* item : items) readers.push_back(&item->input->reader.value());
  std::vector<std::optional<Image>> pages = readOnDevice(*stream_, readers);
  for (size_t i = 0; i < items.size(); ++i) items[i]->image = std::move(pages[i]);
}

void BatchRunner::decode() {
  if (stream_->onGpu())
    runStage(
        items_, [](const Item& item) { return item.decodes; }, [&](Items items) { decodeOnDevice(items); });
  for (Item& item : items_) {
    if (!item.decodes) continue;
    Task& task = item.input->task;
    task.attempt(item.number, [&] {
      ImageReader& reader = item.input->reader.value();
      if (!item.image) {
        const ScopedTimer timer(executor_.profile(), "read and decode");
        item.image = stream_->toDevice(reader.read(&executor_.threads()));
      }
      if (item.original != nullptr) item.original->metadata = reader.metadata();
      task.warn(task.record(item.number), reader.takeWarnings());
    });
  }
}

void BatchRunner::runOperation(size_t place) {
  const Operation& operation = *pipeline_.operations[place].operation;
  const auto fromOriginal = [&](const Item& item) {
    return item.original != nullptr && operation.makesCopies();
  };
  for (Item& item : items_) {
    if (!fromOriginal(item)) continue;
    if (item.image) {
      item.original->image = std::exchange(item.image, {});
      item.original->observed = item.observed;
    }
    item.observed = item.original->observed;
  }
  runStage(
      items_,
      [&](const Item& item) { return fromOriginal(item) || (item.image && item.plans[place].changesPixels); },
      [&](Items items) {
        std::vector<BatchItem> batch;
        for (Item* item : items)
          batch.push_back({&(fromOriginal(*item) ? item->original->image : item->image).value(),
                           &item->plans[place], &item->observed});
        std::vector<Image> results = operation.run(*stream_, batch);
        for (size_t i = 0; i < items.size(); ++i) items[i]->image = std::move(results[i]);
      });
}

void BatchRunner::examine() {
  runStage(
      items_, [](const Item& item) { return item.demand.examined; },
      [&](Items items) {
        std::vector<const Image*> pages;
        for (const Item* item : items) pages.push_back(&item->image.value());
        std::vector<std::any> findings = sink_.examine(*stream_, pages);
        for (size_t i = 0; i < items.size(); ++i) items[i]->result->finding = std::move(findings[i]);
      });
  for (Item& item : items_) {
    if (!item.demand.examined) continue;
    item.input->task.attempt(item.number, [&] {
      recordObservations(item);
      item.demand = item.result->afterExamination(*stream_, item.image.value(), item.metadata());
    });
  }
}

/// Other workers can use that memory while this one writes. `bytes` is what the items needed besides.
void BatchRunner::releasePyramids(uint64_t bytes) {
  uint64_t toWrite = pyramidsAtOnce();
  for (const Item& item : items_)
    toWrite += item.demand.bytes + (item.image ? item.image->shape().storageBytes() : 0);
  const uint64_t kept = std::max(bytes, toWrite);
  if (!alone_ && kept < reserved_) executor_.memory().release(std::exchange(reserved_, kept) - kept);
}

void BatchRunner::recordObservations(Item& item) {
  const Observations observed = std::exchange(item.observed, {});
  Record& record = item.input->task.record(item.number);
  recordFigures(record, observed.figures, item.pageIndex, item.input->page.count);
  item.input->task.warn(record, observed.warnings);
}

void BatchRunner::handOver(Item& item, const std::function<void(Result&)>& take) {
  const std::shared_ptr<Result> result = std::move(item.result);
  item.input->task.attempt(item.number, [&] {
    recordObservations(item);
    take(*result);
    if (item.endsResult) result->finish();
  });
  item.taken = true;
}

void BatchRunner::encodeTogether(Items items) {
  const ScopedTimer timer(executor_.profile(), "encode and write");
  std::vector<Item*> waiting;
  std::deque<Metadata> metadata;
  std::vector<PageToEncode> pages;
  for (Item* item : items) {
    if (item->taken) continue;  // It was written before another item failed.
    waiting.push_back(item);
    metadata.push_back(item->result->metadataToWrite(item->metadata()));
    pages.push_back({&item->image.value(), &metadata.back()});
  }
  if (waiting.empty()) return;
  const WriteOptions options = *waiting.front()->demand.options;
  const ImageFormat& format = *waiting.front()->demand.format;
  const FileTaker take = [&](size_t index, std::span<const ByteSpan> pieces) {
    handOver(*waiting[index], [&](Result& result) { result.takeEncoded(pieces); });
  };
  if (stream_->onGpu()) return encodeOnDevice(*stream_, format, options, pages, take);
  std::vector<std::string> files(pages.size());
  ThreadPool& threads = executor_.threads();
  threads.forEach(pages.size(), [&](size_t i) {
    files[i] = encodeImage(*pages[i].page, format, threads, options, *pages[i].metadata);
  });
  for (size_t i = 0; i < files.size(); ++i) take(i, std::array{asBytes(files[i])});
}

/// In the order of the items. Neighbours that go to files of one format are encoded together.
void BatchRunner::feedSink() {
  if (stream_->onGpu())
    runStage(
        items_, [](const Item& item) { return item.demand.downloaded; },
        [&](Items items) {
          std::vector<Image*> pages;
          pages.reserve(items.size());
          for (Item* item : items) pages.push_back(&item->image.value());
          stream_->moveToHost(pages);
        });
  for (auto next = items_.begin(); next != items_.end();) {
    Item& first = *next++;
    if (first.demand.format == nullptr || (!stream_->onGpu() && items_.size() == 1)) {
      handOver(first, [&](Result& result) {
        result.take(*stream_, std::move(first.image.value()), first.metadata());
      });
      continue;
    }
    next = std::find_if(next, items_.end(),
                        [&](const Item& item) { return item.demand.format != first.demand.format; });
    runStage(
        {&first, std::to_address(next)}, [](const Item&) { return true; },
        [&](Items items) { encodeTogether(items); });
  }
}

void BatchRunner::deliverComplete(const OpenInput* end) {
  for (; inputs_.size() > (planning_ ? 1U : 0U) && &inputs_.front() != end; ++delivered_) {
    const size_t index = inputs_.front().task.index();
    Outcome outcome = inputs_.front().task.finish();
    inputs_.pop_front();
    // Emitting may block on a slow reader, so the memory goes back first.
    if (inputs_.empty()) executor_.memory().release(std::exchange(reserved_, 0));
    outcomes_.deliver(index, std::move(outcome));
  }
}

void BatchRunner::reserve(uint64_t bytes, bool inOrder) {
  const size_t index = inputs_.front().task.index();
  executor_.memory().release(std::exchange(reserved_, 0));
  if (alone_) bytes = std::max(bytes, executor_.memory().limit());
  // Later inputs hold their memory while they wait for their turn, so the next in line cannot wait for them.
  executor_.memory().acquire(bytes, index, [&] { return inOrder && outcomes_.isNext(index); });
  reserved_ = bytes;
}

Stream& BatchRunner::stream(const Workload& workload) {
  if (!stream_) stream_ = cpuOnly_ ? executor_.streams().lease(false) : executor_.devices().lease(workload);
  return *stream_;
}

void BatchRunner::waitForStdout() {
  if (outcomes_.isNext(inputs_.back().task.index()) && !outcomes_.aborted()) return;
  flush();
  executor_.memory().release(std::exchange(reserved_, 0));
  waitForTurn();
}

void BatchRunner::waitForTurnOr(const std::function<bool()>& ready) {
  executor_.threads().helpUntil([&] { return outcomes_.isNext(inputs_.front().task.index()) || ready(); });
  if (outcomes_.aborted()) throw Error("the run has stopped");
}

}  // namespace warpix
