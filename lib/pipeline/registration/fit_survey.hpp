// Fits inputs before their results are made.
#pragma once

#include <map>

#include "pipeline/lookahead.hpp"
#include "pipeline/registration/page_fitter.hpp"

namespace warpix {

/// The inputs that hold one frame each make up one sequence, in their order. A file of several frames is a
/// sequence of its own, and like all that is fitted to a reference, needs no other input. Those are left to
/// the sink, except by surveyAll().
class FitSurvey final : public Preview {
 public:
  explicit FitSurvey(Alignment alignment) : alignment_(std::move(alignment)) {}

  const Alignment& alignment() const { return alignment_; }

  /// Puts a sequence in order, and gives each input its `part`. What no sequence can have is a UsageError.
  void arrange(const Pipeline& pipeline, std::vector<Input>& inputs);
  /// In place of a preview: fits every input at once, and keeps all fits.
  const std::map<size_t, InputFits>& surveyAll(Executor& executor, const std::vector<Input>& inputs);
  /// Without pages for an input that is left to the sink. Gives its record the warnings of the reference and
  /// of the run, and throws the Error that reading it gave.
  InputFits fitsOf(Task& task) const;

  std::unique_ptr<Result> open(Task& task, std::optional<int> copy, const ImageFormat& inputFormat) override;
  std::vector<std::any> examine(Stream& stream, std::span<const Image* const> pages) const override {
    return alignment_.examine(stream, pages);
  }
  void emit(const Outcome& outcome, const RunSettings& settings) override;
  std::optional<Fingerprint> settled(size_t place) override;
  void end() override;
  void release(size_t place) override;

 private:
  class Pages;

  struct Arrival {
    std::shared_ptr<SequenceFrame> frame;
    size_t batch;
  };

  /// Runs a step of the tracker, and takes the fits that it has.
  void advance(void (Tracker::*step)());

  Alignment alignment_;
  bool surveysAll_ = false;
  bool hasOneFile_ = false;
  Warnings warnings_;

  // Used in the order of the inputs.
  std::optional<Tracker> tracker_;
  std::optional<Size> canvas_;

  mutable std::mutex mutex_;
  size_t lastOpened_ = 0;
  /// By their places.
  std::map<size_t, InputFits> fits_;
  std::map<size_t, Arrival> arrivals_;
  /// The places of the frames that the tracker holds.
  std::deque<size_t> tracked_;
};

}  // namespace warpix
