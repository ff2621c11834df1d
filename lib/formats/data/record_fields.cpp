#include "formats/data/record_fields.hpp"

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>

#include "core/error.hpp"

namespace warpix {
namespace {

/// Lets a stream read text in place.
struct TextBuffer : std::streambuf {
  explicit TextBuffer(std::string_view text) {
    char* begin = const_cast<char*>(text.data());
    setg(begin, begin, begin + text.size());
  }
  const char* position() const { return gptr(); }
};

/// Gets the events of one JSON value: a record, or an array of records.
class FieldCollector final : public nlohmann::json::json_sax_t {
 public:
  FieldCollector(std::span<const std::string_view> wanted, std::function<void(RecordFields&)> take)
      : wanted_(wanted), take_(std::move(take)) {}

  bool null() override {
    if (depth_ != 1) return value(Kind::Other);
    if (field_ != nullptr) fields_.erase(key_);
    field_ = nullptr;
    return true;
  }
  bool boolean(bool /*value*/) override { return value(Kind::Other); }
  bool binary(binary_t& /*value*/) override { return value(Kind::Other); }
  bool number_integer(number_integer_t value) override { return number(double(value)); }
  bool number_unsigned(number_unsigned_t value) override { return number(double(value)); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return number(value); }
  bool string(string_t& text) override {
    if (field_ != nullptr && depth_ == 1) field_->text = text;
    return value(Kind::Text);
  }

  bool key(string_t& name) override {
    if (depth_ != 1) return true;
    field_ = nullptr;
    if (std::ranges::count(wanted_, name) != 0) field_ = &(fields_[key_ = name] = {});
    return true;
  }

  bool start_object(size_t /*size*/) override { return (depth_ == 0 || value(Kind::Other)) && descend(); }
  bool end_object() override {
    if (--depth_ != 0) return true;
    take_(fields_);
    fields_.clear();
    field_ = nullptr;
    return true;
  }

  bool start_array(size_t /*size*/) override {
    if (depth_ == 0 && !inArray_) return inArray_ = true;
    return value(Kind::List) && descend();
  }
  bool end_array() override {
    if (depth_ == 0 || --depth_ != 2 || field_ == nullptr) return true;
    const size_t length = field_->numbers.size() - rowStart_;
    const bool regular = field_->rowLength ? field_->rowLength == length : rowStart_ == 0;
    field_->rowLength = regular ? length : SIZE_MAX;
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    throw Error("the record is cut short or is not valid JSON");
  }

 private:
  using Kind = RecordField::Kind;

  bool descend() {
    if (++depth_ > kMaxRecordNesting)
      throw Error("the record nests deeper than {} levels", kMaxRecordNesting);
    return true;
  }

  bool value(Kind kind) {
    if (depth_ == 0) throw Error("a record is a JSON object");
    if (field_ == nullptr) return true;
    if (depth_ == 1) {
      field_->kind = kind;
    } else if (depth_ == 2 && kind == Kind::List) {
      rowStart_ = field_->numbers.size();
    } else if (kind != Kind::Number) {
      field_->onlyNumbers = false;
    } else if (depth_ == 2 && field_->rowLength) {
      field_->rowLength = SIZE_MAX;
    }
    return true;
  }

  bool number(double number) {
    if (field_ != nullptr) {
      if (field_->numbers.size() == kMaxRecordNumbers)
        throw Error("\"{}\" has more than {} numbers", key_, kMaxRecordNumbers);
      field_->numbers.push_back(number);
    }
    return value(Kind::Number);
  }

  std::span<const std::string_view> wanted_;
  std::function<void(RecordFields&)> take_;
  RecordFields fields_;
  bool inArray_ = false;
  /// 0 between records, and 1 among a record's fields.
  size_t depth_ = 0;
  /// The field that is being read, if it is wanted.
  std::string key_;
  RecordField* field_ = nullptr;
  size_t rowStart_ = 0;
};

void checkLineLengths(std::string_view text) {
  for (size_t start = 0; text.size() - start > kMaxRecordLineBytes;) {
    const std::string_view part = text.substr(start, kMaxRecordLineBytes + 1);
    size_t end = part.rfind('\n');
    if (end == std::string_view::npos) end = part.rfind('\r');
    if (end == std::string_view::npos) {
      throw Error("line {} is longer than {} MiB, the most that is read of a line of records",
                  1 + std::ranges::count(text.substr(0, start), '\n'), kMaxRecordLineBytes >> 20);
    }
    start += end + 1;
  }
}

}  // namespace

void forEachRecord(std::string_view text, std::span<const std::string_view> wanted,
                   const std::function<void(RecordFields&, size_t line)>& take) {
  checkLineLengths(text);
  TextBuffer buffer(text);
  std::istream stream(&buffer);
  size_t line = 1;
  for (const char* seen = text.data(); !(stream >> std::ws).eof();) {
    line += std::count(seen, buffer.position(), '\n');
    seen = buffer.position();
    FieldCollector collector(wanted, [&](RecordFields& fields) { take(fields, line); });
    try {
      nlohmann::json::sax_parse(stream, &collector, nlohmann::json::input_format_t::json, false);
    } catch (const Error& error) {
      throw Error("line {}: {}", line, error.what());
    }
  }
}

}  // namespace warpix
