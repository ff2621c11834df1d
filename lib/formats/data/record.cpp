#include "formats/data/record.hpp"

#include <algorithm>
#include <array>

namespace warpix {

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

std::string Record::line() const {
  std::string json = fmt::format(R"({{"file":{},"status":"{}")", jsonString(file_), statusName(status_));
  if (validUtf8(file_) != file_) {
    json += R"(,"file_hex":")";
    for (const char byte : file_) json += fmt::format("{:02x}", uint8_t(byte));
    json += '"';
  }
  if (!message_.empty()) json += R"(,"message":)" + jsonString(message_);
  std::string warned;
  for (const Warning& warning : warnings_) warned += (warned.empty() ? "" : "; ") + warning.text;
  if (!warned.empty()) json += R"(,"warning":)" + jsonString(warned);
  for (const auto& [key, value] : fields_) json += fmt::format(R"(,"{}":{})", key, value);
  return json + "}\n";
}

}  // namespace warpix
