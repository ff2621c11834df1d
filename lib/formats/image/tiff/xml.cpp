#include "formats/image/tiff/xml.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace warpix {
namespace {

constexpr size_t kXmlNowhere = std::string_view::npos;
constexpr std::string_view kXmlSpace = " \t\r\n";

/// The next tag, comment or CDATA section from `at` on, which moves past it. Empty if there is none.
std::string_view nextXmlMarkup(std::string_view xml, size_t& at) {
  const size_t begin = xml.find('<', at);
  if (begin == kXmlNowhere) return {};
  const std::string_view rest = xml.substr(begin);
  size_t last = 0;
  if (rest.starts_with("<!--") || rest.starts_with("<![CDATA[")) {
    last = rest.find(rest[2] == '-' ? "-->" : "]]>");
    if (last != kXmlNowhere) last += 2;
  } else {
    while ((last = rest.find_first_of("\"'>", last + 1)) != kXmlNowhere && rest[last] != '>') {
      if ((last = rest.find(rest[last], last + 1)) == kXmlNowhere) break;
    }
  }
  if (last == kXmlNowhere) return {};
  at = begin + last + 1;
  return rest.substr(0, last + 1);
}

bool isXmlTag(std::string_view markup, std::string_view opening, std::string_view name) {
  if (!markup.starts_with(opening) || markup.starts_with("<!")) return false;
  markup.remove_prefix(opening.size());
  markup = markup.substr(0, markup.find_first_of(" \t\r\n/>"));
  return markup.substr(markup.find(':') + 1) == name;
}

}  // namespace

std::optional<XmlElement::Place> XmlElement::find(std::string_view name) const {
  const std::string_view tag = startTag_;
  for (size_t begin = tag.find_first_of(kXmlSpace); begin != kXmlNowhere;) {
    const size_t equals = tag.find('=', begin);
    const size_t open = tag.find_first_of("\"'", equals);
    const size_t close = open == kXmlNowhere ? open : tag.find(tag[open], open + 1);
    if (close == kXmlNowhere) break;
    if (trimmed(tag.substr(begin, equals - begin)) == name) return Place{begin, open, close};
    begin = close + 1;
  }
  return std::nullopt;
}

std::string XmlElement::get(std::string_view name) const {
  const std::optional<Place> place = find(name);
  return place ? startTag_.substr(place->open + 1, place->close - place->open - 1) : "";
}

std::optional<double> XmlElement::number(std::string_view name) const { return parseNumber(get(name)); }

void XmlElement::replace(std::string_view name, std::string_view value) {
  if (const std::optional<Place> place = find(name))
    startTag_.replace(place->open + 1, place->close - place->open - 1, value);
}

void XmlElement::set(std::string_view name, std::string_view value) {
  if (find(name)) return replace(name, value);
  startTag_.insert(startTag_.size() - (startTag_.ends_with("/>") ? 2 : 1),
                   fmt::format(R"( {}="{}")", name, value));
}

void XmlElement::erase(std::string_view name) {
  if (const std::optional<Place> place = find(name))
    startTag_.erase(place->begin, place->close + 1 - place->begin);
}

std::string editXml(std::string_view xml, std::string_view name,
                    const std::function<bool(XmlElement&)>& edit) {
  std::string result;
  size_t copied = 0;
  size_t at = 0;
  for (std::string_view start; !(start = nextXmlMarkup(xml, at)).empty();) {
    if (!isXmlTag(start, "<", name)) continue;
    const size_t inside = at;
    const bool paired = !start.ends_with("/>");
    std::string_view end;
    while (paired && !(end = nextXmlMarkup(xml, at)).empty() && !isXmlTag(end, "</", name)) {
    }
    if (paired && end.empty()) break;
    result += xml.substr(copied, inside - start.size() - copied);
    copied = at;
    XmlElement element(start, xml.substr(inside, at - end.size() - inside));
    if (!edit(element)) continue;
    result += element.startTag();
    if (paired) result.append(element.content).append(end);
  }
  return result.append(xml.substr(copied));
}

int eraseXmlElements(std::string& xml, std::string_view name) {
  int count = 0;
  xml = editXml(xml, name, [&](XmlElement& /*element*/) {
    ++count;
    return false;
  });
  return count;
}

}  // namespace warpix
