// The public API. tests/project/install.sh tries the installed library.
#include <gmock/gmock.h>

#if WARPIX_WITH_CUDA
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#endif

#include <cmath>
#include <thread>

#include "tests/support/data.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/shell.hpp"
#include "warpix/v1/features.hpp"
#include "warpix/v1/pixels.hpp"

namespace warpix::v1 {
namespace {

class Api : public test::ShellTest {
 protected:
  /// The program on the CPU is the reference, whatever the device.
  void expectTheProgramsResults(const Device& device) const {
    succeed(R"(export WARPIX_DEVICE=cpu; cp $DATA/samples/* $DATA/formats/turned.jpg .
      warpix rotate -a 17 --interp cubic --border wrap turned.jpg -o program/rotate.jpg --quality 80
      warpix transform -m 0.4,0.1,3,0,0.5,2,0.001,0,1 --size 40x30 --antialias --fill 9 grey16.png --depth 8 \
        -o program/warp.png
      warpix sobel --range 0:500 badge.png -o program/sobel.png
      warpix sobel --component y badge.png -o program/sobel.npy
      warpix gradient --component x badge.png -o program/gradient.npy
      warpix magnitude badge.png -o program/magnitude.npy)");
    const auto keep = [&](const std::string& name, const Image& image, const WriteOptions& options = {}) {
      write(device, image, pathOf("library/" + name), options);
    };
    const Image badge = read(pathOf("badge.png"));
    const Image warped = warp(device, read(pathOf("grey16.png")), {{0.4, 0.1, 3, 0, 0.5, 2, 0.001, 0, 1}},
                              {40, 30}, {.fill = {9}, .antialias = true});
    keep("rotate.jpg", rotate(device, read(pathOf("turned.jpg")), 17, {Interpolation::Cubic, Border::Wrap}),
         {80});
    keep("warp.png", convert(device, warped, SampleType::U8));
    keep("sobel.png", mapRange(device, sobel(device, badge), 0, 500));
    keep("sobel.npy", sobel(device, badge, Derivative::Y));
    keep("gradient.npy", gradient(device, badge, Derivative::X));
    keep("magnitude.npy", gradient(device, badge));
    succeed("diff -r program library");

    const std::vector<nlohmann::json> records = succeed(R"(export WARPIX_DEVICE=cpu
      warpix homography -r scene.png view.jpg --features orb
      warpix homography -r scene.png view.jpg --features orb --no-refine --model affine
      warpix compare scene.png view.jpg --tolerance 9 --json || true)")
                                                    .records();
    const Image scene = read(pathOf("scene.png"));
    const Image view = read(pathOf("view.jpg"));
    const FeatureOptions orb{FeatureMethod::Orb};
    const std::vector<Match> matches =
        match(device, findFeatures(device, view, orb), findFeatures(device, scene, orb));
    using Nine = std::array<double, 9>;
    EXPECT_EQ(locate(device, view, scene, {}, orb).matrix.value().values,
              records.at(0)["matrix"].get<Nine>());
    EXPECT_EQ(fit(device, matches, {Model::Affine}).matrix.value().values,
              records.at(1)["matrix"].get<Nine>());
    const Comparison found = compare(device, scene, view, 9);
    EXPECT_EQ(found.differing, records.at(2)["differing"].get<uint64_t>());
    EXPECT_EQ(found.psnr, records.at(2)["psnr"].get<double>());
    EXPECT_EQ(found.ssim, records.at(2)["ssim"].get<double>());
  }
};

TEST_F(Api, GivesTheProgramsResultsOnTheCpu) { expectTheProgramsResults(Device::cpu()); }

TEST_F(Api, GivesThemOnTheGpu) {
  WARPIX_NEED_GPU();
  const Device device = Device::cuda();
  EXPECT_EQ(device.name(), "cuda:0");
  expectTheProgramsResults(device);
}

TEST_F(Api, WithoutAGpuTheBestDeviceIsTheCpu) {
  EXPECT_EQ(Device::best().name(), test::gpuProblem() ? "cpu" : "cuda:0");
  EXPECT_THROW(Device::cuda(999), DeviceError);
}

TEST_F(Api, WorksOnTheCallersSamplesFromManyThreads) {
  const Device device = Device::best();
  const uint16_t samples[2][3] = {{1, 2, 999}, {3, 4, 999}};
  const Image image({2, 2}, 1, SampleType::U16, samples, sizeof samples[0]);
  std::vector<Image> turned(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(std::size(turned));
    for (Image& result : turned) threads.emplace_back([&] { result = rotate(device, image, 90); });
  }
  for (const Image& result : turned) {
    EXPECT_THAT(std::vector(result.row<uint16_t>(0), result.row<uint16_t>(0) + 2),
                testing::ElementsAre(2, 4));
    EXPECT_THAT(std::vector(result.row<uint16_t>(1), result.row<uint16_t>(1) + 2),
                testing::ElementsAre(1, 3));
  }
  Image copy = image;
  EXPECT_EQ(compare(device, image, copy).psnr, HUGE_VAL);
  copy.row<uint16_t>(1)[0] += 5;
  EXPECT_EQ(compare(device, image, copy).maxDifference, 5);
}

TEST_F(Api, FitsPairsOrSaysWhyNot) {
  const Device device = Device::cpu(1);
  const Matrix3 truth{{2, 0, 5, 0, 3, -1, 0, 0, 1}};
  std::vector<PointPair> pairs;
  for (const Point point : {Point{0, 0}, {90, 0}, {0, 70}, {80, 60}})
    pairs.push_back({point, truth.apply(point)});
  EXPECT_EQ(fit(device, pairs).matrix.value().values, truth.values);
  EXPECT_NEAR((truth.inverse().value() * truth).apply({7, 9}).y, 9, 1e-12);
  const Fit blank = locate(device, Image({40, 40}, 1), Image({40, 40}, 3));
  EXPECT_FALSE(blank.matrix);
  EXPECT_NE(blank.problem, "");
}

TEST_F(Api, BadArgumentsAreErrorsThatNameTheCause) {
  const Device device = Device::cpu(1);
  const Image grey({4, 4}, 1);
  const auto expectError = [](const std::string& cause, const std::function<void()>& call) {
    EXPECT_THAT(call, testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  };
  writeText("text.png", "text");
  expectError("text.png: ", [&] { read(pathOf("text.png")); });
  expectError("pages", [&] { read(test::projectData("formats/pages_and_preview.tif")); });
  expectError("over the limit", [&] { read(test::projectData("samples/badge.png"), {.maxPixels = 9}); });
  expectError("out: its extension", [&] { write(device, grey, pathOf("out")); });
  expectError("cannot hold float", [&] { write(device, sobel(device, grey), pathOf("out.jpg")); });
  expectError("quality", [&] { write(device, grey, pathOf("out.jpg"), {0}); });
  EXPECT_EQ(filesIn(""), std::vector<std::string>{"text.png"});
  expectError("0x4", [&] { Image({0, 4}, 1); });
  expectError("channels", [&] { Image({4, 4}, 5); });
  expectError("stride", [&] { Image({4, 4}, 1, SampleType::U16, grey.data(), 4); });
  expectError("empty", [&] { sobel(device, Image()); });
  expectError("singular", [&] { warp(device, grey, {{1, 1, 0, 1, 1, 0, 0, 0, 1}}, {4, 4}); });
  expectError("-1x4", [&] { warp(device, grey, {}, {-1, 4}); });
  expectError("angle", [&] { rotate(device, grey, NAN); });
  expectError("enumerator", [&] { convert(device, grey, SampleType(7)); });
  expectError("range", [&] { mapRange(device, grey, 1, 1); });
  expectError("cannot compare", [&] { compare(device, grey, Image({4, 4}, 3)); });
  expectError("128 bytes", [&] { match(device, {.keypoints = {{}}}, {}); });
  expectError("ORB", [&] { match(device, {FeatureMethod::Orb}, {}); });
  expectError("not finite", [&] { fit(device, std::vector{PointPair{{NAN, 0}}}); });
  expectError("threshold", [&] { fit(device, std::vector<PointPair>(), {.threshold = 0}); });
}

#if WARPIX_WITH_CUDA
/// The driver's context of this thread, from which the runtime takes its current device.
void* currentCudaContext() {
  void* context = nullptr;
  reinterpret_cast<int (*)(void**)>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxGetCurrent"))(&context);
  return context;
}

TEST_F(Api, TheCallersCudaDeviceAndMemoryPoolStayAsTheyWere) {
  WARPIX_NEED_GPU();
  int gpus = 0;
  ASSERT_EQ(cudaGetDeviceCount(&gpus), cudaSuccess);
  const auto useTheLastGpu = [&] {
    rotate(Device::cuda(gpus - 1), Image({300, 200}, 3, SampleType::U8), 17);
  };
  std::thread([&] {
    useTheLastGpu();
    EXPECT_EQ(currentCudaContext(), nullptr);

    ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
    const void* own = currentCudaContext();
    useTheLastGpu();
    EXPECT_EQ(currentCudaContext(), own);
  }).join();

  cudaMemPool_t pool = nullptr;
  ASSERT_EQ(cudaDeviceGetDefaultMemPool(&pool, gpus - 1), cudaSuccess);
  for (const cudaMemPoolAttr attribute : {cudaMemPoolAttrReleaseThreshold, cudaMemPoolAttrReservedMemHigh}) {
    uint64_t bytes = 1;
    ASSERT_EQ(cudaMemPoolGetAttribute(pool, attribute, &bytes), cudaSuccess);
    EXPECT_EQ(bytes, 0U);
  }
}
#endif

}  // namespace
}  // namespace warpix::v1
