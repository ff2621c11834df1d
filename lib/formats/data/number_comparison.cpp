#include "formats/data/number_comparison.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

double numberDistance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? HUGE_VAL : std::fabs(a - b);
}

/// Counts one pair of numbers, and says whether it is the first that differs.
bool tally(NumberDifference& result, double distance, double tolerance) {
  ++result.total;
  result.largest = std::max(result.largest, distance);
  return (distance > tolerance || std::isinf(distance)) && result.differing++ == 0;
}

/// Cuts text into words, quoted strings and single separators.
class TextWords {
 public:
  TextWords(std::string_view text, bool cells)
      : rest_(text), cells_(cells), separators_(cells ? ",;\t\r\n" : ",;:=[]{}() \t\r\n") {}

  /// Of the last word, from 1.
  size_t line() const { return line_; }

  /// Empty at the end.
  std::string_view next() {
    while (!rest_.empty()) {
      const std::string_view word = take();
      const bool blank = word == " " || word == "\t" || word == "\r" || word == "\n";
      if (!cells_ && (word == "[" || word == "{")) ++depth_;
      if (!cells_ && (word == "]" || word == "}")) --depth_;
      // YAML wraps lists by width, so their line breaks depend on the numbers.
      if (!(blank && depth_ > 0) && !(word == "\r" && rest_.starts_with('\n'))) return word;
    }
    return {};
  }

 private:
  std::string_view take() {
    line_ += std::count(last_.begin(), last_.end(), '\n');
    size_t end = 1;
    if (rest_.front() == '"') {
      while (end < rest_.size() && rest_[end] != '"') end += !cells_ && rest_[end] == '\\' ? 2 : 1;
      ++end;
    } else {
      end = std::max<size_t>(1, rest_.find_first_of(separators_));
    }
    last_ = rest_.substr(0, end);
    rest_.remove_prefix(last_.size());
    return last_;
  }

  std::string_view rest_;
  std::string_view last_;
  bool cells_;
  std::string_view separators_;
  size_t line_ = 1;
  int64_t depth_ = 0;
};

/// Digits with a leading zero, and more digits than a double holds, are identifiers and are compared as text.
std::optional<double> quantityOf(std::string_view word) {
  const std::string_view digits = word.substr(word.starts_with('-') ? 1 : 0);
  const bool whole = digits.find_first_not_of("0123456789") == std::string_view::npos;
  if (whole && (digits.size() > DBL_DIG || (digits.size() > 1 && digits.front() == '0'))) return std::nullopt;
  return parseNumber(word);
}

std::string nameOfWord(std::string_view word) {
  return word.empty() ? "the end of the file" : word == "\n" ? "the end of the line" : excerpt(word);
}

/// The distance of 64-bit integers, which doubles would round.
template <class Integer>
double integerDistance(const NpyArray& golden, const NpyArray& actual, size_t index) {
  const auto a = Integer(loadInteger(golden.data, index * 8, 8, ByteOrder::Little));
  const auto b = Integer(loadInteger(actual.data, index * 8, 8, ByteOrder::Little));
  return double(uint64_t(std::max(a, b)) - uint64_t(std::min(a, b)));
}

std::string positionInArray(const NpyShape& shape, uint64_t index) {
  NpyShape position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) position[axis] = index % shape[axis];
  return formatNpyShape(position);
}

NumberDifference compareElements(const NpyArray& golden, const NpyArray& actual, double tolerance,
                                 const ElementFilter& counts) {
  NumberDifference result;
  constexpr size_t kBlock = 1024;
  std::array<double, kBlock> expected{}, found{};
  // As for f32 images, a float's distance and its tolerance are floats.
  const bool floats = golden.type == kNumberTypeOf<float>;
  if (floats) tolerance = float(tolerance);
  for (size_t i = 0, count = golden.count(); i < count; ++i) {
    const size_t at = i % kBlock;
    if (at == 0) {
      const size_t offset = i * golden.type.bytes, length = std::min(kBlock, count - i);
      convertNumbers(&golden.data[offset], golden.type, length, expected.data());
      convertNumbers(&actual.data[offset], actual.type, length, found.data());
    }
    if (counts && !counts(i)) continue;
    const double distance =
        golden.type == kNumberTypeOf<int64_t>    ? integerDistance<int64_t>(golden, actual, i)
        : golden.type == kNumberTypeOf<uint64_t> ? integerDistance<uint64_t>(golden, actual, i)
                                                 : numberDistance(expected[at], found[at]);
    if (tally(result, floats ? float(distance) : distance, tolerance)) {
      result.first = fmt::format("at {}: {} where the golden has {}", positionInArray(golden.shape, i),
                                 found[at], expected[at]);
    }
  }
  return result;
}

}  // namespace

