#include "commands/suggestion.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warpix {
namespace {

/// The fewest insertions, deletions, substitutions and swaps of neighbours that turn one into the other.
size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> slips(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& best = slips[i][j] = std::max(i, j);
      if (i == 0 || j == 0) continue;
      best =
          std::min({slips[i - 1][j] + 1, slips[i][j - 1] + 1, slips[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = std::min(best, slips[i - 2][j - 2] + 1);
    }
  }
  return slips.back().back();
}

std::string_view withoutDashes(std::string_view word) {
  return word.substr(std::min(word.find_first_not_of('-'), word.size()));
}

constexpr size_t kUnrelated = SIZE_MAX;

size_t remoteness(std::string_view word, std::string_view candidate) {
  constexpr size_t kMaxEditDistance = 2;
  const size_t slips = editDistance(word, candidate);
  if (slips <= std::min(kMaxEditDistance, std::max(word.size(), candidate.size()) / 3)) return slips;
  const bool abbreviates = word.size() >= 2 && candidate.starts_with(word);
  const bool overlaps = std::min(word.size(), candidate.size()) >= 4 &&
                        (word.find(candidate) != word.npos || candidate.find(word) != word.npos);
  return abbreviates || overlaps ? kMaxEditDistance : kUnrelated;
}

}  // namespace

std::string didYouMean(std::string_view word, const std::vector<std::string_view>& candidates) {
  const std::string typed = lowerCase(withoutDashes(word));
  size_t least = kUnrelated;
  std::string nearest;
  for (const std::string_view candidate : candidates) {
    const size_t distance = remoteness(typed, withoutDashes(candidate));
    if (distance == kUnrelated || distance > least) continue;
    if (distance < least) nearest.clear();
    nearest.append(nearest.empty() ? "'" : " or '").append(candidate).append("'");
    least = distance;
  }
  return nearest.empty() ? "" : "; did you mean " + nearest + "?";
}

}  // namespace warpix
