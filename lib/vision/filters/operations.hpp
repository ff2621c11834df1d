// Conversions and linear filters as operations.
#pragma once

#include "vision/filters/convolution.hpp"
#include "vision/operation.hpp"

namespace warpix {

/// A colour for the channels of an image, from one value for all, one for each, or one for each but alpha,
/// which is then opaque. Values that the image cannot hold are an Error that names them as `what`.
std::array<float, 4> channelValues(const std::vector<double>& values, const ImageShape& shape,
                                   std::string_view what);

enum class Channels { Grey, Rgb, Rgba };

struct Conversion {
  std::optional<SampleType> depth;
  /// Empty, or one or three values over which alpha is flattened, in the page's own units.
  std::vector<double> background;
  std::optional<Channels> channels;
};

class Convert final : public Operation {
 public:
  explicit Convert(Conversion conversion) : conversion_(std::move(conversion)) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;

  /// The image itself if there is nothing to convert.
  Image converted(Stream& stream, Image image) const;

 private:
  Conversion conversion_;
};

class Convolve final : public Operation {
 public:
  Convolve(Convolution filter, Border border) : filter_(std::move(filter)), border_(border) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;

 private:
  Convolution filter_;
  Border border_;
};

}  // namespace warpix
