// A pass that runs a few inputs ahead of the sink's own, for results that depend on an input's neighbours.
#pragma once

#include <deque>

#include "pipeline/outcome_queue.hpp"

namespace warpix {

/// Gets every input before the sink does, also those of other shards, and its failures are not reported. An
/// input's `part` is its place among them all. Any thread may call these at any time.
class Preview : public Consumer {
 public:
  /// Nothing while the input has to wait for later ones. Then a fingerprint of what was found, for --resume.
  /// It is asked under the pool's lock, after the input's emit().
  virtual std::optional<Fingerprint> settled(size_t place) = 0;
  /// After the last emit(). It settles all inputs.
  virtual void end() = 0;
  /// The sink is done with the input.
  virtual void release(size_t place) = 0;
};

/// The inputs between the two passes. It holds the bytes of frames from stdin, and of files only the names.
class Lookahead {
 public:
  Lookahead(Preview& preview, const RunSettings& settings, ThreadPool& threads)
      : preview_(preview),
        settings_(quietly(settings)),
        threads_(threads),
        outcomes_(preview, settings_, threads, std::nullopt, false, noArchives_) {}

  Preview& preview() const { return preview_; }
  /// Of the preview.
  OutcomeQueue& outcomes() { return outcomes_; }

  /// Gives the input its place, and keeps a copy for the sink. In the order of the inputs.
  void hold(QueuedInput& input);
  /// There are no more inputs. It waits for the previews that are under way, unless the run has `stopped`.
  void close(const std::function<bool()>& stopped);

  /// The next input of the shard if it is settled, numbered for the sink's pass.
  std::optional<QueuedInput> takeSettled();
  /// Whether it is closed, and all inputs have been taken.
  bool drained();

 private:
  static RunSettings quietly(RunSettings settings) {
    settings.quiet = true;
    return settings;
  }

  Preview& preview_;
  const RunSettings settings_;
  ThreadPool& threads_;
  std::deque<ArchiveOutput> noArchives_;
  OutcomeQueue outcomes_;

  std::mutex mutex_;
  std::deque<QueuedInput> held_;
  size_t seen_ = 0;
  size_t given_ = 0;
  bool closed_ = false;
};

}  // namespace warpix
