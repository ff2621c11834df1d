#include "vision/features/matching.hpp"
#include "apps/bench/bench.hpp"
#include "apps/bench/python_peer.hpp"
#include "core/error.hpp"
#include "kernels/common/hash.hpp"

namespace warpix::bench {
namespace {

/// Random descriptors, as warpix takes them and as an image with one in each row for the peers.
struct RandomDescriptors {
  Descriptors descriptors;
  Image image;

  RandomDescriptors(int count, int length, uint64_t seed)
      : descriptors(SampleType::U8, count, length), image({length, count}) {
    for (size_t i = 0; i < descriptors.bytes.size(); ++i) {
      image.row(int(i / length))[i % length] = descriptors.bytes[i] = uint8_t(hashOf(seed, i));
    }
  }
};

struct MatchingCase {
  const char* name;
  Metric metric;
  MatchCost cost;
  int length;
};

/// The peer's rows hold each query's distances to its two nearest.
void checkSameDistances(const std::vector<Match>& ours, const Image& theirs) {
  if (ours.size() != theirs.shape().pixels()) throw Error("the peer gave another number of neighbours");
  for (size_t i = 0; i < ours.size(); ++i) {
    const float distance = theirs.row<float>(int(i / 2))[i % 2];
    if (!(std::abs(distance - ours[i].distance) <= 1e-3 * distance))
      throw Error("the peer gave a distance of {} for {}", distance, ours[i].distance);
  }
}

/// Both sides leave their result on the GPU.
void matchingOnGpu(Bench& bench, const MatchingCase& kind) {
  constexpr int kCount = 32768;
  const std::string name = fmt::format("gpu match {0}x{0} {1}", kCount, kind.name);
  bench.attempt(name, [&] {
    Stream& stream = *bench.gpu();
    const RandomDescriptors queries(kCount, kind.length, 1);
    const RandomDescriptors references(kCount, kind.length, 2);
    const PeerRun peer =
        timeInPython(fmt::format("torch_nearest {}", kind.name), {&queries.image, &references.image});
    const DeviceDescriptors input(stream, queries.descriptors);
    const DeviceDescriptors reference(stream, references.descriptors);
    const NearestKernel search = {
        .queries = input.view(), .references = reference.view(), .cost = kind.cost, .k = 2};
    const double seconds = Bench::time(stream, [&](int) { queueSearch(stream, search); });
    bench.report({name, seconds, peer.name, peer.seconds});
    checkSameDistances(nearestNeighbours(stream, input, reference, kind.metric, 2), peer.result);
  });
}

void matchingOnCpu(Bench& bench, const MatchingCase& kind) {
  constexpr int kCount = 4096;
  const std::string name = fmt::format("cpu match {0}x{0} {1}", kCount, kind.name);
  bench.attempt(name, [&] {
    Stream& stream = bench.cpu();
    const RandomDescriptors queries(kCount, kind.length, 1);
    const RandomDescriptors references(kCount, kind.length, 2);
    std::vector<Match> nearest;
    const auto search = [&](int) {
      nearest = nearestNeighbours(stream, {stream, queries.descriptors}, {stream, references.descriptors},
                                  kind.metric, 2);
    };
    const double seconds = Bench::time(stream, search, 1);
    const PeerRun peer = timeInPython(fmt::format("opencv_nearest {} {}", kind.name, stream.threads().size()),
                                      {&queries.image, &references.image});
    checkSameDistances(nearest, peer.result);
    bench.report({name, seconds, peer.name, peer.seconds});
  });
}

const Suite kMatchingSuite("matching", [](Bench& bench) {
  for (const MatchingCase& kind : {MatchingCase{"l2", Metric::L2, MatchCost::SquaredDifferences, 128},
                                   {"hamming", Metric::Hamming, MatchCost::DifferingBits, 32}}) {
    matchingOnGpu(bench, kind);
    matchingOnCpu(bench, kind);
  }
});

}  // namespace
}  // namespace warpix::bench
