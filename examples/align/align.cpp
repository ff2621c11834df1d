// Warps one photograph onto another: align REFERENCE INPUT OUTPUT
#include <cstdio>
#include <warpix/warpix.hpp>

int main(int argc, char** argv) try {
  if (argc != 4) throw warpix::Error("usage: align REFERENCE INPUT OUTPUT");
  const warpix::Device device = warpix::Device::best();
  const warpix::Image reference = warpix::read(argv[1]);
  const warpix::Image input = warpix::read(argv[2]);

  const warpix::Fit fit = warpix::locate(device, input, reference);
  if (!fit.matrix) throw warpix::Error("no model: " + fit.problem);
  warpix::write(device, warpix::warp(device, input, *fit.matrix, reference.size()), argv[3]);
  std::printf("%zu inliers, %.2f px off, on %s\n", fit.inlierCount, fit.rmse, device.name().c_str());
} catch (const warpix::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
