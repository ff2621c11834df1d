#include "vision/stitching/sparse_system.hpp"

#include <algorithm>

namespace warpix::stitching {

SparseSystem::SparseSystem(size_t images, std::span<const Link> links, int own, int shared)
    : starts_(images, -1) {
  const LinkGraph graph(images, links);
  for (int seed = 0; seed < int(images); ++seed) {
    if (starts_[seed] >= 0) continue;
    for (const LinkGraph::Visit& visit : graph.walkFrom(graph.walkFrom(seed).back().image)) {
      const int image = visit.image;
      int first = starts_[image] = int(firstColumns_.size());
      for (const Link* link : graph.linksAt(image)) {
        if (starts_[link->other(image)] >= 0) first = std::min(first, starts_[link->other(image)]);
      }
      firstColumns_.insert(firstColumns_.end(), own, first);
    }
  }
  sharedStart_ = int(firstColumns_.size());
  firstColumns_.insert(firstColumns_.end(), shared, 0);
  size_t count = 0;
  for (size_t row = 0; row < firstColumns_.size(); ++row) {
    offsets_.push_back(count - firstColumns_[row]);
    count += row + 1 - firstColumns_[row];
  }
  values_.resize(count);
  right_.resize(firstColumns_.size());
}

void SparseSystem::add(std::span<const int> unknowns, std::span<const double> factors, double value,
                       double weight) {
  for (size_t i = 0; i < unknowns.size(); ++i) {
    const double weighted = weight * factors[i];
    right_[unknowns[i]] += weighted * value;
    double* row = values_.data() + offsets_[unknowns[i]];
    for (size_t j = 0; j < unknowns.size(); ++j) {
      if (unknowns[j] <= unknowns[i]) row[unknowns[j]] += weighted * factors[j];
    }
  }
}

std::vector<double> SparseSystem::solve(double damping) const {
  std::vector<double> factor = values_, x = right_;
  const int size = int(x.size());
  for (int i = 0; i < size; ++i) {
    double* row = factor.data() + offsets_[i];
    const int first = firstColumns_[i];
    for (int j = first; j < i; ++j) {
      const double* above = factor.data() + offsets_[j];
      const int start = std::max(first, firstColumns_[j]);
      row[j] = (row[j] - std::inner_product(row + start, row + j, above + start, 0.0)) / above[j];
    }
    const double pivot = row[i] * (1 + damping) - std::inner_product(row + first, row + i, row + first, 0.0);
    row[i] = pivot > 1e-14 * row[i] ? std::sqrt(pivot) : HUGE_VAL;
    x[i] = (x[i] - std::inner_product(row + first, row + i, x.data() + first, 0.0)) / row[i];
  }
  for (int i = size - 1; i >= 0; --i) {
    const double* row = factor.data() + offsets_[i];
    x[i] /= row[i];
    for (int j = firstColumns_[i]; j < i; ++j) x[j] -= row[j] * x[i];
  }
  return x;
}

}  // namespace warpix::stitching
