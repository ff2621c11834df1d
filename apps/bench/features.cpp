// SIFT and ORB, from an image on the device to 4,000 keypoints and descriptors on the host.
#include "vision/features/features.hpp"

#include <fmt/core.h>

#include "apps/bench/bench.hpp"
#include "apps/bench/python_peer.hpp"
#include "tests/support/texture.hpp"

namespace warpix::bench {
namespace {

/// The detectors differ in detail, and so choose partly different keypoints as their strongest.
constexpr double kLeastSharedKeypoints = 0.4;

void featureRow(Bench& bench, const std::string& name, Stream* stream, FeatureMethod method) {
  bench.attempt(name, [&] {
    static const Image picture = test::texturedImage(1920, 1080, 1);
    const Image image = stream->copyToDevice(picture);
    const FeatureOptions options{method};
    Features found;
    const double seconds = Bench::time(
        *stream, [&](int) { found = findFeatures(*stream, image, options); },
        stream->onGpu() ? kRotation : 1);
    const int threads = stream->onGpu() ? 1 : stream->threads().size();
    const PeerRun peer = timeInPython(
        fmt::format("features {} {} {}", threads, methodName(method), options.maxCount), {&picture});
    std::vector<Point> points(found.keypoints.size());
    for (size_t i = 0; i < points.size(); ++i) points[i] = {found.keypoints[i].x, found.keypoints[i].y};
    checkSamePoints(points, peer.result, kLeastSharedKeypoints);
    bench.report({name, seconds, peer.name + (stream->onGpu() ? ", one core" : ""), peer.seconds});
  });
}

void featureRows(Bench& bench) {
  featureRow(bench, "gpu sift 1080p", bench.gpu(), FeatureMethod::Sift);
  featureRow(bench, "gpu orb 1080p", bench.gpu(), FeatureMethod::Orb);
  featureRow(bench, "cpu sift 1080p", &bench.cpu(), FeatureMethod::Sift);
  featureRow(bench, "cpu orb 1080p, one core", &bench.oneCore(), FeatureMethod::Orb);
}

const Suite kFeatureSuite("features", featureRows);

}  // namespace
}  // namespace warpix::bench
