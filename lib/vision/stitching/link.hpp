// Two images that overlap, and the points that they share.
#pragma once

#include <numeric>

#include "vision/estimation/gauss_newton.hpp"
#include "vision/stitching/view.hpp"

namespace warpix::stitching {

/// A point in the first image, and where it lies in the second.
struct Tie {
  Point from;
  Point to;
  /// Of `to`.
  GaussNewtonStep::Information information;

  /// The inverse variance, as a mean over both axes.
  double weight() const { return (information.xx + information.yy) / 2; }
};

struct Link {
  int first = 0;
  int second = 0;
  /// From the first onto the second. It holds only within the overlap, where its depth is positive.
  Matrix3 matrix;
  std::vector<Tie> ties;
  /// Ranks the links by how likely they are to be wrong. It is 0 for one that many features vouch for.
  double doubt = 0;
  /// Features vouch for it, but most of the overlap shows other things in each image.
  bool contested = false;

  int other(int image) const { return image == first ? second : first; }
  double weight() const {
    return std::accumulate(ties.begin(), ties.end(), 0.0,
                           [](double sum, const Tie& tie) { return sum + tie.weight(); });
  }
};

/// The images as nodes, and the links as edges.
class LinkGraph {
 public:
  LinkGraph(size_t images, std::span<const Link> links) : linksAt_(images) {
    for (const Link& link : links) {
      for (const int image : {link.first, link.second}) linksAt_[image].push_back(&link);
    }
  }

  const std::vector<const Link*>& linksAt(int image) const { return linksAt_[image]; }

  struct Visit {
    int image;
    int hops;
    /// The link that led here, and where in the list that step began.
    const Link* link = nullptr;
    size_t previous = 0;
  };
  /// All images that links connect with `start`, breadth first.
  std::vector<Visit> walkFrom(int start) const {
    std::vector<bool> seen(linksAt_.size());
    std::vector<Visit> visits = {{start, 0}};
    seen[start] = true;
    for (size_t next = 0; next < visits.size(); ++next) {
      const int image = visits[next].image, hops = visits[next].hops;
      for (const Link* link : linksAt_[image]) {
        if (!seen[link->other(image)]) visits.push_back({link->other(image), hops + 1, link, next});
        seen[link->other(image)] = true;
      }
    }
    return visits;
  }

  /// For each image, the first that is connected with it.
  std::vector<int> groups() const {
    std::vector<int> groups(linksAt_.size(), -1);
    for (int image = 0; image < int(groups.size()); ++image) {
      if (groups[image] >= 0) continue;
      for (const Visit& visit : walkFrom(image)) groups[visit.image] = image;
    }
    return groups;
  }

 private:
  std::vector<std::vector<const Link*>> linksAt_;
};

}  // namespace warpix::stitching
