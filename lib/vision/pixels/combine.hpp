// Arithmetic, masking and compositing of each image with another.
#pragma once

#include <memory>

#include "kernels/pixels/combine.hpp"
#include "vision/filters/colour.hpp"
#include "vision/operation.hpp"

namespace warpix {

/// Where the other images come from. Its methods run on many threads at once.
class Partners {
 public:
  struct Partner {
    ImageShape shape;
    /// For messages.
    std::string name;
    Warnings warnings;
    /// The memory and the time that onDevice() takes.
    uint64_t bytes = 0;
    double cpuSeconds = 0;
  };

  struct Pixels {
    std::shared_ptr<const Image> image;
    /// Those that the header did not give.
    Warnings warnings;
  };

  virtual ~Partners() = default;

  /// From its header. An Error if the page has none.
  virtual Partner find(const Page& page) const = 0;
  /// The partner of each page, which has been found, on the stream's device.
  virtual std::vector<Pixels> onDevice(Stream& stream, std::span<const Page> pages) const = 0;
  /// As in Operation.
  virtual Fingerprint fingerprintOfFiles(const std::string* name) const = 0;
};

struct CombineOptions {
  /// Over becomes Under where only the page has alpha.
  CombineOp op = CombineOp::Add;
  float weight = 1;
  Colour fill;
  std::optional<SampleType> depth;
};

class Combine final : public Operation {
 public:
  Combine(CombineOptions options, std::unique_ptr<const Partners> partners)
      : options_(std::move(options)), partners_(std::move(partners)) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;
  Fingerprint fingerprintOfFiles(const std::string* name) const override {
    return partners_->fingerprintOfFiles(name);
  }

 private:
  CombineOptions options_;
  std::unique_ptr<const Partners> partners_;
};

}  // namespace warpix
