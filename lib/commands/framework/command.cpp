#include "commands/framework/command.hpp"

#include <cstdlib>

#include "commands/framework/suggestion.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

std::optional<uint64_t> parseIndex(std::string_view text) {
  if (text.empty() || text.size() > 9 || text.find_first_not_of("0123456789") != std::string_view::npos)
    return std::nullopt;
  return std::stoull(std::string(text));
}

DeviceRequest deviceRequestOf(const Arguments& arguments) {
  const char* variable = std::getenv("WARPIX_DEVICE");
  const bool fromVariable = !arguments.has("--device") && variable != nullptr && *variable != 0;
  const std::string name = lowerCase(fromVariable ? variable : arguments.text("--device"));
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

JpegDecoding jpegDecodingOfEnvironment() {
  const char* variable = std::getenv("WARPIX_JPEG_DECODER");
  const std::string name = lowerCase(variable == nullptr ? "" : variable);
  if (name.empty() || name == "auto" || name == "engine") return JpegDecoding::Auto;
  if (name == "cpu") return JpegDecoding::Cpu;
  throw UsageError("WARPIX_JPEG_DECODER: expected auto, cpu or engine, not '{}'", name);
}

uint64_t memoryBytesOf(const Arguments& arguments) {
  std::string text = lowerCase(arguments.text("--memory"));
  if (text.ends_with('b')) text.resize(text.size() - (text.ends_with("ib") ? 2 : 1));
  const size_t power = text.empty() ? 0 : std::string_view("kmgt").find(text.back()) + 1;
  if (power != 0) text.pop_back();
  const double bytes = parseNumber(text).value_or(0) * double(uint64_t(1) << (10 * power));
  if (!(bytes >= 1 && bytes < 0x1p62)) arguments.reject("--memory", "a size such as 512M or 2G");
  return uint64_t(bytes);
}

Shard shardOf(const Arguments& arguments) {
  if (!arguments.has("--shard")) return {};
  const std::string text = arguments.text("--shard");
  const std::vector<std::string_view> parts = split(text, '/');
  const std::optional<uint64_t> index = parseIndex(parts.front());
  const std::optional<uint64_t> count = parseIndex(parts.back());
  if (parts.size() != 2 || !index || !count || *index >= *count)
    arguments.reject("--shard", "K/N with K from 0 to N-1");
  return {*index, *count};
}

}  // namespace

RunSettings runSettingsOf(const Arguments& arguments) {
  return {
      .device = deviceRequestOf(arguments),
      .jpegDecoding = jpegDecodingOfEnvironment(),
      .threads =
          arguments.has("--jobs") ? int(arguments.integer("--jobs", 1, 1024)) : ThreadPool::usableCores(),
      .memoryBytes = memoryBytesOf(arguments),
      .read = {.maxPixels = uint64_t(arguments.integer("--max-pixels", 1, int64_t(1) << 48)),
               .applyOrientation = !arguments.has("--ignore-orientation"),
               .volume = arguments.has("--volume"),
               .kind = arguments.has("--mask") ? ChannelKind::Labels : ChannelKind::Colour},
      .shard = shardOf(arguments),
      .json = arguments.has("--json"),
      .resume = arguments.has("--resume"),
      .dryRun = arguments.has("--dry-run"),
      .failFast = arguments.has("--fail-fast"),
      .quiet = arguments.has("--quiet"),
      .profile = arguments.has("--profile"),
  };
}

const Options& commonOptions() {
  static const Options options = forWholeChain({
      {"--device", "auto|cpu|cuda[:N]", "Where kernels run; also WARPIX_DEVICE. Results are the same",
       "auto"},
      {"--jobs", "N", "Threads (default: the cores that the process may use)", "", "-j"},
      {"--json", "", "Print one record per input on stdout"},
      {"--resume", "", "Skip inputs whose output exists and is no older than they are"},
      {"--shard", "K/N", "Take part K of N (from 0), chosen by a hash of the name"},
      {"--max-pixels", "N", "Refuse larger images", "1073741824"},
      {"--memory", "SIZE", "Bound the images in flight; a larger image runs alone", "2G"},
      {"--ignore-orientation", "", "Do not turn images upright by their EXIF orientation"},
      {"--fail-fast", "", "Stop at the first failure"},
      {"--dry-run", "", "Say what would be written, and write nothing", "", "-n"},
      {"--quiet", "", "No progress bar or summary", "", "-q"},
      {"--profile", "", "Print the device and the time of each stage and kernel on stderr"},
  });
  return options;
}

}  // namespace warpix
