// The flags that say how images are stored, and the conversions that they ask for.
#pragma once

#include "commands/flags.hpp"
#include "device/stream.hpp"
#include "formats/image/image_file.hpp"

namespace warpix {

/// How the command line asks for results to be stored.
struct ImageStorage {
  WriteOptions write;
  std::optional<SampleType> depth;
  /// Empty, or one or three values.
  std::vector<double> background;
  /// Whether an ICC profile still describes the results.
  bool keepsColours = true;

  /// What --background and --depth make of a page.
  ImageShape converted(ImageShape shape) const;
  Image converted(Stream& stream, Image page) const;
  /// After --background alone, or nothing if that changes nothing.
  std::optional<Image> flattened(Stream& stream, const Image& page) const;
};

/// -f, and the other flags that say how images are stored.
Options imageStorageOptions();

/// Reads imageStorageOptions().
ImageStorage storageOf(const Arguments& arguments);

/// A command line's values for the channels of an image: one for all, one for each, or one for each colour,
/// and then alpha is opaque. Values that the image cannot hold are an Error that names `flag`.
std::array<float, 4> channelValues(const std::vector<double>& values, const ImageShape& shape,
                                   std::string_view flag);

}  // namespace warpix
