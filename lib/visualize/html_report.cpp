#include "visualize/html_report.hpp"

#include <utility>

#include "formats/image/image_file.hpp"
#include "io/atomic_file.hpp"
#include "visualize/html_page.hpp"
#include "visualize/markup.hpp"

namespace warpix {
namespace {

struct PictureSize {
  int longestSide;
  bool lossless;
  /// This size of picture is used until the page holds this many bytes.
  size_t untilBytes;
};

/// After the last, failures get no pictures.
constexpr std::array<PictureSize, 4> kPictureSizes = {
    {{2048, true, 16 << 20}, {800, false, 28 << 20}, {320, false, 48 << 20}, {160, false, 56 << 20}}};

/// Up to this size, a lossless picture costs about as many bytes as a lossy one. A chosen value.
constexpr size_t kAlwaysLosslessPixels = 64 * 64;

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text(divideRoundingUp<size_t>(bytes.size(), 3) * 4, '=');
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t bits = 0;
    for (size_t i = 0; i < count; ++i) bits |= uint32_t(uint8_t(bytes[at + i])) << (16 - 8 * i);
    for (size_t i = 0; i <= count; ++i) text[at / 3 * 4 + i] = kDigits[bits >> (18 - 6 * i) & 63];
  }
  return text;
}

std::string figureMarkup(ThreadPool& threads, std::string_view label, const Image& picture,
                         const Image& original, bool lossless) {
  lossless = lossless || picture.shape().pixels() <= kAlwaysLosslessPixels;
  const std::string_view format = lossless ? "png" : picture.shape().hasAlpha() ? "webp" : "jpeg";
  const WriteOptions options = {.quality = lossless ? std::nullopt : std::optional(80),
                                .subsampleChroma = label != "difference"};
  const bool shrunk = picture.width() != original.width() || picture.height() != original.height();
  return fmt::format(
      R"(<figure><figcaption>{0} <small>{1}&times;{2}{3}</small></figcaption>)"
      R"(<img alt="{0}" width="{1}" height="{2}" loading="lazy" src="data:image/{4};base64,{5}"></figure>)",
      label, original.width(), original.height(), shrunk || !lossless ? ", preview" : "", format,
      base64(encodeImage(picture, *findImageFormat(format), threads, options)));
}

}  // namespace

bool HtmlReport::takesPictures() const { return sizeIndex_ < kPictureSizes.size(); }

std::string HtmlReport::render(ThreadPool& threads, const PairPictures& pictures) const {
  const size_t first = sizeIndex_;
  std::array<std::string, kPictureSizes.size()> lines;
  std::array<std::string, kPictureSizes.size()> differences;
  for (const std::optional<Image>* side : {&pictures.golden, &pictures.actual}) {
    if (!*side) continue;
    const bool isGolden = side == &pictures.golden;
    for (size_t i = first; i < kPictureSizes.size(); ++i) {
      const PictureSize& size = kPictureSizes.at(i);
      const std::optional<Image> shrunk = previewWithin(**side, size.longestSide);
      const Image& picture = shrunk ? *shrunk : **side;
      lines.at(i) += figureMarkup(threads, isGolden ? "golden" : "actual", picture, **side, size.lossless);
      if (isGolden && pictures.marks) {
        differences.at(i) = figureMarkup(threads, "difference", paintMarks(threads, *pictures.marks, picture),
                                         **side, size.lossless);
      }
    }
  }
  std::string text;
  for (size_t i = 0; i < lines.size(); ++i) text += lines.at(i) + differences.at(i) + '\n';
  return text;
}

void HtmlReport::add(const Record& record, std::string_view pictures) {
  const std::string name = markupText(record.file());
  const bool ok = record.status() == Status::Ok;
  Group& group = !ok ? failed_ : record.message().empty() ? passed_ : updated_;
  ++group.count;
  if (&group == &passed_) {
    group.markup += fmt::format("<li>{}</li>\n", name);
    return;
  }
  if (!takesPictures() && !std::exchange(group.saysFull, true)) {
    group.markup += fmt::format("<h2>Without pictures, as the page has reached {} MiB</h2>\n",
                                kPictureSizes.back().untilBytes >> 20);
  }
  group.markup +=
      fmt::format("<article class=\"{}\"><h3>{}</h3><p>{}</p><div class=\"pictures\">{}</div></article>\n",
                  statusName(record.status()), name, markupText(record.message()),
                  pictures.empty() || !takesPictures() ? "" : split(pictures, '\n').at(sizeIndex_));
  while (takesPictures() &&
         failed_.markup.size() + updated_.markup.size() >= kPictureSizes.at(sizeIndex_).untilBytes)
    ++sizeIndex_;
}

void HtmlReport::write(const std::string& path, const std::string& golden, const std::string& actual) const {
  const std::string summary =
      fmt::format("{} failed, {}{} passed", failed_.count,
                  updated_.count == 0 ? "" : fmt::format("{} updated, ", updated_.count), passed_.count);
  AtomicFile file(path);
  file.write(fmt::format(kHtmlPageStart, fmt::arg("summary", summary), fmt::arg("style", kHtmlPageStyle),
                         fmt::arg("script", kHtmlPageScript), fmt::arg("golden", markupText(golden)),
                         fmt::arg("actual", markupText(actual))));
  const auto writeGroup = [&](const Group& group, std::string_view before, std::string_view after) {
    if (group.count == 0) return;
    for (const std::string_view part : {before, std::string_view(group.markup), after}) file.write(part);
  };
  writeGroup(failed_, "<h2>Failed</h2>\n", "");
  writeGroup(updated_, "<h2>Updated</h2>\n", "");
  writeGroup(passed_, "<h2>Passed</h2>\n<ul>\n", "</ul>\n");
  file.write(std::string_view("</main>\n</body>\n</html>\n"));
  file.commit();
}

}  // namespace warpix
