// Image files in memory, for the tests of the formats.
#pragma once

#include <gmock/gmock.h>

#include "core/error.hpp"
#include "formats/image/image_file.hpp"
#include "tests/support/data.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {

inline std::string encodedAs(std::string_view format, const Image& image, const WriteOptions& options = {},
                             const Metadata& metadata = {}, int threadCount = 1) {
  ThreadPool threads(threadCount);
  return encodeImage(image, *findImageFormat(format), threads, options, metadata);
}

inline Image decoded(std::string_view file, const ReadOptions& options = {}) {
  return readImage(ByteSource(asBytes(file)), options);
}

/// The bytes of a file in data/formats.
inline std::string formatSample(const std::string& name) {
  return std::string(asText(ByteSource::open(projectData("formats/" + name)).rest()));
}

/// Matches a function that throws an Error with these words.
inline auto failsWith(const std::string& words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

/// The Error from reading all pages, or "".
inline std::string readFailure(std::string_view file, const ReadOptions& options = {}) {
  try {
    ImageReader reader(ByteSource(asBytes(file)), options);
    for (int page = 0; page < reader.pageCount(); ++page) reader.read();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace warpix::test
