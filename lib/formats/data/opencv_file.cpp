#include "formats/data/opencv_file.hpp"

#include <algorithm>
#include <cstring>
#include <opencv2/core.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

/// FileStorage recurses once per level, so a deep file would overflow the stack. This checks an upper bound:
/// whatever may open a level counts, but a closing bracket or tag counts only where it cannot be part of a
/// string, a key or a comment. In YAML, indentation, dashes and colons open levels too.
void checkNesting(std::string_view text, bool xml) {
  const std::string_view commentStart = xml ? "<!--" : "/*", commentEnd = xml ? "-->" : "*/";
  size_t depth = 0, commentBody = text.npos;
  for (const std::string_view line : wordsOf(text, "\n")) {
    size_t closed = 0, yamlLevels = std::min(line.find_first_not_of(' '), line.size());
    bool tagOrLineComment = false;
    for (std::string_view rest = line; !rest.empty(); rest.remove_prefix(1)) {
      const char c = rest[0];
      const size_t at = rest.data() - text.data();
      if (rest.starts_with(commentStart)) commentBody = at + commentStart.size();
      if (rest.starts_with(commentEnd) && at >= commentBody) commentBody = text.npos;
      tagOrLineComment |= c == '!' || c == '#' || rest.starts_with("//");
      const bool closes = xml ? rest.starts_with("</") : c == ']' || c == '}';
      depth += xml ? c == '<' && !closes && !rest.starts_with("<!") : c == '[' || c == '{';
      closed += closes && !tagOrLineComment && commentBody == text.npos;
      if (c == '"' || c == '\'' || c == ':') closed = 0;  // Strings and keys end on their own line.
      yamlLevels += c == '-' || c == ':';
    }
    if (depth + (xml ? 0 : yamlLevels) > kMaxOpenCvNesting)
      throw Error("the file nests deeper than {} levels", kMaxOpenCvNesting);
    depth -= std::min(depth, closed);
  }
}

/// Appends ".0" to whole numbers, which FileStorage would wrap to 32 bits, or read as octal after a zero.
std::string withDecimalPoints(std::string_view text) {
  std::string result;
  const char* copied = text.data();
  for (const std::string_view word : wordsOf(text, " \t\n,[]<>")) {
    if (word.find_first_not_of("+-0123456789") != word.npos || !parseNumber(word)) continue;
    result.append(copied, word.data() + word.size()).append(".0");
    copied = word.data() + word.size();
  }
  return result.append(copied, text.data() + text.size());
}

/// FileStorage needs a list to be indented below its key, which YAML does not. So every column is doubled,
/// and the dashes of lists move one further.
std::string withIndentedLists(std::string_view line) {
  std::string result;
  for (size_t at = line.find_first_not_of(' '); at != line.npos; at = line.find_first_not_of(' ', at + 1)) {
    result.resize(2 * at, ' ');
    if (line.substr(at) != "-" && line.substr(at, 2) != "- ") return result.append(line.substr(at));
    result += " -";
  }
  return result;
}

/// The text under a header that tells FileStorage its notation, framed so as to avoid three faults of
/// OpenCV 4.6: it crashes on XML that ends inside a tag, ignores what follows a JSON object, and can loop for
/// ever on what follows a YAML document.
std::string asOneDocument(std::string text) {
  if (text.starts_with('<'))
    return (text.starts_with("<?xml") ? "" : "<?xml version=\"1.0\"?>") + text + "\n<!-- end -->";
  if (text.starts_with('{') || text.starts_with('[')) {
    // It refuses null, for which an empty list can stand.
    for (size_t at = 0; (at = text.find("null", at)) != text.npos;) text.replace(at, 4, "[  ]");
    return "{\"root\": [" + text + "\n]}";
  }
  std::string yaml = "%YAML:1.0\nroot:\n";
  for (const std::string_view line : wordsOf(text, "\n")) {
    if (!line.starts_with('%') && !line.starts_with("---") && !line.starts_with("..."))
      yaml += fmt::format(" {}\n", withIndentedLists(line));
  }
  return yaml;
}

void visitNode(const cv::FileNode& node, const std::function<void(const cv::FileNode&)>& visit) {
  if (node.isMap() || node.isSeq()) {
    for (const cv::FileNode& child : node) visitNode(child, visit);
  }
  visit(node);
}

}  // namespace

void visitOpenCvNodes(std::string text, const std::function<void(const cv::FileNode&)>& visit) {
  std::erase(text, '\r');  // FileStorage skips the rest of a line after one.
  const bool xml = text.starts_with('<');
  checkNesting(text, xml);
  // FileStorage's base64 decoder checks too little to be given a file that may be damaged.
  for (const char* mark : {"$base64$", "!binary", "^binary", ":binary>", "\"binary\"", "'binary'"}) {
    if ((xml || std::strchr("\"'", *mark) == nullptr) && text.find(mark) != std::string::npos)
      throw Error("the file holds base64 data; save it without FileStorage::BASE64");
  }
  try {
    const cv::FileStorage storage(asOneDocument(withDecimalPoints(text)),
                                  cv::FileStorage::READ | cv::FileStorage::MEMORY);
    for (int i = 0; !storage.root(i).empty(); ++i) visitNode(storage.root(i), visit);
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    throw Error("the file is cut short, or is not XML, YAML or JSON as OpenCV reads them");
  }
}

std::string nameOfNode(const cv::FileNode& node) { return node.isNamed() ? node.name() : ""; }

std::vector<double> numbersOfNode(const cv::FileNode& node) {
  std::vector<double> numbers;
  visitNode(node.isMap() ? node["data"] : node, [&](const cv::FileNode& element) {
    if (element.isSeq() || element.isNone()) return;
    if (!element.isInt() && !element.isReal()) throw Error("{} is not a number", excerpt(element.string()));
    numbers.push_back(element.real());
  });
  return numbers;
}

}  // namespace warpix
