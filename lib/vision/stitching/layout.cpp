#include "vision/stitching/layout.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "vision/stitching/areas.hpp"

namespace warpix::stitching {
namespace {

// The limits in this file are chosen values.
/// A link is wrong if the others put it further off than this share of its image's width plus height.
constexpr double kLargestMisfit = 0.005;
/// In pixels.
constexpr double kOddBend = 3;
constexpr int kMostRevisions = 8;
/// A corner this much nearer to the horizon than its image's centre is about 80 degrees off the anchor's
/// axis.
constexpr double kLeastCornerDepth = 0.25;
constexpr double kLargestMagnification = 2000;
/// A shift this near to whole pixels becomes whole, so that tiles that were cut from one picture are copied.
constexpr double kSnappedShift = 0.02;

/// Of the largest group, the image with the fewest links to go to all others, and then the largest overlaps.
int centralImage(Views views, std::span<const Link> links) {
  const LinkGraph graph(views.size(), links);
  std::tuple<size_t, int64_t, double> best = {};
  int chosen = 0;
  for (int image = 0; image < int(views.size()); ++image) {
    const std::vector<LinkGraph::Visit> visits = graph.walkFrom(image);
    std::tuple<size_t, int64_t, double> merit = {visits.size(), 0, 0};
    for (const LinkGraph::Visit& visit : visits) std::get<1>(merit) -= int64_t(visit.hops) * visit.hops;
    for (const Link* link : graph.linksAt(image)) {
      const Matrix3 onto = image == link->second ? link->matrix : reversed(link->matrix);
      std::get<2>(merit) += areaOf(overlapOn(views[link->other(image)]->size(), onto, views[image]->size()));
    }
    if (merit > best) std::tie(best, chosen) = std::pair(merit, image);
  }
  return chosen;
}

/// The least depth of an image's corners over that of its centre: 1 without perspective, and 0 at the
/// horizon.
double cornerDepth(Size size, const Matrix3& pose) {
  const double centre = pose.depthAt(size.centre());
  double least = 1;
  for (const Point corner : outlineOf(size)) least = std::min(least, pose.depthAt(corner) / centre);
  return centre > 0 ? least : -HUGE_VAL;
}

/// Makes that image the anchor on whose plane all stay furthest from the horizon, if that gains much.
void moveToFlattestPlane(Views views, Layout& layout) {
  constexpr double kWorthwhileDepth = 0.1;
  const Poses poses = layout.poses;
  const int central = layout.anchor;
  double best = -HUGE_VAL;
  for (int anchor = 0; anchor < int(views.size()); ++anchor) {
    const std::optional<Matrix3> onto = poses[anchor] ? poses[anchor].value().inverse() : std::nullopt;
    if (!onto) continue;
    Poses moved(poses.size());
    const double bonus = anchor == central ? kWorthwhileDepth : 0;
    double least = HUGE_VAL;
    for (int i = 0; i < int(views.size()) && least > best; ++i) {
      if (!poses[i]) continue;
      moved[i] = i == anchor ? Matrix3() : *onto * poses[i].value();
      least = std::min(least, bonus + cornerDepth(views[i]->size(), moved[i].value()));
    }
    if (least <= best) continue;
    best = least;
    layout.anchor = anchor;
    layout.poses = std::move(moved);
  }
}

/// Adjusts the poses, and again without the links that fit worst, for as long as some are wrong.
void adjustRobustly(Views views, MotionModel richest, std::optional<int> anchor, Layout& layout) {
  for (;;) {
    layout.anchor = anchor ? *anchor : centralImage(views, layout.links);
    Adjustment adjustment = adjustPoses(views, layout.links, layout.anchor, richest);
    layout.poses = std::move(adjustment.poses);
    layout.model = adjustment.model;
    if (!anchor && layout.model == MotionModel::Homography) moveToFlattestPlane(views, layout);
    const auto wrongness = [&](const Link& link) {
      const Size size = views[link.second]->size();
      return misfitOf(link, layout.poses) / (kLargestMisfit * (size.width + size.height) + 2);
    };
    double worst = 0;
    for (const Link& link : layout.links) worst = std::max(worst, wrongness(link));
    if (worst <= 1) return;
    std::erase_if(layout.links, [&](const Link& link) { return wrongness(link) > 0.8 * worst; });
  }
}

/// Takes out the most doubtful link on the way between the images of each conflict, and says whether there
/// was one.
bool dropSuspects(size_t images, Layout& layout) {
  const LinkGraph graph(images, layout.links);
  std::set<std::pair<int, int>> suspects;
  for (const auto& [first, second] : layout.conflicts) {
    const std::vector<LinkGraph::Visit> visits = graph.walkFrom(first);
    const Link* suspect = nullptr;
    auto visit = std::ranges::find(visits, second, &LinkGraph::Visit::image);
    for (; visit != visits.end() && visit->link != nullptr;
         visit = visits.begin() + ptrdiff_t(visit->previous)) {
      if (visit->link->doubt > (suspect != nullptr ? suspect->doubt : 0)) suspect = visit->link;
    }
    if (suspect != nullptr) suspects.emplace(suspect->first, suspect->second);
  }
  return std::erase_if(layout.links, [&](const Link& link) {
           return suspects.contains({link.first, link.second});
         }) != 0;
}

/// Where nearly all links are shifts, takes out the doubtful ones that are not: they join look-alikes. Says
/// whether there were any.
bool dropOddLinks(std::vector<Link>& links) {
  const auto isOdd = [](const Link& link) {
    const Point start = link.ties[0].from, end = link.matrix.apply(start);
    return std::ranges::any_of(link.ties, [&](const Tie& tie) {
      const Point at = link.matrix.apply(tie.from);
      return std::fabs(at.x - end.x - tie.from.x + start.x) + std::fabs(at.y - end.y - tie.from.y + start.y) >
             kOddBend;
    });
  };
  return 10 * std::ranges::count_if(links, isOdd) < std::ssize(links) &&
         std::erase_if(links, [&](const Link& link) { return link.doubt > 0 && isOdd(link); }) != 0;
}

bool liesOnThePlane(Size size, const Matrix3& pose) {
  const auto isModest = [&](Point corner) { return magnificationAt(pose, corner) < kLargestMagnification; };
  return cornerDepth(size, pose) > kLeastCornerDepth && std::ranges::all_of(outlineOf(size), isModest);
}

/// The corners of all images on the anchor's plane.
Polygon checkedCorners(Views views, const Poses& poses) {
  Polygon corners;
  for (size_t i = 0; i < views.size(); ++i) {
    if (!poses[i]) continue;
    if (!liesOnThePlane(views[i]->size(), poses[i].value()))
      throw Error(
          "the view is too wide for a plane: an image reaches its horizon, or nearly; stitch fewer "
          "images, or give -r one in the middle");
    std::ranges::copy(mappedOutline(views[i]->size(), poses[i].value()), std::back_inserter(corners));
  }
  return corners;
}

}  // namespace

Layout layOut(Workers& workers, Views views, MotionModel model, std::optional<int> anchor,
              uint64_t maxPixels) {
  Layout layout;
  LinkSearch search(workers, views, model, layout.links);
  // Link by features, and what is still apart by correlation. Adjust all poses together, measure the overlaps
  // that they imply, and start again without any link that the rest contradict.
  for (int revision = 0;; ++revision) {
    do {
      search.byFeatures();
      search.byCorrelation();
    } while (dropOddLinks(layout.links));
    adjustRobustly(views, model, anchor, layout);
    checkedCorners(views, layout.poses);
    const size_t found = layout.links.size();
    layout.conflicts = search.byPoses(layout.poses);
    if (layout.links.size() > found) {
      adjustRobustly(views, model, anchor, layout);
      if (!layout.conflicts.empty()) layout.conflicts = search.byPoses(layout.poses);
    }
    if (revision == kMostRevisions || !dropSuspects(views.size(), layout)) break;
  }
  for (const Link& link : layout.links) {
    if (link.contested && layout.poses[link.first]) layout.conflicts.emplace_back(link.first, link.second);
  }

  for (std::optional<Matrix3>& pose : layout.poses) {
    if (!pose || layout.model != MotionModel::Shift) continue;
    const Matrix3 whole = Matrix3::shift(std::round((*pose)[2]), std::round((*pose)[5]));
    if (std::max(std::fabs(whole[2] - (*pose)[2]), std::fabs(whole[5] - (*pose)[5])) < kSnappedShift)
      pose = whole;
  }
  const Box box = Box::around(checkedCorners(views, layout.poses));
  checkPixelLimit("the mosaic", box.width, box.height, maxPixels);
  layout.size = box.size();
  for (std::optional<Matrix3>& pose : layout.poses) {
    if (pose) pose = (Matrix3::shift(-box.left, -box.top) * *pose).normalized();
  }
  return layout;
}

}  // namespace warpix::stitching
