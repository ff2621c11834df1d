// Reading and writing images page by page, in any format. Images are on the host; failures are Errors.
#pragma once

#include <memory>
#include <optional>

#include "core/image.hpp"
#include "core/thread_pool.hpp"
#include "formats/image/image_format.hpp"
#include "formats/image/metadata.hpp"
#include "io/byte_sink.hpp"
#include "io/byte_source.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

/// The most pages that one file may have.
constexpr int kMaxPages = 1'000'000;

/// What the last of two or four channels is. Auto believes the file.
enum class LastChannel { Auto, Alpha, Data };

struct ReadOptions {
  uint64_t maxPixels = uint64_t(1) << 30;
  /// Turns the pixels upright. The orientation in the metadata is reset either way.
  bool applyOrientation = true;
  /// A three-dimensional NPY array is (D,H,W) rather than (H,W,C).
  bool volume = false;
  /// What the channels mean. Labels are a palette's indices, and are not scaled by PNM's maximum.
  ChannelKind kind = ChannelKind::Colour;
  LastChannel lastChannel = LastChannel::Auto;
  /// A format that no device is to decode.
  const ImageFormat* hostOnly = nullptr;
};

/// What decoding a page on a device costs and gains.
struct DeviceDecoding {
  /// Memory besides the image, on the host and the device together.
  uint64_t scratchBytes;
  /// What it spares one core.
  double cpuSeconds;
  /// Whether all of the device works on one file, so that it gains without a batch.
  bool fillsDevice = false;
};

class Stream;

class ImageReader {
 public:
  /// The content decides the format. This reads headers only, and refuses what is over a limit.
  ImageReader(ByteSource source, const ReadOptions& options);
  ImageReader(ImageReader&&) noexcept;
  ~ImageReader();

  const ImageFormat& format() const;
  int pageCount() const;
  /// Of the page that read() gives next, known without decoding it.
  ImageShape shape();
  /// What read() takes for that page besides its pixels.
  uint64_t scratchBytes();
  /// The next page. With `threads`, large TIFFs and reduced JPEGs take faster ways to the same result.
  Image read(ThreadPool* threads = nullptr);
  /// Of the page that was read last.
  const Metadata& metadata() const;
  /// Whether other stored samples could read the same: wider ones than f32, CMYK and premultiplied alpha.
  bool roundsSamples() const;
  /// What has come up since the last call.
  Warnings takeWarnings();

  /// Lets the next page, if it is a JPEG, decode at 1/2, 1/4 or 1/8 of its size while that stays at least
  /// `least`, upright. shape() then gives that size, rounded up. Returns the divisor, which may be 1.
  int reduceTo(Size least);
  /// From a page of `full` size to that page after reduceTo() gave `divisor`. Both are upright.
  Matrix3 reductionMatrix(Size full, int divisor) const;
  /// From the header alone. Nothing if only the host decodes the next page.
  std::optional<DeviceDecoding> deviceDecoding();
  /// Counts the next page as read.
  void skip();

 private:
  friend std::vector<std::optional<Image>> readOnDevice(Stream& stream,
                                                        std::span<ImageReader* const> readers);

  struct State;
  std::unique_ptr<State> state_;
};

/// The next page of each reader, as read() would give it but on the stream's device. Nothing for a page that
/// is left to the host: its reader is untouched, and read() decodes or refuses it. A bad file never throws
/// here.
std::vector<std::optional<Image>> readOnDevice(Stream& stream, std::span<ImageReader* const> readers);

struct WriteOptions {
  /// JPEG's is 95 if not given, and WebP is then lossless.
  std::optional<int> quality;
  /// JPEG: 4:2:0 rather than 4:4:4.
  bool subsampleChroma = true;
  /// PNG and TIFF: `--compression small` rather than `fast`.
  bool small = false;
  int pageCount = 1;
  /// NPY: pages of one channel are (D,H,W) rather than (P,H,W,1).
  bool volume = false;
};

/// Refuses a page that the format cannot hold, as ImageWriter would.
void checkFits(const ImageFormat& format, const WriteOptions& options, const ImageShape& shape);

/// Whether encodeOnDevice() takes such a page. It refuses what ImageWriter::write() would.
bool encodesOnDevice(const ImageFormat& format, const WriteOptions& options, const ImageShape& shape);

/// Neither is null.
struct PageToEncode {
  const Image* page;
  const Metadata* metadata;
};

/// Gets a page's index and its file, which is the pieces one after another. They are valid during the call.
using FileTaker = std::function<void(size_t, std::span<const ByteSpan>)>;

/// Makes the file that ImageWriter would of each page, and calls `take` for each in order. The pages are on
/// the stream's device, which compresses them. If encodesOnDevice() is false for any, no file is made.
void encodeOnDevice(Stream& stream, const ImageFormat& format, const WriteOptions& options,
                    std::span<const PageToEncode> pages, const FileTaker& take);

/// The device memory that encodeOnDevice() takes for a page. A JPEG of noise may outgrow it, and then takes
/// its own size.
uint64_t deviceEncodingBytes(const ImageFormat& format, const ImageShape& shape);

class ImageWriter {
 public:
  ImageWriter(const ImageFormat& format, ByteSink& sink, const WriteOptions& options, ThreadPool& threads);
  ~ImageWriter();

  /// Refuses a depth, alpha or page count that the format cannot hold, and names the remedy.
  void write(const Image& page, const Metadata& metadata = {});
  /// Call it once, after the last page.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The only page of a file. Several pages are an Error.
Image readImage(ByteSource source, const ReadOptions& options = {});
Image readImage(const std::string& path, const ReadOptions& options = {});

/// The bytes of a file that holds one image.
std::string encodeImage(const Image& image, const ImageFormat& format, ThreadPool& threads,
                        const WriteOptions& options = {}, const Metadata& metadata = {});

/// The bytes of the next PNM, PAM or NPY frame in a stream, and nothing at its end. Any other content is one
/// frame that lasts to the end. It reads no further than the frame, so a live pipe is never held up.
/// After an Error the next frame cannot be found, so the stream is of no more use.
std::optional<Bytes> readFrame(ByteSource& stream, const ReadOptions& options);

}  // namespace warpix
