#include "pipeline/registration/fit_survey.hpp"

#include <algorithm>

#include "pipeline/executor.hpp"
#include "pipeline/registration/frame_order.hpp"

namespace warpix {

class FitSurvey::Pages final : public Result {
 public:
  Pages(FitSurvey& survey, Task& task) : survey_(survey), task_(task), fitter_(survey.alignment_, task) {}

  std::optional<Demand> plan(const PageTrace& trace) override {
    if (isLeftToSink()) return std::nullopt;
    count_ = trace.page.count;
    Demand demand = survey_.alignment_.demandOf(trace.page);
    demand.inOrder = survey_.alignment_.sequence;
    return demand;
  }

  void take(Stream& stream, Image page, const Metadata& metadata) override {
    started_ = true;
    fitter_.take(stream, page, metadata, count_, std::any_cast<Registration>(&finding));
    if (!fitter_.fits().failed()) return;
    task_.record().setStatus(Status::NoModel);
    finish();
  }

  void finish() override {
    if (isLeftToSink()) return;
    InputFits fits = fitter_.fits();
    const size_t place = task_.input().part;
    const std::lock_guard lock(survey_.mutex_);
    if (const std::shared_ptr<SequenceFrame>& frame = fitter_.loneFrame) {
      if (!survey_.tracker_) {
        survey_.tracker_.emplace(survey_.alignment_.trackerFor(task_));
        survey_.canvas_ = fits.canvas;
      }
      fits.canvas = survey_.canvas_;
      survey_.arrivals_[place] = {frame, survey_.alignment_.batchOf(frame->image.shape(), task_)};
    }
    survey_.fits_[place] = std::move(fits);
  }

 private:
  bool isLeftToSink() const { return started_ && !survey_.surveysAll_ && fitter_.layout().frames() > 1; }

  FitSurvey& survey_;
  Task& task_;
  PageFitter fitter_;
  int count_ = 0;
  bool started_ = false;
};

void FitSurvey::arrange(const Pipeline& pipeline, std::vector<Input>& inputs) {
  if (alignment_.sequence) {
    if (pipeline.copying()) throw UsageError("--sequence cannot follow a step that makes copies");
    if (const auto pipe = std::ranges::find_if(inputs, &Input::isPipe); pipe != inputs.end())
      throw UsageError("{}: --sequence reads a file twice, so a pipe must be stdin", pipe->path);
    orderFrames(inputs);
    hasOneFile_ = inputs.size() == 1 && !inputs[0].isStdin();
    if (!archivesAreInOrder(inputs)) {
      warnings_.add("the frames of an archive are taken in its own order, which is not that of their names");
      warnings_.back().once = true;
    }
  }
  for (size_t place = 0; place < inputs.size(); ++place) inputs[place].part = place;
}

const std::map<size_t, InputFits>& FitSurvey::surveyAll(Executor& executor,
                                                        const std::vector<Input>& inputs) {
  surveysAll_ = true;
  executor.survey(inputs, *this);
  end();
  return fits_;
}

InputFits FitSurvey::fitsOf(Task& task) const {
  if (alignment_.reference) task.warn(task.record(), alignment_.reference->warnings());
  task.warn(task.record(), warnings_);
  const std::lock_guard lock(mutex_);
  const auto found = fits_.find(task.input().part);
  if (found == fits_.end()) return {};
  const InputFits& fits = found->second;
  if (!fits.error.empty()) throw Error(fits.error);
  if (hasOneFile_ && !alignment_.reference && fits.frames.size() == 1 && fits.pages.size() > 1) {
    task.warn(task.record(), {Warning("nothing moves, as its {} pages are the channels of one time point",
                                      fits.pages.size())});
  }
  return fits;
}

std::unique_ptr<Result> FitSurvey::open(Task& task, std::optional<int> /*copy*/,
                                        const ImageFormat& /*inputFormat*/) {
  const std::lock_guard lock(mutex_);
  lastOpened_ = std::max(lastOpened_, task.input().part);
  return std::make_unique<Pages>(*this, task);
}

void FitSurvey::emit(const Outcome& outcome, const RunSettings& /*settings*/) {
  const size_t place = outcome.input.part;
  std::unique_lock lock(mutex_);
  const auto arrival = arrivals_.extract(place);
  if (outcome.record.status() == Status::Error) fits_[place] = {.error = outcome.record.message()};
  if (arrival) tracked_.push_back(place);
  const bool othersFollow = lastOpened_ > place;
  lock.unlock();
  if (!tracker_) return;
  if (arrival) tracker_->add(arrival.mapped().frame, int64_t(place));
  // Frames gather only while more are at hand, so that a live stream is never held up.
  if (!othersFollow || !arrival || tracker_->waiting() >= arrival.mapped().batch) advance(&Tracker::run);
}

void FitSurvey::end() {
  if (tracker_) advance(&Tracker::finish);
}

void FitSurvey::advance(void (Tracker::*step)()) {
  Tracker& tracker = tracker_.value();
  (tracker.*step)();
  while (std::optional<FrameFit> found = tracker.next()) {
    const std::lock_guard lock(mutex_);
    fits_[tracked_.front()].frames.push_back(std::move(*found));
    tracked_.pop_front();
  }
}

std::optional<Fingerprint> FitSurvey::settled(size_t place) {
  const std::lock_guard lock(mutex_);
  if (!tracked_.empty() && tracked_.front() == place) return std::nullopt;
  const auto found = fits_.find(place);
  return found == fits_.end() ? Fingerprint() : found->second.fingerprint();
}

void FitSurvey::release(size_t place) {
  const std::lock_guard lock(mutex_);
  fits_.erase(place);
}

}  // namespace warpix
