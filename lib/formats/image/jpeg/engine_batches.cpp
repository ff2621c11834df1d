#include "formats/image/jpeg/engine_batches.hpp"

#include <condition_variable>
#include <optional>
#include <vector>

namespace warpix {

struct JpegBatches::Request {
  PlaneJob job;
  std::optional<bool> decoded;
  std::condition_variable changed;
};

bool JpegBatches::decode(const PlaneJob& job) {
  Request request{job};
  std::unique_lock lock(mutex_);
  requests_.push_back(&request);
  request.changed.wait(lock, [&] { return request.decoded.has_value() || requests_.front() == &request; });
  if (!request.decoded.has_value()) runBatch(lock);
  return request.decoded.value_or(false);
}

void JpegBatches::runBatch(std::unique_lock<std::mutex>& lock) {
  const size_t count = std::min(requests_.size(), JpegEngine::kLargestBatch);
  bool decoded = false;
  try {
    std::vector<PlaneJob> jobs(count);
    for (size_t i = 0; i < count; ++i) jobs[i] = requests_[i]->job;
    lock.unlock();
    decoded = engine_->decode(jobs);
  } catch (const std::exception&) {
    decoded = false;  // A GPU that has failed for good says so on each worker's own stream.
  }
  if (!lock.owns_lock()) lock.lock();
  if (requests_.size() > count) requests_[count]->changed.notify_one();
  for (size_t i = 0; i < count; ++i, requests_.pop_front()) {
    requests_.front()->decoded = decoded;
    requests_.front()->changed.notify_one();
  }
}

}  // namespace warpix
