#include "formats/data/feature_file.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/image.hpp"
#include "core/text.hpp"
#include "formats/data/npy.hpp"
#include "io/zip.hpp"

namespace warpix {
namespace {

constexpr size_t kKeypointFields = 5;

template <class T>
ZipMember npzMember(const std::string& name, const T* values, const NpyShape& shape) {
  MemorySink sink;
  writeNpy(sink, values, shape);
  return {name + ".npy", sink.take()};
}

std::optional<NpyArray> optionalNpzArray(const std::vector<ZipMember>& archive, const std::string& name) {
  const auto member = std::ranges::find(archive, name + ".npy", &ZipMember::name);
  if (member == archive.end()) return std::nullopt;
  ByteSource source(asBytes(member->contents));
  return readNpy(source);
}

NpyArray npzArray(const std::vector<ZipMember>& archive, const std::string& name) {
  std::optional<NpyArray> array = optionalNpzArray(archive, name);
  if (!array) throw Error("not a features file: it has no array named '{}'", name);
  return std::move(*array);
}

/// The array's values if it is `count` whole numbers from 1 to kMaxSide.
std::vector<int> positiveIntegers(const NpyArray& array, size_t count, const char* name) {
  std::vector<int> integers;
  if (array.type.isNumber() && array.count() == count) {
    for (const double value : array.as<double>()) {
      if (value >= 1 && value <= kMaxSide && value == std::floor(value)) integers.push_back(int(value));
    }
  }
  if (integers.size() != count) {
    throw Error("the features file is damaged: '{}' is not {}", name, counted(count, "positive integer"));
  }
  return integers;
}

Descriptors descriptorsOfArray(NpyArray array) {
  const bool isFloat = array.type == kNumberTypeOf<float>;
  if (!isFloat && array.type != kNumberTypeOf<uint8_t>) {
    throw Error("descriptors must be uint8 or float32, not '{}{}': convert them with astype",
                char(array.type.kind), array.type.bytes);
  }
  if (array.shape.size() != 2 || array.shape[1] == 0) {
    throw Error("descriptors must have the shape (N, D) with D over 0, not {}", formatNpyShape(array.shape));
  }
  Descriptors descriptors(isFloat ? SampleType::F32 : SampleType::U8, 0, array.shape[1]);
  descriptors.count = array.shape[0];
  descriptors.bytes = std::move(array.data);
  return descriptors;
}

std::vector<Keypoint> keypointsOfArray(const NpyArray& array, size_t count) {
  if (!array.type.isNumber() || array.shape != NpyShape{count, kKeypointFields}) {
    throw Error("the features file is damaged: for {}, 'keypoints' must be ({}, 5) numbers, not {}",
                counted(count, "descriptor"), count, formatNpyShape(array.shape));
  }
  const std::vector<float> values = array.as<float>();
  if (!std::all_of(values.begin(), values.end(), [](float value) { return std::isfinite(value); })) {
    throw Error("the features file is damaged: a keypoint is NaN or infinite");
  }
  std::vector<Keypoint> keypoints(count);
  for (size_t i = 0; i < count; ++i) {
    const float* row = &values[i * kKeypointFields];
    keypoints[i] = {row[0], row[1], row[2], row[3], row[4]};
  }
  return keypoints;
}

Features readFeatureNpz(const std::vector<ZipMember>& archive) {
  // The version is checked first, since a newer file may differ in any way.
  const int version = positiveIntegers(npzArray(archive, "version"), 1, "version")[0];
  if (version > kFeatureFileVersion) {
    throw Error("the features file is of version {}, newer than the {} that this warpix reads: update warpix",
                version, kFeatureFileVersion);
  }
  const std::string name = npzArray(archive, "method").text();
  const std::optional<FeatureMethod> method = methodNamed(name);
  if (!method) throw Error("the features file's method is '{}', not sift or orb", printable(name));

  Features features{.method = method, .descriptors = descriptorsOfArray(npzArray(archive, "descriptors"))};
  if (features.descriptors.type != SampleType::U8 ||
      features.descriptors.length != descriptorLength(*method)) {
    throw Error("the features file is damaged: {} must be rows of {} uint8", describe(features),
                descriptorLength(*method));
  }
  features.keypoints = keypointsOfArray(npzArray(archive, "keypoints"), features.descriptors.count);
  if (const std::optional<NpyArray> size = optionalNpzArray(archive, "image_size")) {
    const std::vector<int> sides = positiveIntegers(*size, 2, "image_size");
    features.imageSize = Size{sides[0], sides[1]};
  }
  if (const std::optional<NpyArray> image = optionalNpzArray(archive, "image_name")) {
    if (image->type != kNumberTypeOf<uint8_t>)
      throw Error("the features file is damaged: 'image_name' is not uint8");
    features.imageName = asText(image->data);
  }
  return features;
}

}  // namespace

void writeFeatureNpz(ByteSink& sink, const Features& features) {
  static_assert(sizeof(Keypoint) == kKeypointFields * sizeof(float));
  const Descriptors& descriptors = features.descriptors;
  MemorySink method;
  writeNpyText(method, methodName(features.method.value()));
  std::vector<ZipMember> members;
  members.push_back(npzMember("version", &kFeatureFileVersion, {}));
  members.push_back({"method.npy", method.take()});
  members.push_back(npzMember("keypoints", reinterpret_cast<const float*>(features.keypoints.data()),
                              {features.keypoints.size(), kKeypointFields}));
  members.push_back(
      npzMember("descriptors", descriptors.bytes.data(), {descriptors.count, descriptors.length}));
  if (features.imageSize) {
    const int sides[] = {features.imageSize->width, features.imageSize->height};
    members.push_back(npzMember("image_size", sides, {2}));
  }
  if (const ByteSpan name = asBytes(features.imageName); !name.empty())
    members.push_back(npzMember("image_name", name.data(), {name.size()}));
  writeZip(sink, members);
}

bool holdsFeatures(ByteSource& source) {
  if (isZip(source.peek(kZipMagicBytes))) return true;
  if (!isNpy(source.peek(kNpyMagicBytes))) return false;
  constexpr size_t kEnoughForAHeader = size_t(1) << 17;
  ByteSource start(source.peek(kEnoughForAHeader));
  return readNpyHeader(start).shape.size() <= 2;
}

Features readFeatures(ByteSource& source) {
  if (isZip(source.peek(kZipMagicBytes))) return readFeatureNpz(readZip(source.rest()));
  return {.descriptors = descriptorsOfArray(readNpy(source))};
}

}  // namespace warpix
