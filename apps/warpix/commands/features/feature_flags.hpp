// The flags that the commands which find and match features share.
#pragma once

#include "commands/output_flags.hpp"
#include "pipeline/reference.hpp"

namespace warpix {

inline const Flags::Words<FeatureMethod> kFeatureMethods = {{"sift", FeatureMethod::Sift},
                                                            {"orb", FeatureMethod::Orb}};

/// Under a --max for which 0 keeps all.
inline uint64_t mostResults(uint64_t max, uint64_t possible) {
  return max == 0 ? possible : std::min(max, possible);
}

/// The mask of --region, which all inputs share.
struct Region {
  std::optional<Image> mask;
  PerDevice<Image> copies;
  /// Of reading it, for the record of every input.
  Warnings warnings;

  /// On the stream's device, or null if there is none.
  const Image* on(Stream& stream) const { return mask ? &copies.imageOn(stream, *mask) : nullptr; }
};

struct RegionFlag {
  Flags flags;
  Flag<std::string> path =
      flags.file("--region MASK_IMAGE", "Look only where this image is neither black nor transparent");

  std::shared_ptr<const Region> read(const RunSettings& settings) const;
};

struct ReferenceFlags {
  Flags flags;
  /// What --features takes. The first is the default.
  Flags::Words<SearchMethod> searches;
  Flag<std::string> path = flags.file("-r --reference FILE", "What every input is matched against");
  Flag<SearchMethod> method = flags.choice<SearchMethod>("--features", "What is matched", searches);

  std::unique_ptr<Reference> read(FeatureSources sources, const RunSettings& settings,
                                  std::optional<int> channel = {}) const;
};

/// `homography` and `align` share them, so that they find the same matrices.
struct RegistrationFlags {
  Flags flags;
  using enum SearchMethod;
  ReferenceFlags reference{
      flags, {{"auto", Auto}, {"sift", Sift}, {"orb", Orb}, {"stars", Stars}, {"pixels", Pixels}}};
  using enum MotionModel;
  Flag<MotionModel> model = flags.choice<MotionModel>(
      "--model", "The kind of map",
      {{"homography", Homography}, {"affine", Affine}, {"similarity", Similarity}, {"shift", Shift}});
  using enum FitMethod;
  Flag<FitMethod> method = flags.choice<FitMethod>("--method", "LMedS needs half of the pairs to be right",
                                                   {{"ransac", Ransac}, {"lmeds", Lmeds}});
  Flag<double> threshold = flags.value(
      "--threshold PIXELS", "An inlier lands this near its partner in the reference", number(), "3");
  Flag<int64_t> iterations =
      flags.value("--iterations N", "The most samples to draw", wholeNumber(1, int64_t(1) << 40), "100000");
  Flag<double> confidence =
      flags.value("--confidence P", "Stop when a clean sample has been drawn with this probability",
                  positiveNumber(1, "above 0 and at most 1"), "0.999");
  Flag<size_t> minInliers =
      flags.value("--min-inliers N", "Fewer inliers give no-model", wholeNumber(0, INT32_MAX), "0");
  Flag<uint64_t> seed = flags.value("--seed N", "Chooses the samples", wholeNumber(0, INT64_MAX), "0");
  Flag<bool> inlierMask = flags.toggle("--inlier-mask", "Add 0 or 1 for each match to the record");
  Flag<bool> noRefine = flags.toggle("--no-refine", "Do not refine the fit on the images' pixels");

  RegistrationOptions options() const;
};

}  // namespace warpix
