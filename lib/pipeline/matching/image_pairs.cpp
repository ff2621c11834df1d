#include "pipeline/matching/image_pairs.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <unordered_set>

#include "core/error.hpp"
#include "formats/data/table.hpp"
#include "formats/image/image_format.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

/// Finds the input that a list means by a name.
class InputsByName {
 public:
  explicit InputsByName(const std::vector<Input>& inputs) {
    for (size_t place = 0; place < inputs.size(); ++place) {
      const Input& input = inputs[place];
      add(paths_, input.path, place);
      add(names_, input.name, place);
      const std::string_view stem = withoutExtension(input.name);
      add(stems_, stem, place);
      if (findImageFormat(extensionOf(stem)) != nullptr) add(stems_, withoutExtension(stem), place);
      if (findImageFormat(extensionOf(input.name)) == nullptr) add(stemsOfFeatures_, stem, place);
    }
  }

  /// So a.jpg also means a.jpg.txt and a.npz, but never a.png.
  size_t find(std::string_view name) const {
    for (const auto& [places, key] : {std::pair(&paths_, name),
                                      {&names_, name},
                                      {&stems_, name},
                                      {&stemsOfFeatures_, withoutExtension(name)}}) {
      const auto found = places->find(plain(key));
      if (found == places->end()) continue;
      if (found->second == kSeveral) throw Error("{} may mean several inputs", excerpt(name));
      return found->second;
    }
    throw Error("no input is named {}", excerpt(name));
  }

 private:
  using Places = std::map<std::string_view, size_t>;
  static constexpr size_t kSeveral = SIZE_MAX;

  static std::string_view plain(std::string_view name) { return name.substr(name.starts_with("./") ? 2 : 0); }
  static void add(Places& places, std::string_view name, size_t place) {
    const auto [entry, isNew] = places.try_emplace(plain(name), place);
    if (!isNew) entry->second = kSeveral;
  }

  Places paths_;
  Places names_;
  Places stems_;
  Places stemsOfFeatures_;
};

/// The headers that a list may have.
constexpr std::array<std::string_view, 8> kPairColumns = {"file",  "reference", "image1", "image2",
                                                          "file1", "file2",     "name1",  "name2"};

std::array<size_t, 2> columnsOfNames(const Table& table) {
  if (!table.hasHeader() && table.columns() >= 2) return {0, 1};
  for (size_t i = 0; i < kPairColumns.size(); i += 2) {
    const auto first = table.findColumn(kPairColumns[i]), second = table.findColumn(kPairColumns[i + 1]);
    if (first && second) return {*first, *second};
  }
  throw Error("expected two names in each line, under the header file,reference or under none");
}

std::vector<std::vector<size_t>> listedPartners(std::string_view text, const std::vector<Input>& inputs) {
  const Table table(text, {}, {kPairColumns.begin(), kPairColumns.end()}, Table::Cells::Names);
  const std::array<size_t, 2> columns = columnsOfNames(table);
  const InputsByName byName(inputs);
  std::vector<std::vector<size_t>> partners(inputs.size());
  std::unordered_set<uint64_t> seen;
  for (size_t row = 0; row < table.rows(); ++row) {
    try {
      const size_t first = byName.find(table.text(row, columns[0]));
      const size_t second = byName.find(table.text(row, columns[1]));
      if (first != second &&
          seen.insert(std::min(first, second) * inputs.size() + std::max(first, second)).second)
        partners[first].push_back(second);
    } catch (const Error& error) {
      throw Error("line {}: {}{}", table.line(row), error.what(),
                  row == 0 && !table.hasHeader() ? "; if the line is a header, write file,reference" : "");
    }
  }
  if (seen.empty()) throw Error("it lists no pair of two inputs");
  return partners;
}

}  // namespace

ImagePairs::ImagePairs(const ImagePairing& pairing, const std::vector<Input>& inputs)
    : count_(inputs.size()), next_(pairing.next) {
  if (!pairing.list) return;
  const std::string& path = *pairing.list;
  listed_ = withErrorPrefix<UsageError>("--pairs " + path + ": ", [&] {
    ByteSource source = openFileOrStdin(path);
    std::string converted;
    return listedPartners(decodeText(readAtMost(source), converted), inputs);
  });
}

std::vector<size_t> ImagePairs::partnersOf(size_t first) const {
  if (!listed_.empty()) return listed_[first];
  std::vector<size_t> partners(std::min(next_, count_ - first - 1));
  std::iota(partners.begin(), partners.end(), first + 1);
  return partners;
}

}  // namespace warpix
