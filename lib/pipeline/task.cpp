#include "pipeline/task.hpp"

#include "core/text.hpp"
#include "pipeline/batch_runner.hpp"

namespace warpix {

const RunSettings& Task::settings() const { return batch_.executor().settings(); }
ThreadPool& Task::threads() const { return batch_.executor().threads(); }
Profile* Task::profile() const { return batch_.executor().profile(); }
void Task::reserve(uint64_t bytes) { batch_.reserve(bytes); }
Stream& Task::stream(double cpuSeconds) {
  return batch_.stream({cpuSeconds, kGpuSecondsPerWait, cpuSeconds * inputsLeft()});
}
void Task::waitForStdout() { batch_.waitForStdout(); }

ByteSource& Task::source() {
  if (peeked_) return *peeked_;
  if (input().isStdin()) return peeked_.emplace(queued_.frame);
  ByteSource& file = peeked_.emplace(ByteSource::open(input().path));
  fileBytes_ = file.size().value_or(0);
  if (!file.size()) becomeUnrepeatable();  // A pipe gives its bytes once.
  return file;
}

ByteSource Task::open() {
  ByteSource opened = std::move(source());
  peeked_.reset();
  return opened;
}

std::unique_ptr<AtomicFile> Task::create(const std::string& path) {
  auto file = std::make_unique<AtomicFile>(path);
  if (file->isDirect()) becomeUnrepeatable();
  return file;
}

void Task::checkFrameOutput(const Destination& destination, const std::string& path) const {
  if (!input().isStdin()) return;
  if (destination.isFile() && index() != 0)
    throw Error("{} holds the first frame alone; write a stream to a folder or to stdout", path);
  if (batch_.executor().outputs().isInput(path)) throw Error("its output {} is also an input", path);
}

bool Task::skips(const std::string& output) {
  const bool done = settings().resume && isUpToDate(output, input());
  if (!done) announce(output);
  if (!done && !settings().dryRun) return false;
  record().setStatus(Status::Skipped);
  return true;
}

void Task::announce(const std::string& output) {
  if (!settings().dryRun || settings().json) return;
  text_ += fmt::format("{} -> {}\n", printable(input().path), output.empty() ? "stdout" : printable(output));
}

void Task::warn(Record& record, const Warnings& warnings) const {
  for (const Warning& warning : warnings) {
    if (settings().strict) throw Error("{} (--strict)", warning.text);
    record.warn(warning);
  }
}

size_t Task::addResult(std::optional<int> copy) {
  if (!copies_.empty()) records_.emplace_back(input().name);
  copies_.push_back(copy);
  if (copy) record().set("copy", *copy);
  return copies_.size() - 1;
}

void Task::attempt(size_t result, const std::function<void()>& stage) {
  if (stopped(result)) return;
  try {
    stage();
    if (records_[result].status() == Status::NoModel) firstStopped_ = std::min(firstStopped_, result);
  } catch (const DeviceError&) {
    throw;
  } catch (const std::exception& error) {
    if (!stopped(result)) fail(result, causeOf(error));
  }
}

void Task::fail(size_t result, const std::string& cause) {
  firstStopped_ = result;
  Record& failed = records_[result] = Record(input().name);
  if (result == 0) {
    text_.clear();
    return failed.setStatus(Status::Error, cause);
  }
  // The earlier copies exist, and keep their records.
  failed.set("copy", copies_[result].value());
  failed.setStatus(Status::Error, fmt::format("copy {}: {}", copies_[result].value(), cause));
}

double Task::inputsLeft() const {
  const double share = double(fileBytes_) > queued_.usualBytes ? queued_.usualBytes / double(fileBytes_) : 1;
  return 1 + share * double(queued_.remaining - 1);
}

Outcome Task::finish() {
  const size_t last = std::min(firstStopped_, records_.size() - 1);
  for (size_t result = 0; result < last; ++result) {
    if (settings().json) {
      text_ += records_[result].line();
    } else if (records_[result].status() == Status::Ok && !stopped(last)) {
      records_[last].setStatus(
          Status::Ok);  // The summary counts an input as skipped only if all its copies are.
    }
  }
  Record all("");
  for (size_t result = 0; result <= last; ++result) {
    for (const Warning& warning : records_[result].warnings()) all.warn(warning);
  }
  return {input(), std::move(records_[last]), std::move(text_), all.warnings()};
}

std::string causeOf(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory; try a lower --memory or -j"
                                                                : error.what();
}

}  // namespace warpix
