// Sources that are pipes, and the frames in them.
#include <unistd.h>

#include <utility>

#include "tests/formats/image/image_files.hpp"

namespace warpix::test {
namespace {

/// A test blocks for good if it reads more than it has sent and the pipe is still open.
class Frames : public testing::Test {
 protected:
  Frames() : stream_(openPipe()) {}
  ~Frames() override { hangUp(); }

  void send(const std::string& bytes) const {
    ASSERT_EQ(write(input_, bytes.data(), bytes.size()), ssize_t(bytes.size()));
  }
  void hangUp() { close(std::exchange(input_, -1)); }
  ByteSource& stream() { return stream_; }
  std::string nextFrame() { return std::string(asText(readFrame(stream_, {}).value_or(Bytes()))); }

 private:
  ByteSource openPipe() {
    int ends[2] = {-1, -1};
    EXPECT_EQ(pipe(ends), 0);
    input_ = ends[1];
    ByteSource source = ByteSource::open("/dev/fd/" + std::to_string(ends[0]));
    close(ends[0]);
    return source;
  }

  int input_ = -1;
  ByteSource stream_;
};

TEST_F(Frames, EachArrivesWhileThePipeIsStillOpen) {
  const Image colour = noiseImage({90, 80, 3}, 1);
  for (const std::string& frame :
       {encodedAs("ppm", colour), encodedAs("pam", noiseImage({3, 2, 4}, 1)), encodedAs("npy", colour),
        std::string("P5 1 1 255 \n"), std::string("P2 2 1 9 1 2\n"), formatSample("rgb.pfm")}) {
    send(frame);
    EXPECT_TRUE(nextFrame() == frame) << frame.substr(0, 2);
  }
  send("\n");
  hangUp();
  EXPECT_FALSE(readFrame(stream(), {}));
}

TEST_F(Frames, ACutInTheLastLeavesTheOthersWhole) {
  const std::string frame = encodedAs("ppm", noiseImage({8, 8, 3}, 1));
  for (int i = 0; i < 10; ++i) send(frame.substr(0, i < 9 ? frame.size() : 100));
  hangUp();
  for (int i = 0; i < 9; ++i) EXPECT_EQ(nextFrame(), frame);
  EXPECT_THAT([&] { nextFrame(); }, failsWith("cut short"));
}

TEST_F(Frames, OneOverTheLimitIsRefusedByItsHeader) {
  send("P6 60000 60000 255\n");
  EXPECT_THAT([&] { nextFrame(); }, failsWith("--max-pixels"));
}

TEST_F(Frames, OtherFormatsAreOneFrame) {
  send(formatSample("deep.png"));
  hangUp();
  EXPECT_EQ(nextFrame(), formatSample("deep.png"));
  EXPECT_FALSE(readFrame(stream(), {}));
}

TEST_F(Frames, ARunOfCompressedFramesIsNotCutDownToTheFirst) {
  for (const char* name : {"deep.png", "411.jpg", "turned.jpg", "alpha.webp", "palette.bmp"})
    EXPECT_THAT(readFailure(formatSample(name) + formatSample(name)), testing::HasSubstr("-c:v ppm")) << name;
  const std::string preview = encodedAs("jpg", noiseImage({2, 1, 3}, 1));
  EXPECT_EQ(readFailure(formatSample("turned.jpg") + preview), "");
  EXPECT_THAT(readFailure(encodedAs("jpg", noiseImage({9, 9, 3}, 1)) + preview),
              testing::HasSubstr("-c:v ppm"));
}

TEST_F(Frames, WhatIsNoImageIsRefusedWithoutWaitingForItsEnd) {
  send(std::string(100, 'y'));
  EXPECT_THAT([&] { nextFrame(); }, failsWith("not an image"));
}

TEST_F(Frames, AFormatThatSeeksIsReadFromAPipeToo) {
  send(formatSample("planar_tiles.tif"));
  hangUp();
  EXPECT_TRUE(sameBytes(readImage(std::move(stream())), decoded(formatSample("planar_tiles.tif"))));
}

}  // namespace
}  // namespace warpix::test
