// Lowe's ratio test on the result of a search, so that only the matches which pass have to leave the device.
#pragma once

#include "kernels/matching/nearest.hpp"

namespace warpix {

struct PassedMatch {
  /// The kernel's own number.
  int32_t search;
  int32_t query;
  int32_t reference;
  double distance;
};

/// The kernels of a batch may share one list, which threads fill in any order.
struct RatioTestKernel {
  static constexpr const char* kName = "ratio test";

  /// `k` for each query, in any order. With 1 every query passes, and otherwise it is 2.
  const Neighbour* neighbours = nullptr;
  int k = 2;
  int queries = 0;
  /// Whether a distance is the root of the cost.
  bool takesRoots = false;
  int32_t search = 0;
  double ratio = 0;
  /// With room for all.
  PassedMatch* passed = nullptr;
  unsigned* count = nullptr;

  WARPIX_HD double distanceTo(const Neighbour& neighbour) const {
    return takesRoots ? std::sqrt(neighbour.cost) : neighbour.cost;
  }

  WARPIX_HD void test(int query) const {
    const Neighbour* own = neighbours + size_t(query) * k;
    const int nearest = k == 2 && isNearer(own[1], own[0]) ? 1 : 0;
    const double distance = distanceTo(own[nearest]);
    if (k == 2 && distance >= ratio * distanceTo(own[1 - nearest])) return;
#ifdef __CUDA_ARCH__
    const unsigned place = atomicAdd(count, 1U);
#else
    const unsigned place = (*count)++;
#endif
    passed[place] = {search, query, own[nearest].index, distance};
  }
};

/// It is too little work to share out.
inline void launch(const RatioTestKernel& kernel, ThreadPool& /*threads*/) {
  for (int query = 0; query < kernel.queries; ++query) kernel.test(query);
}
void launch(Batch<RatioTestKernel> batch, CudaStream stream);

}  // namespace warpix
