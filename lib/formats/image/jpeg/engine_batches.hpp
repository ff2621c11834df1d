// Gathering the JPEGs of many workers into batches for the engine.
#pragma once

#include <deque>
#include <mutex>

#include "formats/image/jpeg/engine.hpp"

namespace warpix {

/// No job waits for a batch to fill. One that finds the engine free starts at once, and those that come while
/// it is busy make up the next batch, so batches grow with the load.
class JpegBatches {
 public:
  /// The jobs that keep the engine busy: one batch in it, and one waiting.
  static constexpr size_t kCapacity = 2 * JpegEngine::kLargestBatch;

  explicit JpegBatches(std::unique_ptr<JpegEngine> engine) : engine_(std::move(engine)) {}

  /// Waits for the planes. False if the engine failed on this job's batch. Any thread may call it.
  bool decode(const PlaneJob& job);

 private:
  struct Request;

  void runBatch(std::unique_lock<std::mutex>& lock);

  std::unique_ptr<JpegEngine> engine_;
  std::mutex mutex_;
  /// The batch in the engine comes first. The thread of the first request runs it.
  std::deque<Request*> requests_;
};

}  // namespace warpix
