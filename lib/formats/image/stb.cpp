#include "formats/image/stb.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "formats/image/pixel_layout.hpp"

namespace warpix {
namespace {

/// Owns what stb allocates on this thread while it lives, so that an Error may unwind through stb.
class StbMemory {
 public:
  StbMemory() { current_ = this; }
  StbMemory(const StbMemory&) = delete;
  StbMemory& operator=(const StbMemory&) = delete;
  ~StbMemory() {
    for (void* block : blocks_) std::free(block);
    current_ = nullptr;
  }

  /// Zeroed, so that even a damaged file gives the same pixels each time.
  static void* allocate(size_t bytes) {
    void*& block = current_->blocks_.emplace_back();
    block = std::calloc(std::max<size_t>(bytes, 1), 1);
    if (block == nullptr) throw std::bad_alloc();
    return block;
  }

  static void* reallocate(void* old, size_t oldBytes, size_t bytes) {
    void* block = allocate(bytes);
    if (old != nullptr) std::memcpy(block, old, std::min(oldBytes, bytes));
    return block;
  }

 private:
  static inline thread_local StbMemory* current_ = nullptr;
  std::vector<void*> blocks_;
};

}  // namespace
}  // namespace warpix

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_NO_STDIO
#define STBI_FAILURE_USERMSG
#define STBI_ONLY_GIF
#define STBI_ONLY_HDR
#define STBI_ONLY_TGA
#define STBI_MALLOC warpix::StbMemory::allocate
#define STBI_REALLOC_SIZED warpix::StbMemory::reallocate
#define STBI_FREE(block) static_cast<void>(block)
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBIW_MALLOC STBI_MALLOC
#define STBIW_REALLOC_SIZED STBI_REALLOC_SIZED
#define STBIW_FREE STBI_FREE
#include <stb_image.h>
#include <stb_image_write.h>

namespace warpix {
namespace {

/// stb counts bytes in an int.
constexpr size_t kMaxStbBytes = INT_MAX;

/// Notices when stb wants bytes that the file does not have.
struct StbInput {
  ByteSource source;
  /// stb's read-ahead buffer, the first that it passes in, may be filled in part. A short read into any other
  /// means that the file is cut.
  const char* readAhead = nullptr;

  static int read(void* self, char* to, int count) {
    StbInput& input = *static_cast<StbInput*>(self);
    if (input.readAhead == nullptr) input.readAhead = to;
    const int got = int(input.source.readUpTo(to, count));
    if (got < (to == input.readAhead ? 1 : count)) throwCutShort();
    return got;
  }
  static void skip(void* self, int count) { static_cast<StbInput*>(self)->source.skip(count); }
  static int atEnd(void* self) { return static_cast<StbInput*>(self)->source.peek(1).empty() ? 1 : 0; }
};

}  // namespace

std::string stbLibrary() { return "stb"; }

ImageShape StbDecoder::shapeFromStb(SampleType type) const {
  const StbMemory memory;
  int width = 0;
  int height = 0;
  int channels = 0;
  if (stbi_info_from_memory(file_.data(), int(std::min(file_.size(), kMaxStbBytes)), &width, &height,
                            &channels) == 0) {
    throw Error("the file's header is damaged, or its kind is not supported");
  }
  return checkedShape(std::max(width, 0), std::max(height, 0), channels, type, options_);
}

void StbDecoder::decodeWithStb(ByteSpan file, Image& page) {
  if (page.shape().pixels() * 4 * bytesPerSample(page.type()) > kMaxStbBytes) {
    throw Error("the image is over the limit of 2 GiB for its format; save it as png or tif");
  }
  const StbMemory memory;
  StbInput input{ByteSource(file)};
  const stbi_io_callbacks callbacks{StbInput::read, StbInput::skip, StbInput::atEnd};
  int width = 0;
  int height = 0;
  const auto load = [&](auto loader) -> const void* {
    return loader(&callbacks, &input, &width, &height, nullptr, page.channels());
  };
  const void* pixels =
      page.type() == SampleType::U8 ? load(stbi_load_from_callbacks) : load(stbi_loadf_from_callbacks);
  if (pixels == nullptr) throw Error("the file is damaged or not supported: {}", stbi_failure_reason());
  if (width != page.width() || height != page.height()) throw Error("the file's header is damaged");
  ByteSource rows(ByteSpan(static_cast<const uint8_t*>(pixels), page.shape().rowBytes() * height));
  readRows(rows, page);
}

void encodeWithStb(const Image& page, const Metadata& /*metadata*/, const EncoderContext& to) {
  if (page.shape().storageBytes() > kMaxStbBytes) {
    throw Error("the image is over the limit of 2 GiB for this format; write tif");
  }
  const StbMemory memory;
  MemorySink rows;
  writeRows(rows, page);
  const void* pixels = rows.contents().data();
  Bytes file;
  const auto collect = [](void* bytes, void* from, int count) {
    append(*static_cast<Bytes*>(bytes), ByteSpan(static_cast<uint8_t*>(from), count));
  };
  const int written =
      page.type() == SampleType::U8
          ? stbi_write_tga_to_func(collect, &file, page.width(), page.height(), page.channels(), pixels)
          : stbi_write_hdr_to_func(collect, &file, page.width(), page.height(), page.channels(),
                                   static_cast<const float*>(pixels));
  if (written == 0) throw Error("stb cannot encode the image");
  to.sink.write(file);
}

}  // namespace warpix
