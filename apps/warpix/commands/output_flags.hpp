// The flags that say where results go, and how they are stored.
#pragma once

#include "commands/command.hpp"
#include "pipeline/sinks/image_targets.hpp"
#include "pipeline/sinks/report_sink.hpp"
#include "vision/filters/operations.hpp"

namespace warpix {

struct PathFlags {
  Flags chain;
  const char* outputHelp;
  const char* outputValue = "FILE|dir/";
  Flag<std::string> output =
      chain.keepingResults().value(std::string("-o --output ") + outputValue, outputHelp);
  Flag<std::string> list =
      chain.keepingResults().file("--list FILE|-", "More inputs, separated by newlines or NULs");

  /// Gives the pipeline its two ends.
  void connect(Pipeline& pipeline, std::unique_ptr<Sink> sink) const {
    pipeline.source.list = list.get();
    pipeline.sink = std::move(sink);
  }
};

/// One value or three, or an opaque colour by name.
Colour parseBackground(const FlagBase& flag);

struct ImageOutputFlags {
  Flags flags;
  Flags chain = flags.in(Scope::Chain);
  PathFlags paths{chain, "One image, or a folder with one file per input (default: stdout)"};
  Flag<std::string> format = chain.value(
      "-f --format FORMAT", "png, jpg, tif, webp, pnm (or pbm, pgm, ppm, pam), pfm, npy, bmp, tga or hdr");
  Flag<int> quality =
      chain.value("--quality 1..100", "JPEG quality (default: 95); makes WebP lossy", wholeNumber(1, 100));
  Flag<bool> subsamples = chain.choice<bool>("--subsampling", "JPEG chroma", {{"420", true}, {"444", false}});
  Flag<bool> small =
      chain.choice<bool>("--compression", "PNG and TIFF effort", {{"fast", false}, {"small", true}});
  Flag<Strip> strip = chain.choice<Strip>("--strip", "Leave this metadata out",
                                          {{"all", Strip::All}, {"gps", Strip::Gps}}, false);
  using enum SampleType;
  Flag<SampleType> depth = flags.choice<SampleType>("--depth", "Convert the result; white is 255, 65535 or 1",
                                                    {{"8", U8}, {"16", U16}, {"float", F32}}, false);
  Flag<Channels> channels = flags.choice<Channels>(
      "--channels", "Convert the result; dropping alpha that is not opaque needs --background",
      {{"grey", Channels::Grey}, {"rgb", Channels::Rgb}, {"rgba", Channels::Rgba}}, false);
  Flag<Colour> background =
      flags.value("--background V[,V,V]", "Flatten alpha over this colour, or over white, black or #rrggbb",
                  parseBackground);

  ImageOutput output() const;
  Conversion conversion() const { return {depth.get(), background.get().value_or(Colour()), channels.get()}; }

  /// Follows a step's own operation: --background, --channels and --depth, and after the last step, the
  /// files.
  void finishStep(const Step& step, Pipeline& pipeline) const;
  /// For a step whose result has no alpha, before its own operation: --background flattens the input.
  void flattenInput(Pipeline& pipeline) const {
    pipeline.add(std::make_unique<Convert>(Conversion{{}, conversion().background}));
  }
};

struct ReportFlags {
  Flags flags;
  /// Such as "json|csv".
  const char* formats;
  Flags chain = flags.in(Scope::Chain);
  PathFlags paths{chain, "One file, or a folder with one file per input (default: stdout)"};
  Flag<std::string> format = chain.value(std::string("-f --format ") + formats, "The output's format");

  /// Gives the format that the flags choose.
  std::string connect(Pipeline& pipeline, Analysis analysis, std::optional<std::string> drawings = {}) const;
};

inline auto drawFlag(const Flags& flags) {
  return flags.value("--draw FILE|dir/", "Also write a picture of the result");
}

}  // namespace warpix
