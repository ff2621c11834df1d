#include "commands/geometry/warp_flags.hpp"

#include <cmath>

#include "core/text.hpp"

namespace warpix {
namespace {

std::vector<UniformRange> parseRanges(const FlagBase& flag, size_t count, std::string_view expected) {
  std::vector<UniformRange> ranges;
  for (const std::string_view part : split(flag.text(), ',')) {
    const std::vector<std::string_view> ends = split(part, ':');
    const UniformRange range{parseNumber(ends.front()).value_or(NAN), parseNumber(ends.back()).value_or(NAN)};
    if (ends.size() > 2 || !std::isfinite(range.high - range.low) || range.low > range.high)
      flag.reject(expected);
    ranges.push_back(range);
  }
  if (ranges.size() != count) flag.reject(expected);
  return ranges;
}

void checkNeverSingular(const RandomAffine& parts) {
  if (parts.scale.low <= 0 && parts.scale.high >= 0)
    throw UsageError("the matrix is singular where --scale is 0");
  if (std::ceil((parts.shear.low - 90) / 180) <= (parts.shear.high - 90) / 180)
    throw UsageError("the matrix is singular or not finite where --shear is a right angle");
  if (!parts.draw("", 0).inverse()) throw UsageError("the matrix is singular or not finite");
}

}  // namespace

Colour parseFill(const FlagBase& flag) {
  Colour fill = parseColour(flag.text()).value_or(Colour());
  if (fill.empty() || fill.values.size() > kMaxBands)
    flag.reject(fmt::format("1 to {} numbers, white, black, #rrggbb or transparent", kMaxBands));
  return fill;
}

UniformRange parseRange(const FlagBase& flag) {
  return parseRanges(flag, 1, "a finite number, or LO:HI with LO at most HI")[0];
}

std::vector<UniformRange> parseRangePair(const FlagBase& flag) {
  return parseRanges(flag, 2, "X,Y in finite numbers, each of which may be LO:HI with LO at most HI");
}

WarpOptions SamplingFlags::options() const {
  WarpOptions options = borders.options();
  options.sampling.interpolation = *interpolation;
  options.sampling.antialias = *antialias;
  return options;
}

void AugmentationFlags::addWarp(Pipeline& pipeline, const SamplingFlags& sampling, WarpOptions options,
                                const std::vector<const FlagBase*>& parts, bool ownCanvas) const {
  mask.applyTo(pipeline, {&sampling.interpolation, &sampling.antialias});
  seed.needs(options.parts.isRandom(), kNothingIsDrawn);
  options.parts.seed = *seed;
  checkNeverSingular(options.parts);
  options.copies = copies.get().value_or(0);
  options.maxPixels = pipeline.settings.read.maxPixels;
  if (!each.given()) return pipeline.add(std::make_unique<Warp>(std::move(options)));

  EachRecords table(*each, options.invert);
  if (table.hasCopies() && copies.given())
    throw UsageError("--each gives copies already; leave out --copies");
  for (const std::string& column : table.columns()) {
    for (const FlagBase* part : parts) {
      if (part->given() && (column == "matrix" || "--" + column == part->option.name))
        throw UsageError("--each gives the {} already; leave out {}", column, part->option.name);
    }
    if (options.canvas == CanvasRule::Inner && column != "angle")
      throw UsageError("--canvas inner is for a rotation alone, and --each gives a {}", column);
  }
  auto warp = std::make_unique<RecordedWarp>(std::move(options), std::move(table), ownCanvas);
  EachRecords* joined = &warp->table();
  pipeline.add(std::move(warp), joined);
}

}  // namespace warpix
