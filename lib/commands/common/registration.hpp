// What `homography` and `align` share, so that they find the same matrices.
#pragma once

#include "pipeline/reference.hpp"
#include "vision/estimation/robust_fit.hpp"

namespace warpix {

/// -r, --features and the flags of the fit.
Options registrationOptions();

FitOptions fitOptionsOf(const Arguments& arguments);

/// Puts a fit's status and fields into a record.
void recordFit(Record& record, const Fit& fit, const Arguments& arguments);

struct Registration {
  std::vector<PointPair> pairs;
  Fit fit;
};

/// Finds where inputs lie on the reference. Any thread may use it.
class Registrar {
 public:
  /// A rough figure for locate() on one core, besides matching.
  static constexpr double kCpuSeconds = 0.04;

  /// Reads registrationOptions().
  explicit Registrar(Invocation& call);

  const Reference& reference() const { return reference_; }

  /// `image` is the input on the stream's device, or null for a file of features.
  Registration locate(Stream& stream, const Features& features, const Image* image) const;

 private:
  FitOptions options_;
  bool refines_;
  Reference reference_;
  PerDevice<Image> referenceImages_;
};

}  // namespace warpix