std::string describe(const NpyHeader& array) {
  return fmt::format("{} {}{}", formatNpyShape(array.shape), char(array.type.kind), array.type.bytes);
}

NumberDifference compareTexts(std::string_view golden, std::string_view actual, bool cells,
                              double tolerance) {
  NumberDifference result;
  TextWords goldenWords(golden, cells);
  TextWords actualWords(actual, cells);
  for (;;) {
    const std::string_view expected = goldenWords.next();
    const std::string_view found = actualWords.next();
    if (expected.empty() && found.empty()) return result;
    const auto place = [&] {
      return fmt::format("line {}: {} where the golden has {}", actualWords.line(), nameOfWord(found),
                         nameOfWord(expected));
    };
    const std::optional<double> a = quantityOf(expected);
    const std::optional<double> b = expected == found ? a : quantityOf(found);
    if (a && b) {
      // In binary, 1.1 - 1 is a little over 0.1.
      const double rounding = std::min(tolerance, DBL_EPSILON * std::max(std::fabs(*a), std::fabs(*b)));
      if (tally(result, numberDistance(*a, *b), tolerance + rounding)) result.first = "on " + place();
    } else if (expected != found) {
      return {.mismatch = place()};
    }
  }
}

NumberDifference compareArrays(ByteSource& golden, ByteSource& actual, double tolerance,
                               const ElementFilter& counts) {
  const NpyHeader expected = readNpyHeader(golden);
  const NpyHeader found = readNpyHeader(actual);
  if (expected.type != found.type || expected.shape != found.shape)
    return {.mismatch = fmt::format("array {} where the golden has {}", describe(found), describe(expected))};
  const NpyArray goldenArray = readNpyData(golden, expected);
  const NpyArray actualArray = readNpyData(actual, found);
  if (!std::ranges::equal(golden.rest(), actual.rest()))
    return {.mismatch = "the bytes after the array differ"};
  if (expected.type.isNumber()) return compareElements(goldenArray, actualArray, tolerance, counts);
  return {.mismatch = goldenArray.data == actualArray.data ? "" : "the text differs"};
}

NumberDifference compareArchives(ByteSpan golden, ByteSpan actual, double tolerance, uint64_t allowance) {
  std::vector<ZipMember> goldens = readZip(golden, allowance);
  std::vector<ZipMember> actuals = readZip(actual, allowance);
  constexpr auto kByName = &ZipMember::name;
  std::ranges::sort(goldens, {}, kByName);
  std::ranges::sort(actuals, {}, kByName);
  if (!std::ranges::equal(goldens, actuals, {}, kByName, kByName))
    return {.mismatch = "the archives have different members"};
  if (std::ranges::adjacent_find(goldens, {}, kByName) != goldens.end())
    throw Error("the archive has two members of one name");
  NumberDifference result;
  for (size_t i = 0; i < goldens.size(); ++i) {
    const std::string& name = goldens[i].name;
    const ByteSpan expected = asBytes(goldens[i].contents);
    const ByteSpan found = asBytes(actuals[i].contents);
    if (!isNpy(expected) || !isNpy(found)) {
      if (asText(expected) == asText(found)) continue;
      return {.mismatch = name + ": the bytes differ"};
    }
    ByteSource goldenMember(expected);
    ByteSource actualMember(found);
    const NumberDifference member = compareArrays(goldenMember, actualMember, tolerance);
    if (!member.mismatch.empty()) return {.mismatch = name + ": " + member.mismatch};
    if (result.differing == 0 && member.differing != 0) result.first = "in " + name + " " + member.first;
    result.total += member.total;
    result.differing += member.differing;
    result.largest = std::max(result.largest, member.largest);
  }
  return result;
}

}  // namespace warpix
