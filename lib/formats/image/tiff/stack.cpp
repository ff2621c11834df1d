#include "formats/image/tiff/stack.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "core/text.hpp"

namespace warpix {
namespace {

/// The whole number right after the first `key`, or 0.
uint64_t countAfter(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  uint64_t count = 0;
  if (at != std::string_view::npos) {
    std::from_chars(text.data() + at + key.size(), text.data() + text.size(), count);
  }
  return count;
}

/// The lengths of the axes that the pages may run along.
std::vector<uint64_t> stackAxes(std::string_view text) {
  if (text.starts_with("ImageJ=")) {
    return {countAfter(text, "\nchannels="), countAfter(text, "\nslices="), countAfter(text, "\nframes=")};
  }
  constexpr std::string_view kShape = R"({"shape": [)";
  if (!text.starts_with(kShape)) {
    return {countAfter(text, " SizeC=\""), countAfter(text, " SizeZ=\""), countAfter(text, " SizeT=\"")};
  }
  text.remove_prefix(kShape.size());
  const std::vector<std::string_view> shape = split(text.substr(0, text.find(']')), ',');
  // A shorter shape may be that of one colour page, in a file that was written page by page.
  if (shape.size() < 4) return {};
  std::vector<uint64_t> axes(shape.size() - 2);
  for (size_t i = 0; i < axes.size(); ++i) axes[i] = countAfter(trimmed(shape[i]), "");
  return axes;
}

}  // namespace

uint64_t imageJPageCount(std::string_view description) {
  return description.starts_with("ImageJ=") ? countAfter(description, "\nimages=") : 0;
}

bool isHyperstack(std::string_view description, uint64_t pages) {
  const std::vector<uint64_t> axes = stackAxes(description);
  return std::ranges::count(axes, pages) == 0 &&
         std::ranges::any_of(axes, [&](uint64_t length) { return length > 1 && length < pages; });
}

}  // namespace warpix
