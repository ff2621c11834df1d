#include "formats/data/record.hpp"

#include <algorithm>
#include <array>

namespace warpix {
namespace {

std::string jsonHex(std::string_view bytes) {
  std::string json = "\"";
  for (const char byte : bytes) json += fmt::format("{:02x}", uint8_t(byte));
  return json + '"';
}

}  // namespace

const char* statusName(Status status) {
  constexpr std::array kNames = {"ok", "skipped", "differs", "no-model", "error"};
  return kNames.at(size_t(status));
}

void Record::setStatus(Status status, std::string message) {
  status_ = status;
  message_ = std::move(message);
}

void Record::warn(const Warning& warning) {
  if (std::ranges::find(warnings_, warning.kind, &Warning::kind) == warnings_.end())
    warnings_.push_back(warning);
}

void Record::setJson(std::string_view key, std::string json) {
  for (auto& [existing, value] : fields_) {
    if (existing != key) continue;
    value = std::move(json);
    return;
  }
  fields_.emplace_back(key, std::move(json));
}

void Record::appendTo(std::string_view key, const std::string& json) {
  const auto field = std::ranges::find_if(fields_, [&](const auto& own) { return own.first == key; });
  if (field == fields_.end() || field->second == "[]") return setJson(key, '[' + json + ']');
  field->second.insert(field->second.size() - 1, ',' + json);
}

void Record::setText(std::string_view key, std::string_view text) {
  setJson(key, jsonString(text));
  if (validUtf8(text) != text) setJson(std::string(key) + "_hex", jsonHex(text));
}

size_t Record::fieldBytes() const {
  size_t bytes = 0;
  for (const auto& [key, value] : fields_) bytes += key.size() + value.size() + std::size(R"(,"":)");
  return bytes;
}

std::string Record::line() const {
  std::string json = fmt::format(R"({{"file":{},"status":"{}")", jsonString(file_), statusName(status_));
  if (validUtf8(file_) != file_) json += R"(,"file_hex":)" + jsonHex(file_);
  if (!message_.empty()) json += R"(,"message":)" + jsonString(message_);
  std::string warned;
  for (const Warning& warning : warnings_) warned += (warned.empty() ? "" : "; ") + warning.text;
  if (!warned.empty()) json += R"(,"warning":)" + jsonString(warned);
  json.reserve(json.size() + fieldBytes() + 2);
  for (const auto& [key, value] : fields_) json.append(",\"").append(key).append("\":").append(value);
  json += "}\n";
  return json;
}

}  // namespace warpix
