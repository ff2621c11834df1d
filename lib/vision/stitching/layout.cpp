#include "vision/stitching/layout.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "vision/stitching/areas.hpp"
#include "vision/stitching/linking.hpp"

namespace warpix::stitching {
namespace {

// The limits in this file are chosen values.
/// A link is wrong if the others put it further off than this share of its image's width plus height.
constexpr double kLargestMisfit = 0.005;
/// A corner this much nearer to the horizon than its image's centre is about 80 degrees off the anchor's axis.
constexpr double kLeastCornerDepth = 0.25;
constexpr double kLargestMagnification = 2000;
/// A shift this near to whole pixels becomes whole, so that tiles that were cut from one picture are copied.
constexpr double kSnappedShift = 0.02;

/// Of the largest group, the image with the fewest links to go to all others.
int centralImage(size_t images, std::span<const Link> links) {
  const LinkGraph graph(images, links);
  std::tuple<size_t, int64_t, double> best = {};
  int chosen = 0;
  for (int image = 0; image < int(images); ++image) {
    const std::vector<LinkGraph::Visit> visits = graph.walkFrom(image);
    std::tuple<size_t, int64_t, double> merit = {visits.size(), 0, 0};
    for (const LinkGraph::Visit& visit : visits) std::get<1>(merit) -= int64_t(visit.hops) * visit.hops;
    for (const Link* link : graph.linksAt(image)) std::get<2>(merit) += link->weight();
    if (merit > best) std::tie(best, chosen) = std::pair(merit, image);
  }
  return chosen;
}

/// Adjusts the poses, and again without the links that fit worst, for as long as some are wrong.
void adjustRobustly(Views views, MotionModel richest, std::optional<int> anchor, Layout& layout) {
  for (;;) {
    layout.anchor = anchor ? *anchor : centralImage(views.size(), layout.links);
    Adjustment adjustment = adjustPoses(views, layout.links, layout.anchor, richest);
    layout.poses = std::move(adjustment.poses);
    layout.model = adjustment.model;
    const auto wrongness = [&](const Link& link) {
      const Size size = views[link.second]->size();
      return misfitOf(link, layout.poses) / (kLargestMisfit * (size.width + size.height) + 2);
    };
    double worst = 0;
    for (const Link& link : layout.links) worst = std::max(worst, wrongness(link));
    if (worst <= 1) return;
    const auto wrong =
        std::ranges::stable_partition(layout.links, [&](const Link& link) { return wrongness(link) < 0.8 * worst; });
    std::ranges::move(wrong, std::back_inserter(layout.rejected));
    layout.links.erase(wrong.begin(), wrong.end());
  }
}

/// The corners of all images on the anchor's plane.
Polygon checkedCorners(Views views, const Poses& poses) {
  Polygon corners;
  for (size_t image = 0; image < views.size(); ++image) {
    if (!poses[image]) continue;
    const Matrix3& pose = poses[image].value();
    const double depth = pose.depthAt(views[image]->size().centre());
    for (const Point corner : outlineOf(views[image]->size())) {
      if (!(depth > 0 && pose.depthAt(corner) > kLeastCornerDepth * depth &&
            magnificationAt(pose, corner) < kLargestMagnification))
        throw Error("the view is too wide for a plane: an image reaches its horizon, or nearly; stitch fewer "
                    "images, or give -r one in the middle");
      corners.push_back(pose.apply(corner));
    }
  }
  return corners;
}

}  // namespace

Layout layOut(Workers& workers, Views views, MotionModel model, std::optional<int> anchor, uint64_t maxPixels) {
  Layout layout;
  linkByFeatures(workers, views, model, layout.links);
  linkByCorrelation(workers, views, model, layout.links);
  adjustRobustly(views, model, anchor, layout);
  checkedCorners(views, layout.poses);
  const size_t found = layout.links.size();
  linkByPoses(workers, views, layout.poses, model, layout.links);
  if (layout.links.size() > found) adjustRobustly(views, model, anchor, layout);

  for (std::optional<Matrix3>& pose : layout.poses) {
    if (!pose || layout.model != MotionModel::Shift) continue;
    const Matrix3 whole = Matrix3::shift(std::round((*pose)[2]), std::round((*pose)[5]));
    if (std::max(std::fabs(whole[2] - (*pose)[2]), std::fabs(whole[5] - (*pose)[5])) < kSnappedShift) pose = whole;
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
