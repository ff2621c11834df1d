// The inputs of a run one after another, with stdin cut into its frames.
#pragma once

#include <optional>
#include <vector>

#include "core/fingerprint.hpp"
#include "formats/image/image_file.hpp"
#include "pipeline/inputs.hpp"

namespace warpix {

struct QueuedInput {
  Input input;
  /// The bytes of an input from stdin.
  Bytes frame;
  /// How many items came before it.
  size_t index = 0;
  /// How many are expected, counting this one.
  size_t remaining = 1;
  /// The mean size of a sample of the run's files, or 0 if it has none.
  double usualBytes = 0;
  /// Of what a Preview has found for it.
  std::optional<Fingerprint> previewed;
};

/// The mean size of a sample of the files, or 0 if there are none.
double sampledMeanBytes(const std::vector<Input>& inputs);

/// One thread at a time.
class InputQueue {
 public:
  /// Only the inputs in `shard` are given out.
  InputQueue(std::vector<Input> inputs, Shard shard, const ReadOptions& options);

  /// Unknown when stdin is among the inputs.
  std::optional<size_t> total() const;
  /// Whether stdin was the only input and held nothing.
  bool foundNothing() const { return !total() && inputs_.size() == 1 && frames_ == 0; }

  /// Up to `most` inputs, and none at the end. A pipe or a frame of stdin comes alone, so that no input waits
  /// for the next.
  std::vector<QueuedInput> next(size_t most);

 private:
  std::optional<QueuedInput> nextFrame();

  std::vector<Input> inputs_;
  Shard shard_;
  ReadOptions options_;
  double usualBytes_ = 0;
  size_t position_ = 0;
  size_t given_ = 0;
  size_t frames_ = 0;
  std::optional<ByteSource> stdin_;
  bool stdinFailed_ = false;
};

}  // namespace warpix
