#include "pipeline/task.hpp"

#include "core/text.hpp"
#include "io/atomic_file.hpp"
#include "io/file_mark.hpp"
#include "io/file_status.hpp"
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
void Task::waitForTurnOr(const std::function<bool()>& ready) { batch_.waitForTurnOr(ready); }

ByteSource& Task::source() {
  if (peeked_) return *peeked_;
  if (input().isStdin()) return peeked_.emplace(queued_.frame);
  ByteSource& file = peeked_.emplace(input().open());
  if (!version_) version_ = file.version();
  fileBytes_ = file.size().value_or(0);
  if (!file.size()) becomeUnrepeatable();  // A pipe gives its bytes once.
  return file;
}

ByteSource Task::open() {
  ByteSource opened = std::move(source());
  peeked_.reset();
  return opened;
}

Fingerprint Task::fingerprint() {
  if (fingerprint_) return *fingerprint_;
  if (input().isStdin()) {
    version_ = queued_.frame.empty() ? Fingerprint::unknown() : Fingerprint().add(asText(queued_.frame));
  } else if (!version_ && input().member) {
    version_ = input().open().version();
  } else if (!version_) {
    const std::optional<FileStatus> status = statusOf(input().path);
    version_ = status ? status->version() : Fingerprint::unknown();
  }
  Fingerprint all = batch_.executor().pipeline().fingerprintOf(input().name).add(version_);
  return fingerprint_.emplace(queued_.previewed ? all.add(queued_.previewed) : all);
}

class Task::MemberFile final : public OutputFile {
 public:
  MemberFile(Task& task, std::string path) : task_(task), path_(std::move(path)) {}
  void commit() override { task_.members_.push_back({path_, memory_.take()}); }

 private:
  void writeAt(uint64_t position, ByteSpan bytes) override {
    memory_.seek(position);
    memory_.write(bytes);
  }
  void readAt(uint64_t position, std::span<uint8_t> to) override {
    memory_.seek(position);
    memory_.readUpTo(to.data(), to.size());
  }

  Task& task_;
  std::string path_;
  MemorySink memory_;
};

std::unique_ptr<OutputFile> Task::create(const std::string& path) {
  if (batch_.executor().isInArchive(path)) return std::make_unique<MemberFile>(*this, path);
  auto file = std::make_unique<AtomicFile>(path, fingerprint());
  if (file->isDirect()) becomeUnrepeatable();
  return file;
}

void Task::write(const std::string& path, std::span<const ByteSpan> pieces) {
  if (batch_.executor().isInArchive(path)) {
    std::string& contents = members_.emplace_back(PendingMember{path}).contents;
    for (const ByteSpan piece : pieces) contents += asText(piece);
  } else if (writeFileAtomically(path, pieces, fingerprint())) {
    becomeUnrepeatable();
  }
  if (const auto last = expected_.find(records_.size() - 1); last != expected_.end() && last->second == path)
    expected_.erase(last);
}

void Task::write(const std::string& path, std::string_view contents) {
  const ByteSpan bytes = asBytes(contents);
  write(path, std::span(&bytes, 1));
}

void Task::checkFrameOutput(const Destination& destination, const std::string& path) const {
  if (!input().isStdin() && !batch_.executor().pipeline().cutsTiles()) return;
  if (destination.isFile() && index() != 0)
    throw Error("{} holds the first frame alone; write a stream to a folder or to stdout", path);
  if (batch_.executor().outputs().isInput(path)) throw Error("its output {} is also an input", path);
}

bool Task::isDone(const std::string& output) {
  expected_.try_emplace(records_.size() - 1, output);
  const std::optional<FileStatus> written = settings().resume ? statusOf(output) : std::nullopt;
  if (!written || !written->isRegular) return false;
  // A frame has no age.
  const std::optional<FileStatus> source = statusOf(input().file());
  if (!input().isStdin() && (!source || written->modified < source->modified)) return false;
  const Mark mark = compareMark(output, written->size, fingerprint());
  if (mark != Mark::None || written->size == 0) return mark == Mark::Same;
  Warning unmarked(
      "--resume goes by age where an output has no mark, and then cannot see that flags or records have "
      "changed");
  unmarked.once = true;
  warn(record(), {unmarked});
  return true;
}

bool Task::skips(const std::string& output) {
  const bool done = isDone(output);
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
    if (!stopped(result)) fail(result, causeOf(error, batch_.loneBytes()));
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

void Task::mentionStaleOutput(size_t result) {
  const auto output = expected_.find(result);
  if (output == expected_.end()) return;
  const std::optional<FileStatus> older = statusOf(output->second);
  if (!older || !older->isRegular || compareMark(output->second, older->size, fingerprint()) == Mark::Same)
    return;
  Record& record = records_[result];
  record.setStatus(record.status(),
                   fmt::format("{}; {} is stale: an earlier run wrote it", record.message(), output->second));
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
  if (records_[last].status() == Status::NoModel || records_[last].status() == Status::Error)
    mentionStaleOutput(last);
  Record all("");
  for (size_t result = 0; result <= last; ++result) {
    for (const Warning& warning : records_[result].warnings()) all.warn(warning);
  }
  return {input(), std::move(records_[last]), std::move(text_), all.warnings(), std::move(members_)};
}

std::string causeOf(const std::exception& error, std::optional<uint64_t> loneBytes) {
  if (dynamic_cast<const std::bad_alloc*>(&error) == nullptr) return error.what();
  if (!loneBytes) return "out of memory; try a lower --memory or -j";
  const std::string need = *loneBytes == 0
                               ? "more than there is"
                               : fmt::format("about {} MiB", divideRoundingUp(*loneBytes, uint64_t(1) << 20));
  return fmt::format(
      "out of memory: this input alone needs {}; resize, crop or tile it first, or give the process more "
      "memory",
      need);
}

}  // namespace warpix
