#include "commands/run_flags.hpp"

#include <cstdlib>

#include "commands/suggestion.hpp"
#include "core/text.hpp"
#include "core/thread_pool.hpp"

namespace warpix {
namespace {

std::optional<uint64_t> parseIndex(std::string_view text) {
  if (text.empty() || text.size() > 9 || text.find_first_not_of("0123456789") != std::string_view::npos)
    return std::nullopt;
  return std::stoull(std::string(text));
}

const ImageFormat* hostOnlyFormatOfEnvironment() {
  const char* variable = std::getenv("WARPIX_JPEG_DECODER");
  const std::string name = lowerCase(variable == nullptr ? "" : variable);
  if (name.empty() || name == "auto" || name == "engine") return nullptr;
  if (name == "cpu") return findImageFormat("jpg");
  throw UsageError("WARPIX_JPEG_DECODER: expected auto, cpu or engine, not '{}'", name);
}

}  // namespace

DeviceRequest parseDevice(const FlagBase& flag) {
  const char* variable = std::getenv("WARPIX_DEVICE");
  const bool fromVariable = !flag.given() && variable != nullptr && *variable != 0;
  const std::string name = lowerCase(fromVariable ? variable : flag.text());
  if (name == "auto") return {DeviceRequest::Kind::Auto};
  if (name == "cpu") return {DeviceRequest::Kind::Cpu};
  if (name == "cuda") return {DeviceRequest::Kind::Cuda};
  if (name.starts_with("cuda:")) {
    if (const auto index = parseIndex(std::string_view(name).substr(5)))
      return {DeviceRequest::Kind::Cuda, int(*index)};
  }
  throw UsageError("{}: expected auto, cpu, cuda or cuda:N, not '{}'{}",
                   fromVariable ? "WARPIX_DEVICE" : "--device", name,
                   didYouMean(name == "gpu" ? "cuda" : name, {"auto", "cpu", "cuda"}));
}

uint64_t parseByteCount(const FlagBase& flag) {
  std::string text = lowerCase(flag.text());
  if (text.ends_with('b')) text.resize(text.size() - (text.ends_with("ib") ? 2 : 1));
  const size_t power = text.empty() ? 0 : std::string_view("kmgt").find(text.back()) + 1;
  if (power != 0) text.pop_back();
  const double bytes = parseNumber(text).value_or(0) * double(uint64_t(1) << (10 * power));
  if (!(bytes >= 1 && bytes < 0x1p62)) flag.reject("a size such as 512M or 2G");
  return uint64_t(bytes);
}

Shard parseShard(const FlagBase& flag) {
  const std::string& text = flag.text();
  const std::vector<std::string_view> parts = split(text, '/');
  const std::optional<uint64_t> index = parseIndex(parts.front());
  const std::optional<uint64_t> count = parseIndex(parts.back());
  if (parts.size() != 2 || !index || !count || *index >= *count) flag.reject("K/N with K from 0 to N-1");
  return {*index, *count};
}

RunSettings RunFlags::settings() const {
  return {
      .device = *device,
      .threads = jobs.given() ? *jobs : ThreadPool::usableCores(),
      .memoryBytes = *memory,
      .read = {.maxPixels = *maxPixels,
               .applyOrientation = !*ignoreOrientation,
               .lastChannel = *lastChannel,
               .hostOnly = hostOnlyFormatOfEnvironment()},
      .shard = shard.get().value_or(Shard()),
      .json = *json,
      .resume = *resume,
      .dryRun = *dryRun,
      .failFast = *failFast,
      .strict = *strict,
      .quiet = *quiet,
      .profile = *profile,
  };
}

}  // namespace warpix
