#include "formats/data/npy.hpp"

#include <fmt/format.h>

#include <charconv>

#include "core/error.hpp"

namespace warpix {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kMaxNpyHeaderBytes = 65535;
constexpr size_t kMaxNpyAxes = 32;
constexpr double kMaxNpyDataBytes = 0x1p62;

[[noreturn]] void throwBadNpyHeader() { throw Error("the NPY header is damaged"); }

/// Parses the Python literal in a header.
class PythonLiteral {
 public:
  explicit PythonLiteral(std::string_view text) : text_(text) {}

  bool accept(std::string_view token) {
    text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size()));
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  void require(std::string_view token) {
    if (!accept(token)) throwBadNpyHeader();
  }

  std::string_view string() {
    const std::string_view quote = accept("'") ? "'" : accept("\"") ? "\"" : "";
    const size_t end = text_.find(quote);
    if (quote.empty() || end == std::string_view::npos) throwBadNpyHeader();
    const std::string_view content = text_.substr(0, end);
    text_.remove_prefix(end + 1);
    return content;
  }

  bool boolean() {
    if (accept("True")) return true;
    require("False");
    return false;
  }

  NpyShape tuple() {
    NpyShape shape;
    require("(");
    while (!accept(")")) {
      const auto [end, error] =
          std::from_chars(text_.data(), text_.data() + text_.size(), shape.emplace_back());
      if (error != std::errc() || shape.size() > kMaxNpyAxes) throwBadNpyHeader();
      text_.remove_prefix(end - text_.data());
      accept("L");  // Python 2's long integers.
      accept(",");
    }
    return shape;
  }

 private:
  std::string_view text_;
};

/// Such as "<f4".
void parseNpyType(std::string_view description, NpyHeader& header) {
  std::string_view rest = description;
  header.order = rest.starts_with('>') ? ByteOrder::Big : ByteOrder::Little;
  if (rest.find_first_of("<>|=") == 0) rest.remove_prefix(1);
  uint16_t size = 0;
  const char* end = rest.data() + rest.size();
  if (rest.size() >= 2 && std::from_chars(rest.data() + 1, end, size).ptr == end && size != 0) {
    const auto kind = NumberType::Kind(rest[0]);
    header.type = {kind, kind == NumberType::Kind::Unicode ? 4 * size : size};
    if (header.type.isNumber() || header.type.isText()) return;
  }
  throw Error("the NPY type '{}' is not supported; save integers or real numbers", description.substr(0, 20));
}

NpyHeader parseNpyDictionary(std::string_view text) {
  NpyHeader header;
  unsigned seen = 0;
  PythonLiteral literal(text);
  literal.require("{");
  while (!literal.accept("}")) {
    const std::string_view key = literal.string();
    literal.require(":");
    if (key == "descr") {
      if (literal.accept("[")) throw Error("the NPY array is structured; save a plain array of numbers");
      parseNpyType(literal.string(), header);
      seen |= 1;
    } else if (key == "fortran_order") {
      header.fortranOrder = literal.boolean();
      seen |= 2;
    } else if (key == "shape") {
      header.shape = literal.tuple();
      seen |= 4;
    } else {
      throwBadNpyHeader();
    }
    literal.accept(",");
  }
  if (seen != 7) throwBadNpyHeader();
  return header;
}

Bytes inCOrder(const Bytes& fortran, const NpyHeader& header) {
  const size_t axes = header.shape.size();
  const size_t size = header.type.bytes;
  std::vector<uint64_t> strides(axes, size);
  for (size_t axis = 1; axis < axes; ++axis) strides[axis] = strides[axis - 1] * header.shape[axis - 1];
  Bytes result(fortran.size());
  std::vector<uint64_t> index(axes);
  for (size_t from = 0, to = 0; to < result.size(); to += size) {
    std::memcpy(&result[to], &fortran[from], size);
    for (size_t axis = axes; axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < header.shape[axis]) break;
      from -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
  return result;
}

}  // namespace

std::string formatNpyShape(const NpyShape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

uint64_t NpyHeader::count() const {
  uint64_t product = 1;
  for (const uint64_t length : shape) product *= length;
  return product;
}

bool isNpy(ByteSpan firstBytes) { return asText(firstBytes).starts_with(kNpyMagic); }

NpyHeader readNpyHeader(ByteSource& source) {
  if (!isNpy(source.peek(kNpyMagicBytes))) throw Error("not an NPY file");
  uint8_t start[12];
  source.read(start, 8);
  const int version = start[6];
  if (version < 1 || version > 3) throw Error("NPY version {} is not supported", version);
  const int lengthBytes = version == 1 ? 2 : 4;
  source.read(start + 8, lengthBytes);
  const size_t length = loadInteger(start, 8, lengthBytes, ByteOrder::Little);
  if (length > kMaxNpyHeaderBytes) throwBadNpyHeader();
  std::string text(length, ' ');
  source.read(text.data(), length);
  NpyHeader header = parseNpyDictionary(text);
  double bytes = header.type.bytes;
  for (const uint64_t axis : header.shape) bytes *= double(std::max<uint64_t>(axis, 1));
  if (bytes > kMaxNpyDataBytes) throw Error("the NPY shape {} is impossible", formatNpyShape(header.shape));
  return header;
}

std::string formatNpyHeader(NumberType type, const NpyShape& shape) {
  constexpr size_t kAlignment = 64;
  const int size = type.kind == NumberType::Kind::Unicode ? type.bytes / 4 : type.bytes;
  const char order = type.bytes == 1 || type.kind == NumberType::Kind::Text ? '|' : '<';
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}", order,
                                 char(type.kind), size, formatNpyShape(shape));
  const size_t before = kNpyMagicBytes + 4;
  text.append(kAlignment - 1 - (before + text.size()) % kAlignment, ' ').push_back('\n');
  return std::string(kNpyMagic) + '\1' + '\0' + char(text.size() & 255) + char(text.size() >> 8) + text;
}

std::string NpyArray::text() const {
  if (!type.isText() || count() != 1) throw Error("the array is not one string");
  const int size = type.kind == NumberType::Kind::Unicode ? 4 : 1;
  std::string result;
  for (size_t offset = 0; offset < data.size(); offset += size) {
    const uint64_t code = loadInteger(data, offset, size, ByteOrder::Little);
    if (code > 127) throw Error("the array's string is not ASCII");
    if (code != 0) result += char(code);
  }
  return result;
}

NpyArray readNpyData(ByteSource& source, const NpyHeader& header) {
  NpyArray array{header.type, header.shape, source.record([&] { source.skip(header.dataBytes()); })};
  if (header.order == ByteOrder::Big && header.type.kind != NumberType::Kind::Text) {
    const int size = header.type.isText() ? 4 : header.type.bytes;
    swapBytes(array.data.data(), array.data.size() / size, size);
  }
  if (header.fortranOrder) array.data = inCOrder(array.data, header);
  return array;
}

void writeNpyText(ByteSink& sink, std::string_view text) {
  Bytes codes;
  for (const char letter : text) appendInteger(codes, uint8_t(letter), 4, ByteOrder::Little);
  if (text.empty()) codes.resize(4);
  sink.write(formatNpyHeader({NumberType::Kind::Unicode, int(codes.size())}, {}));
  sink.write(codes);
}

}  // namespace warpix
