// nvJPEG is loaded at run time, so that neither a build nor a run needs it. The little of its interface that
// is used is the same in versions 12 and 13, and is declared here.
#include "formats/image/jpeg/engine.hpp"

#include <dlfcn.h>

#include <array>

#include "core/error.hpp"
#include "device/gpu.hpp"

namespace warpix {
namespace {

void* openNvjpegLibrary() {
  for (const char* folder : {"", "/usr/local/cuda/lib64/"}) {
    for (const char* name : {"libnvjpeg.so.13", "libnvjpeg.so.12"}) {
      if (void* library = dlopen((std::string(folder) + name).c_str(), RTLD_LAZY)) return library;
    }
  }
  throw Error("cannot load libnvjpeg.so.13 or .12; put the CUDA Toolkit's libraries on LD_LIBRARY_PATH");
}

/// Every function gives a status, which is 0 for success.
struct Nvjpeg {
  static constexpr int kHardwareBackEnd = 3;
  static constexpr int kUnchangedOutput = 0;

  /// nvjpegImage_t.
  struct Planes {
    std::array<uint8_t*, 4> data;
    std::array<size_t, 4> strides;
  };

  template <class... Arguments>
  class Function {
   public:
    Function(void* library, const char* name)
        : address_(reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))) {
      if (address_ == nullptr) throw Error("nvJPEG lacks {}", name);
    }
    int operator()(Arguments... arguments) const { return address_(arguments...); }

   private:
    int (*address_)(Arguments...);
  };

  /// Never unloaded, since it has a CUDA runtime of its own that cleans up at exit.
  void* library = openNvjpegLibrary();
  /// The back end, two allocators, flags, the handle.
  Function<int, void*, void*, unsigned, void**> create{library, "nvjpegCreateEx"};
  Function<void*> destroy{library, "nvjpegDestroy"};
  Function<void*, void**> createState{library, "nvjpegJpegStateCreate"};
  Function<void*> destroyState{library, "nvjpegJpegStateDestroy"};
  /// The handle, the state, images, host threads, the output format.
  Function<void*, void*, int, int, int> beginBatch{library, "nvjpegDecodeBatchedInitialize"};
  Function<void*, void*, const uint8_t* const*, const size_t*, Planes*, CudaStream> decodeBatch{
      library, "nvjpegDecodeBatched"};
};

class NvjpegEngine final : public JpegEngine {
 public:
  explicit NvjpegEngine(int gpuIndex) : queue_(openGpuQueue(gpuIndex)) {
    const auto require = [](int status) {
      if (status != 0) throw Error("nvJPEG finds no hardware decoder on this GPU (status {})", status);
    };
    void* made = nullptr;
    require(nvjpeg_.create(Nvjpeg::kHardwareBackEnd, nullptr, nullptr, 0, &made));
    handle_ = Owned(made, nvjpeg_.destroy);
    // One state drives all of the GPU's decoders. A second is no faster, and slow to make.
    require(nvjpeg_.createState(handle_.get(), &made));
    state_ = Owned(made, nvjpeg_.destroyState);
  }

  bool decode(std::span<const PlaneJob> batch) override {
    std::vector<const uint8_t*> files;
    std::vector<size_t> sizes;
    std::vector<Nvjpeg::Planes> outputs;
    for (const PlaneJob& job : batch) {
      files.push_back(job.file.data());
      sizes.push_back(job.file.size());
      Nvjpeg::Planes& output = outputs.emplace_back();
      for (size_t i = 0; i < job.planes.size(); ++i) {
        output.data.at(i) = job.planes[i].data;
        output.strides.at(i) = job.planes[i].stride;
      }
    }
    int status = 0;
    // The queue gives the thread the current context that nvJPEG needs.
    queue_->run("nvJPEG", [&] {
      status =
          nvjpeg_.beginBatch(handle_.get(), state_.get(), int(batch.size()), 1, Nvjpeg::kUnchangedOutput);
      if (status != 0) return;
      status = nvjpeg_.decodeBatch(handle_.get(), state_.get(), files.data(), sizes.data(), outputs.data(),
                                   queue_->handle());
    });
    queue_->wait();
    return status == 0;
  }

 private:
  using Owned = std::unique_ptr<void, std::function<void(void*)>>;

  Nvjpeg nvjpeg_;
  std::unique_ptr<GpuQueue> queue_;
  Owned handle_;
  Owned state_;
};

}  // namespace

std::unique_ptr<JpegEngine> openJpegEngine(int gpuIndex) { return std::make_unique<NvjpegEngine>(gpuIndex); }

}  // namespace warpix
