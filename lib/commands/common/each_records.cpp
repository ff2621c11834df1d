#include "commands/common/each_records.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"
#include "pipeline/inputs.hpp"

namespace warpix {

Option eachOption() {
  return {.name = "--each",
          .value = "FILE|-",
          .help = "Records that give each input its matrix and the size of its result",
          .readsFile = true};
}

EachRecords::EachRecords(const Arguments& arguments) {
  const std::string path = arguments.text("--each");
  try {
    Source source = path == "-" ? Source::standardInput() : Source::open(path);
    const std::string text = decodeText(readAtMost(source));
    if (!looksLikeRecords(text))
      throw Error("it holds no records, the lines of JSON that homography and --json print");
    for (SavedRecord& record : parseRecords(text)) {
      if (!record.file) throw Error("line {}: the record has no \"file\"", record.line);
      std::string stem = withExtension(*record.file, "");
      records_.emplace(std::move(stem), std::move(record));
    }
  } catch (const Error& error) {
    throw UsageError("--each {}: {}", path, error.what());
  }
}

const SavedRecord& EachRecords::recordFor(const std::string& name) const {
  std::vector<const SavedRecord*> exact, alike;
  for (auto [entry, end] = records_.equal_range(withExtension(name, "")); entry != end; ++entry)
    (entry->second.file == name ? exact : alike).push_back(&entry->second);
  const std::vector<const SavedRecord*>& found = exact.empty() ? alike : exact;
  if (found.empty()) throw Error("--each has no record for {}", name);
  if (found.size() > 1)
    throw Error("--each has records for it on both line {} and line {}", found[0]->line, found[1]->line);
  return *found[0];
}

Canvas EachRecords::canvasFor(const std::string& name, const PagePlace& place, bool invert) const {
  const Size page = place.size;
  const SavedRecord& record = recordFor(name);
  const auto unusable = [&](const std::string& cause) {
    return Error("its record on line {} of --each {}", record.line, cause);
  };
  if (record.failed() || !record.matrix)
    throw unusable("has no matrix" + (record.message.empty() ? "" : " (" + record.message + ")"));
  const std::vector<Matrix3>& own = record.pageMatrices;
  if (!own.empty() && own.size() != size_t(place.count))
    throw unusable(fmt::format("is for {}, and this file has {}", counted(own.size(), "page"), place.count));
  const Matrix3& matrix = own.empty() ? *record.matrix : own[place.index];
  const std::optional<Matrix3> inverse = matrix.inverse();
  if (!inverse) throw unusable("has a singular matrix");
  const Size expected = (invert ? record.outputSize : record.size).value_or(page);
  if (expected != page) {
    throw unusable(fmt::format("is for an image of {}x{}, and this one is {}x{}", expected.width,
                               expected.height, page.width, page.height));
  }
  return {(invert ? record.size : record.outputSize).value_or(page),
          (invert ? *inverse : matrix).normalized()};
}

}  // namespace warpix
