#include "commands/common/registration.hpp"

#include "vision/estimation/pixel_refinement.hpp"

namespace warpix {

Options registrationOptions() {
  return referenceOptions() +
         Options{
             {"--model", "homography|affine|similarity|shift", "The kind of map", "homography"},
             {"--method", "ransac|lmeds", "LMedS needs half of the pairs to be right", "ransac"},
             {"--threshold", "PIXELS", "An inlier lands this near its partner in the reference", "3"},
             {"--iterations", "N", "The most samples to draw", "100000"},
             {"--confidence", "P", "Stop when a clean sample has been drawn with this probability", "0.999"},
             {"--min-inliers", "N", "Fewer inliers give no-model", "0"},
             {"--seed", "N", "Chooses the samples", "0"},
             {"--inlier-mask", "", "Add 0 or 1 for each match to the record"},
             {"--no-refine", "", "Do not refine the fit on the images' pixels"},
         };
}

FitOptions fitOptionsOf(const Arguments& arguments) {
  constexpr std::array kModels = {MotionModel::Homography, MotionModel::Affine, MotionModel::Similarity,
                                  MotionModel::Shift};
  const FitOptions options{.method = arguments.choice<FitMethod>("--method"),
                           .model = kModels.at(arguments.choice("--model")),
                           .threshold = arguments.number("--threshold"),
                           .iterations = arguments.integer("--iterations", 1, int64_t(1) << 40),
                           .confidence = arguments.number("--confidence"),
                           .minInliers = size_t(arguments.integer("--min-inliers", 0, INT32_MAX)),
                           .seed = uint64_t(arguments.integer("--seed", 0, INT64_MAX))};
  if (options.threshold < 1e-12 || options.threshold > 1e12)
    arguments.reject("--threshold", "a positive distance, from 1e-12 to 1e12");
  if (options.confidence <= 0 || options.confidence > 1)
    arguments.reject("--confidence", "above 0 and at most 1");
  return options;
}

void recordFit(Record& record, const Fit& fit, const Arguments& arguments) {
  if (fit.matrix) {
    record.set("matrix", fit.matrix->values);
  } else {
    record.setStatus(Status::NoModel, "no model: " + fit.problem);
  }
  record.set("match_count", fit.inlierMask.size());
  record.set("inlier_count", fit.inlierCount);
  if (fit.matrix) record.set("rmse", fit.rmse);
  if (arguments.has("--inlier-mask")) record.set("inlier_mask", fit.inlierMask);
}

Registrar::Registrar(Invocation& call)
    : options_(fitOptionsOf(call.arguments)),
      refines_(!call.arguments.has("--no-refine")),
      reference_(call, FeatureSources::FeatureFiles) {
  options_.matchedInImages = true;
}

Registration Registrar::locate(Stream& stream, const Features& features, const Image* image) const {
  Registration result{reference_.pointsOf(features, reference_.match(stream, features))};
  result.fit = fitModel(stream, result.pairs, options_);
  if (features.keypoints.empty()) result.fit.problem = "the image has no features";
  if (reference_.features().keypoints.empty()) result.fit.problem = "the reference has no features";
  const Image* onHost = reference_.image();
  if (!result.fit.matrix || !refines_ || image == nullptr || onHost == nullptr) return result;
  const Image& target =
      stream.onGpu() ? referenceImages_.get(stream, [&] { return stream.copyToDevice(*onHost); }) : *onHost;
  result.fit = refineOnPixels(stream, *image, target, result.pairs, result.fit, options_);
  return result;
}

}  // namespace warpix
