// Deciding which JPEGs the GPU's engine decodes. It gives libjpeg's pixels, so any file may go either way.
#pragma once

#include <atomic>
#include <future>

#include "device/stream_pool.hpp"
#include "formats/image/image_file.hpp"
#include "formats/image/jpeg/backlog.hpp"

namespace warpix {

class JpegBatches;
class JpegEngine;

enum class JpegDecoding {
  /// The engine, if it repays its start and has room.
  Auto,
  Cpu,
  /// The engine for every file that it can take. Having none is an Error.
  Engine,
};

class JpegOffload {
 public:
  using OpenEngine = std::function<std::unique_ptr<JpegEngine>()>;

  JpegOffload(JpegDecoding mode, StreamPool& streams, int threads, Profile* profile, OpenEngine open);
  ~JpegOffload();

  /// The seconds of one core that the engine would save on the reader's next page, if `remaining` like it are
  /// left. That is 0 if it would not be started for them.
  double secondsSaved(ImageReader& reader, double remaining) const;

  /// The reader's next page on the stream's device, or nothing if the caller is to read it. The first call
  /// that is worth it starts the engine in the background. Any thread may call it.
  std::optional<Image> decode(ImageReader& reader, Stream& stream, double remaining);

 private:
  void start(bool onGpu);
  void proveExact(JpegBatches& batches, Stream& stream) const;
  std::optional<Image> decodeWith(JpegBatches& batches, ImageReader& reader, Stream& stream) const;

  JpegDecoding mode_;
  StreamPool& streams_;
  int threads_;
  Profile* profile_;
  OpenEngine open_;
  std::unique_ptr<JpegBatches> batches_;
  std::atomic<bool> ready_ = false;
  Backlog backlog_;
  std::once_flag starting_;
  /// Last, since its destructor waits for start().
  std::shared_future<void> started_;
};

}  // namespace warpix
