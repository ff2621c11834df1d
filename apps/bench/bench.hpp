// Times a kernel beside its peer in the same run. Google Benchmark has no paired rows or device clocks.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/stream.hpp"

namespace warpix::bench {

/// Kernel rows use images of this size, and this many in turn so that none stays in a cache.
constexpr int kWidth = 3840;
constexpr int kHeight = 2160;
constexpr int kRotation = 16;
constexpr int kCpuRotation = 4;

inline int rotationOn(const Stream& stream) { return stream.onGpu() ? kRotation : kCpuRotation; }

struct Row {
  /// Starts with "cpu" or "gpu".
  std::string name;
  double seconds = 0;
  std::string peer;
  double peerSeconds = 0;
  /// Bytes read plus written, each once, or 0 where memory is not the limit.
  double bytes = 0;
};

class Bench {
 public:
  Bench(std::string filter, bool json, int threads);

  Stream& cpu() { return cpu_; }
  /// For rows whose peer works on one thread.
  Stream& oneCore() { return oneCore_; }
  /// Null without a GPU.
  Stream* gpu() { return gpu_.get(); }

  /// Whether the command line selects the row of this name.
  bool wants(const std::string& name) const { return name.find(filter_) != std::string::npos; }

  /// Calls `measure` if the row is wanted. A failure is printed and counted, and the other rows go on.
  void attempt(const std::string& name, const std::function<void()>& measure);
  bool failed() const { return failed_; }

  /// The median seconds of `work(i)`, with i going through 0 to count - 1: by device events on a GPU.
  static double time(Stream& stream, const std::function<void(int)>& work, int count = kRotation);
  /// The seconds of a GPU copy that reads and writes `bytes` in all.
  double copySeconds(size_t bytes);

  void report(const Row& row);

 private:
  std::string filter_;
  bool json_;
  ThreadPool threads_;
  ThreadPool oneThread_{1};
  Stream cpu_;
  Stream oneCore_{oneThread_};
  std::unique_ptr<Stream> gpu_;
  std::string cpuName_;
  std::string gpuName_;
  bool failed_ = false;
};

/// A host image of seeded noise.
Image noiseImage(ThreadPool& threads, const ImageShape& shape);
/// `count` copies of that image, on the stream's device.
std::vector<Image> noiseImages(Stream& stream, const ImageShape& shape, int count = kRotation);

/// A global of this type adds a function that reports rows. Suites run in the order of their names.
struct Suite {
  Suite(const char* name, void (*run)(Bench&));
};

void runSuites(Bench& bench);

}  // namespace warpix::bench
