#include "pipeline/input_queue.hpp"

#include <algorithm>
#include <filesystem>

#include "core/error.hpp"
#include "pipeline/tuning.hpp"

namespace warpix {

double sampledMeanBytes(const std::vector<Input>& inputs) {
  const size_t samples = std::min<size_t>(inputs.size(), kSampledFiles);
  double sum = 0;
  for (size_t i = 0; i < samples; ++i) {
    std::error_code failure;
    const Input& input = inputs[(2 * i + 1) * inputs.size() / (2 * samples)];
    const uintmax_t bytes =
        input.member ? input.member->size : std::filesystem::file_size(input.path, failure);
    if (!failure) sum += double(bytes) / double(samples);
  }
  return sum;
}

InputQueue::InputQueue(std::vector<Input> inputs, Shard shard, const ReadOptions& options)
    : inputs_(std::move(inputs)), shard_(shard), options_(options) {
  std::erase_if(inputs_, [&](const Input& input) { return !input.isStdin() && !shard.holds(input); });
  usualBytes_ = sampledMeanBytes(inputs_);
}

std::optional<size_t> InputQueue::total() const {
  if (std::any_of(inputs_.begin(), inputs_.end(), std::mem_fn(&Input::isStdin))) return std::nullopt;
  return inputs_.size();
}

std::vector<QueuedInput> InputQueue::next(size_t most) {
  std::vector<QueuedInput> batch;
  for (; position_ < inputs_.size() && batch.size() < most; ++position_) {
    const Input& input = inputs_[position_];
    if ((input.isStdin() || input.isPipe) && !batch.empty()) break;
    if (input.isPipe) most = 1;
    if (!input.isStdin()) {
      batch.push_back({input, {}, given_++, inputs_.size() - position_, usualBytes_});
      continue;
    }
    while (std::optional<QueuedInput> item = nextFrame()) {
      if (!shard_.holds(item->input.name) && item->input.problem.empty()) continue;
      item->index = given_++;
      batch.push_back(std::move(*item));
      return batch;
    }
  }
  return batch;
}

std::optional<QueuedInput> InputQueue::nextFrame() {
  // After a bad frame there is no telling where the next one starts.
  if (stdinFailed_) return std::nullopt;
  // A stream is expected to go on for as long again as it has lasted.
  QueuedInput item{.input = {"-", fmt::format("frame-{:06}", frames_)}, .remaining = frames_ + 1};
  try {
    if (!stdin_) stdin_.emplace(ByteSource::standardInput());
    std::optional<Bytes> frame = readFrame(*stdin_, options_);
    if (!frame) return std::nullopt;
    item.frame = std::move(*frame);
  } catch (const Error& error) {
    item.input.problem = error.what();
  } catch (const std::bad_alloc&) {
    item.input.problem = "out of memory";
  }
  stdinFailed_ = !item.input.problem.empty();
  ++frames_;
  return item;
}

}  // namespace warpix
