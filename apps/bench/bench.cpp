#include "apps/bench/bench.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/common/hash.hpp"
#include "kernels/common/instruction_sets.hpp"

#if WARPIX_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace warpix::bench {
namespace {

std::map<std::string, void (*)(Bench&)>& suites() {
  static std::map<std::string, void (*)(Bench&)> byName;
  return byName;
}

std::string processorName() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  return "unknown";
}

std::string cudaVersion() {
#if WARPIX_WITH_CUDA
  return fmt::format("CUDA {}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
#else
  return {};
#endif
}

}  // namespace

Bench::Bench(std::string filter, bool json, int threads)
    : filter_(std::move(filter)), json_(json), threads_(threads), cpu_(threads_) {
  cpuName_ =
      fmt::format("{}, {}, {}", processorName(), instructionSets().front(), counted(threads, "thread"));
  fmt::print(stderr, "cpu: {}\n", cpuName_);
  try {
    gpu_ = std::make_unique<Stream>(threads_, openGpuQueue(0));
    gpuName_ = fmt::format("{}, {}", listGpus().front().name, cudaVersion());
    fmt::print(stderr, "gpu: {}\n", gpuName_);
  } catch (const DeviceError& error) {
    fmt::print(stderr, "gpu rows are skipped: {}\n", error.what());
  }
}

void Bench::attempt(const std::string& name, const std::function<void()>& measure) {
  if (!wants(name) || (name.starts_with("gpu") && !gpu_)) return;
  try {
    measure();
  } catch (const Error& error) {
    fmt::print(stderr, "warpix-bench: {}: {}\n", name, error.what());
    failed_ = true;
  }
}

double Bench::time(Stream& stream, const std::function<void(int)>& work, int count) {
  const auto pass = [&] {
    for (int i = 0; i < count; ++i) work(i);
  };
  constexpr size_t kPasses = 9;
  constexpr double kEnoughSeconds = 0.25;
  std::vector<double> passes;
  pass();
  stream.wait();
  for (const Stopwatch total;
       passes.size() < kPasses && (passes.size() < 3 || total.seconds() < kEnoughSeconds);) {
    if (stream.onGpu()) {
      passes.push_back(stream.gpu()->time(pass));
    } else {
      const Stopwatch stopwatch;
      pass();
      passes.push_back(stopwatch.seconds());
    }
  }
  std::sort(passes.begin(), passes.end());
  return passes[passes.size() / 2] / count;
}

double Bench::copySeconds([[maybe_unused]] size_t bytes) {
#if WARPIX_WITH_CUDA
  const size_t half = roundUpTo<size_t>(bytes / 2, 256);
  const Buffer from = gpu_->array<uint8_t>(half * kRotation);
  const Buffer to = gpu_->array<uint8_t>(half * kRotation);
  return time(*gpu_, [&](int i) {
    cudaMemcpyAsync(to.data() + i * half, from.data() + i * half, half, cudaMemcpyDeviceToDevice,
                    gpu_->gpu()->handle());
  });
#else
  throw DeviceError("warpix was built without CUDA");
#endif
}

void Bench::report(const Row& row) {
  const double ratio = row.peerSeconds / row.seconds;
  const double copyShare = row.bytes > 0 ? copySeconds(size_t(row.bytes)) / row.seconds : 0;
  if (json_) {
    const auto numberOrNull = [](double value) { return value > 0 ? fmt::format("{:.4g}", value) : "null"; };
    fmt::print(R"({{"name":{},"ratio":{:.4g},"seconds":{:.4g},"peer":{},"peer_seconds":{:.4g},)"
               R"("copy_share":{},"device":{}}})"
               "\n",
               jsonString(row.name), ratio, row.seconds, jsonString(row.peer), row.peerSeconds,
               numberOrNull(copyShare), jsonString(row.name.starts_with("gpu") ? gpuName_ : cpuName_));
  } else {
    fmt::print("{:<44} {:>10.1f} us  {:<24} {:>10.1f} us {:>7.2f}x", row.name, row.seconds * 1e6, row.peer,
               row.peerSeconds * 1e6, ratio);
    if (copyShare > 0) fmt::print("  {:.0f}% of a copy", 100 * copyShare);
    fmt::print("\n");
  }
  std::fflush(stdout);
}

Image noiseImage(ThreadPool& threads, const ImageShape& shape) {
  Image noise(shape);
  threads.forRowBands(shape, [&](int begin, int end) {
    withSampleType(shape.type, [&]<class T>(T) {
      T* samples = noise.row<T>(0);
      const size_t perRow = shape.stride() / sizeof(T);
      for (size_t i = begin * perRow; i < end * perRow; ++i)
        samples[i] = T(unitInterval(hashOf(1, i)) * whiteOf(shape.type));
    });
  });
  return noise;
}

std::vector<Image> noiseImages(Stream& stream, const ImageShape& shape, int count) {
  const Image noise = noiseImage(stream.threads(), shape);
  std::vector<Image> images(count);
  for (Image& image : images) image = stream.copyToDevice(noise);
  return images;
}

Suite::Suite(const char* name, void (*run)(Bench&)) { suites()[name] = run; }

void runSuites(Bench& bench) {
  for (const auto& [name, run] : suites()) run(bench);
}

}  // namespace warpix::bench
