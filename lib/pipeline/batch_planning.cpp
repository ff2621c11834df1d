// The first half of BatchRunner: from the headers of an input to the items of a batch.
#include <algorithm>

#include "pipeline/batch_runner.hpp"

namespace warpix {

void BatchRunner::planInput(OpenInput& input) {
  Task& task = input.task;
  std::vector<std::optional<Copy>> copies;
  task.attempt(0, [&] {
    if (!task.input().problem.empty()) throw Error(task.input().problem);
    if (sink_.takeFile(task)) return;
    input.reader.emplace(task.open(), pipeline_.settings.read);
    copies = copiesOf(input);
  });
  for (size_t number = 0; number < copies.size() && !task.stopped(number); ++number) {
    const std::optional<Copy>& copy = copies[number];
    task.addResult(copy ? std::optional(copy->number) : std::nullopt);
    if (copy) task.resultName() = nameOfCopy(task.input().name, copy);
    if (copy && copy->tile) task.record().set("tile", *copy->tile);
    task.attempt(number, [&] { planResult(input, number, copy, copies.size()); });
    // Copies are gathered only once the batch is known to run on a GPU, and tiles also for the CPU's threads.
    const size_t onCpu = copy && copy->tile ? executor_.threads().size() : 1;
    const bool mayBeGpu = copies.size() == 1 || (stream_ && stream_->onGpu());
    const uint64_t held = copies.size() == 1 ? 0 : input.originalBytes;
    if (bytes_ >= batchBytes_ + held || batchBytes_ == 0 ||
        items_.size() >= (mayBeGpu ? kMaxBatchInputs : onCpu))
      flush();
  }
}

std::vector<std::optional<Copy>> BatchRunner::copiesOf(OpenInput& input) const {
  readHeader(input);
  std::vector<std::optional<Copy>> copies = pipeline_.copiesOf(input.page);
  // Reading all pages again for each tile would take time that grows as the square of their area.
  const Page& page = input.page;
  const bool fits = page.shape.storageBytes() * page.count <= executor_.memory().limit() / 2;
  input.sharesPages = copies.front() && (page.count == 1 || (copies.front().value().tile && fits));
  return copies;
}

void BatchRunner::planResult(OpenInput& input, size_t number, const std::optional<Copy>& copy,
                             size_t copies) {
  Task& task = input.task;
  const std::shared_ptr<Result> result =
      sink_.open(task, copy ? std::optional(copy->number) : std::nullopt, input.reader.value().format());
  const int count = input.reader.value().pageCount();
  for (bool anotherPass = true; std::exchange(anotherPass, false);) {
    if (input.consumed && !input.sharesPages) {
      input.reader.emplace(task.open(), pipeline_.settings.read);
      input.consumed = input.hasHeader = false;
    }
    Size firstSize;
    for (int index = 0; index < count && !task.stopped(number); ++index) {
      const bool decodes = size_t(index) >= input.originals.size();
      if (decodes && !input.hasHeader) readHeader(input);
      if (!decodes) input.page = input.originals[index].page;
      if (index == 0) firstSize = input.page.size();
      if (pipeline_.cutsTiles() && input.page.size() != firstSize)
        throw Error("page {} has another size than the first, so they have no tiles in common", index + 1);
      input.page.index = index;
      input.page.output = result->limits();
      PageTrace trace;
      std::vector<Plan> plans = pipeline_.plan(input.page, copy, trace);
      const std::optional<Demand> demand = result->plan(trace);
      task.warn(task.record(), input.reader.value().takeWarnings());
      task.warn(task.record(), trace.warnings);
      for (const Plan& plan : plans) recordFigures(task.record(), plan.figures);
      if (task.record().status() == Status::NoModel) return;
      if (!demand) continue;
      if (input.sharesPages && decodes) input.originals.push_back({input.page});
      Original* original = input.sharesPages ? &input.originals[index] : nullptr;
      add({&input, number, result, std::move(plans), decodes, original, *demand, index}, count * copies);
      input.consumed = true;
      input.hasHeader = false;
      anotherPass = demand->anotherPass;
      // The next page's header follows this page's pixels.
      if (count > 1 || anotherPass) flush();
    }
  }
  if (!items_.empty() && items_.back().result == result) {
    items_.back().endsResult = true;
  } else if (!task.stopped(number)) {
    result->finish();
  }
}

void BatchRunner::readHeader(OpenInput& input) const {
  ImageReader& reader = input.reader.value();
  Page& page =
      input.page = {.shape = reader.shape(), .name = input.task.input().name, .count = reader.pageCount()};
  input.hasHeader = true;
  if (pipeline_.operations.empty()) return;
  if (const std::optional<Size> least = pipeline_.operations.front().operation->draftSize(page)) {
    const int divisor = reader.reduceTo(*least);
    if (divisor != 1) page.draft = {page.size(), reader.reductionMatrix(page.size(), divisor)};
    page.shape = reader.shape();
  }
}

void BatchRunner::add(Item item, size_t pagesOfInput) {
  OpenInput& input = *item.input;
  const std::optional<DeviceDecoding> decoding =
      item.decodes ? input.reader.value().deviceDecoding() : std::nullopt;
  uint64_t pageBytes = input.page.shape.storageBytes();
  // On the host a page is held twice at worst: as pixels, and as its file or before it is turned upright.
  uint64_t peak = 2 * pageBytes;
  if (item.decodes) peak = std::max(peak, pageBytes + input.reader.value().scratchBytes());
  if (decoding && executor_.devices().gpuStarted()) peak = std::max(peak, pageBytes + decoding->scratchBytes);
  double seconds = item.demand.cpuSeconds;
  for (size_t place = 0; place < item.plans.size(); ++place) {
    const Plan& plan = item.plans[place];
    if (item.original != nullptr && place == pipeline_.copying()) {
      if (input.originalBytes == 0) input.originalBytes = pageBytes * input.page.count;
      if (item.decodes || items_.empty()) bytes_ += input.originalBytes;
      // A later copy takes no memory for the page or for the operations before this one.
      if (!item.decodes) peak = pageBytes = 0;
    }
    if (plan.changesPixels) peak = std::max(peak, pageBytes + plan.shape.storageBytes() + plan.scratchBytes);
    pageBytes = plan.shape.storageBytes();
    seconds += plan.cpuSeconds;
  }
  bytes_ += std::max(peak, pageBytes + item.demand.bytes);

  const double decodingSeconds = decoding ? decoding->cpuSeconds : 0;
  workload_.cpuSeconds += seconds + decodingSeconds;
  workload_.driverSeconds += item.demand.waitsForGpu ? kGpuSecondsPerWait : kGpuSecondsPerBatchedImage;
  // One core decodes a file, so where files are fewer than cores, the others wait for as long.
  const double left = input.task.inputsLeft();
  const double waiting = decoding && decoding->fillsDevice ? executor_.threads().size() : 0;
  workload_.cpuSecondsLeft =
      seconds * double(pagesOfInput) * left + decodingSeconds * std::max(left, waiting);
  items_.push_back(std::move(item));
}

}  // namespace warpix
