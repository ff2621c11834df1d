#include "vision/geometry/undistort.hpp"

#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "formats/data/camera_file.hpp"
#include "formats/data/matrix_file.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

struct UndistortStep : Step {
  Flag<std::string> camera =
      flags.file("--camera FILE", "OpenCV's or ROS's calibration, as YAML, XML or JSON");
  using enum CanvasRule;
  Flag<CanvasRule> canvas =
      flags.choice<CanvasRule>("--canvas", "Keep the size, lose nothing, or show no border",
                               {{"same", Same}, {"fit", Fit}, {"inner", Inner}});
  MaskFlag mask{flags};
  Flag<Interpolation> interpolation = interpolationFlag(flags);
  BorderFlags borders{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    Warnings warnings;
    const std::string& path = *camera;
    const Camera calibration = withErrorPrefix<UsageError>("--camera " + path + ": ", [&] {
      ByteSource source = openFileOrStdin(path);
      return parseCameraFile(readAtMost(source, kMaxMatrixFileBytes), warnings);
    });
    mask.applyTo(pipeline, {&interpolation});
    WarpOptions options = borders.options();
    options.sampling.interpolation = *interpolation;
    options.canvas = *canvas;
    options.maxPixels = pipeline.settings.read.maxPixels;
    pipeline.add(std::make_unique<Undistort>(std::move(options), calibration, std::move(warnings)));
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command undistortCommand() {
  return {
      .name = "undistort",
      .summary = "Take a calibrated lens's distortion out of images",
      .usage = "--camera FILE INPUT... [-o OUTPUT]",
      .examples = {"warpix undistort --camera camera.yml photos/ -o undistorted/",
                   "warpix undistort --camera camera.yml --canvas inner --interp cubic --json photo.jpg -o "
                   "straight.png"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<UndistortStep>,
  };
}

}  // namespace warpix
