#include "vision/labels/tile_merge.hpp"

#include <tuple>

#include "vision/labels/box_index.hpp"

namespace warpix {
namespace {

/// In pixels: how far an object may reach past a tile that is taken to hold it.
constexpr double kTileSlack = 0.5;

struct SightingPair {
  double iou;
  size_t first;
  size_t second;
};

/// The best first.
std::vector<SightingPair> pairsInOverlaps(std::span<const Sighting> sightings,
                                          const std::vector<BoundingBox>& tiles) {
  std::vector<std::vector<size_t>> ofTile(tiles.size());
  for (size_t i = 0; i < sightings.size(); ++i) ofTile[sightings[i].tile].push_back(i);
  const BoxIndex neighbours(tiles);
  std::vector<SightingPair> pairs;
  for (size_t one = 0; one < tiles.size(); ++one) {
    for (const size_t other : neighbours.touching(tiles[one])) {
      if (other <= one) continue;
      const BoundingBox overlap = tiles[one].intersection(tiles[other]);
      std::vector<BoundingBox> parts;
      parts.reserve(ofTile[other].size());
      for (const size_t second : ofTile[other]) parts.push_back(sightings[second].box.intersection(overlap));
      const BoxIndex candidates(parts);
      for (const size_t first : ofTile[one]) {
        const BoundingBox part = sightings[first].box.intersection(overlap);
        if (part.empty()) continue;
        for (const size_t place : candidates.touching(part)) {
          const size_t second = ofTile[other][place];
          const double common = part.intersection(parts[place]).area();
          if (2 * common > std::min(part.area(), parts[place].area()) &&
              sightings[first].category == sightings[second].category)
            pairs.push_back({common / (part.area() + parts[place].area() - common), first, second});
        }
      }
    }
  }
  std::ranges::sort(pairs, {},
                    [](const SightingPair& pair) { return std::tuple(-pair.iou, pair.first, pair.second); });
  return pairs;
}

void keepOneObject(std::vector<Sighting*> group, const std::vector<BoundingBox>& tiles) {
  BoundingBox whole;
  for (const Sighting* sighting : group) whole.add(sighting->box);
  const auto sees = [&](const Sighting* sighting, const BoundingBox& box) {
    return tiles[sighting->tile].grown(kTileSlack).holds(box);
  };
  const bool plain = std::ranges::all_of(group, &Sighting::isPlainBox);
  std::ranges::sort(group, {}, [&](const Sighting* sighting) {
    const bool all = sees(sighting, whole);
    return std::tuple(!all, all || plain ? -sighting->score : 0, -sighting->box.area(), sighting->tile);
  });
  if (plain && !sees(group[0], whole)) group[0]->box = whole;
  for (auto next = group.begin() + 1; next != group.end(); ++next) {
    const auto covers = [&](const Sighting* better) { return better->kept && sees(better, (*next)->box); };
    (*next)->kept = !plain && std::none_of(group.begin(), next, covers);
  }
}

}  // namespace

void mergeSightings(std::span<Sighting> sightings, const std::vector<BoundingBox>& tiles) {
  std::vector<size_t> groupOf(sightings.size());
  std::vector<std::vector<Sighting*>> groups(sightings.size());
  for (size_t i = 0; i < sightings.size(); ++i) groups[groupOf[i] = i] = {&sightings[i]};
  for (const SightingPair& pair : pairsInOverlaps(sightings, tiles)) {
    const size_t into = groupOf[pair.first];
    std::vector<Sighting*>& from = groups[groupOf[pair.second]];
    if (std::ranges::find_first_of(groups[into], from, {}, &Sighting::tile, &Sighting::tile) !=
        groups[into].end())
      continue;
    for (Sighting* sighting : from) {
      groupOf[size_t(sighting - sightings.data())] = into;
      groups[into].push_back(sighting);
    }
    from.clear();
  }
  for (std::vector<Sighting*>& group : groups) {
    if (group.size() > 1) keepOneObject(std::move(group), tiles);
  }
}

}  // namespace warpix
