// The three ways to find that two images overlap. Each measures its links on the pixels.
#pragma once

#include <set>

#include "vision/stitching/adjustment.hpp"
#include "vision/stitching/candidates.hpp"

namespace warpix::stitching {

/// The lower index comes first.
using PairList = std::vector<std::pair<int, int>>;

/// Adds to a list of links. It searches no pair twice in one way, so only poses bring back a link that is
/// taken out.
class LinkSearch {
 public:
  LinkSearch(Workers& workers, Views views, MotionModel model, std::vector<Link>& links)
      : workers_(workers),
        views_(views),
        model_(model),
        links_(links),
        candidates_(rankPairs(workers, views)) {}

  /// Matches the likeliest pairs, until that joins no more groups.
  void byFeatures();

  /// Joins further groups by the correlation of images of one size, as tiles are. It finds only shifts.
  /// Neighbours in the list are tried first.
  void byCorrelation();

  /// Links the images that overlap under their poses. Gives the pairs that show different things there.
  PairList byPoses(const Poses& poses);

 private:
  template <class Find>
  bool addLinks(const PairList& pairs, const Find& find);
  bool addMatches(PairList pairs);
  PairList unlinkedOverlaps(const Poses& poses) const;

  Workers& workers_;
  Views views_;
  MotionModel model_;
  std::vector<Link>& links_;
  std::vector<Candidate> candidates_;
  std::set<std::pair<int, int>> matched_, correlated_;
};

}  // namespace warpix::stitching
