#include "commands/framework/page_reader.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace warpix {

void PageTrace::add(const PagePlan& plan) {
  output = {plan.output.width, plan.output.height};
  if (plan.matrix) moves.push_back({output, *plan.matrix});
}

std::optional<Matrix3> PageTrace::matrix() const {
  std::optional<Matrix3> product;
  for (const Canvas& move : moves) product = (product ? move.matrix * *product : move.matrix).normalized();
  return product;
}

std::optional<Polygon> PageTrace::visible() const {
  if (moves.size() < 2) return std::nullopt;
  Polygon shown = outlineOf(input);
  for (size_t i = 0; i < moves.size(); ++i)
    shown = mappedOnto(shown, i == 0 ? input : moves[i - 1].size, moves[i]);
  const double lost = areaOf(mappedOnto(outlineOf(input), input, {output, matrix().value()})) - areaOf(shown);
  return lost > 0.5 ? std::optional(shown) : std::nullopt;
}

PageReader::PageReader(Task& task, const ImageSteps& steps, ByteSource source)
    : task_(task),
      steps_(steps),
      file_(std::in_place, std::move(source), task.settings().read),
      results_(pageCount() * steps.copiesOf(task.input().name).size()) {}

void PageReader::startCopy(std::optional<int> copy) {
  if (index_ != 0 && pageCount() > 1) {
    file_.emplace(task_.open(), task_.settings().read);
    stored_.reset();
  }
  copy_ = copy;
  index_ = 0;
  plans_.clear();
}

PageReader PageReader::reopened() const {
  PageReader reader(task_, steps_, task_.open());
  reader.startCopy(copy_);
  return reader;
}

Page PageReader::pageAt(size_t place) const {
  const size_t copying = steps_.copying().value_or(SIZE_MAX);
  return {place == 0 ? stored_.value() : plans_[place - 1].output,
          nameOfCopy(task_.input().name, place > copying ? copy_ : std::nullopt),
          place == copying ? copy_ : std::nullopt, index_, pageCount()};
}

void PageReader::planSteps() {
  if (!stored_) stored_ = file_->shape();
  for (size_t place = plans_.size(); place < steps_.size(); ++place) {
    PagePlan plan = steps_[place].plan(pageAt(place));
    if (place > 0 && plans_.back().measures && plans_.back().output.hasAlpha() && !plan.readsVectors) {
      throw Error(
          "step {} gives vectors, whose last component the next would take for alpha; move it to the end",
          place);
    }
    checkPixelLimit("the result", plan.output.width, plan.output.height, task_.settings().read.maxPixels);
    measured_ = measured_ || plan.measures;
    plans_.push_back(std::move(plan));
  }
}

Page PageReader::page() {
  planSteps();
  return pageAt(plans_.size());
}

PageTrace PageReader::trace() {
  planSteps();
  const Size input = pageAt(0).size();
  PageTrace trace{input, input};
  for (const PagePlan& plan : plans_) trace.add(plan);
  return trace;
}

Stream& PageReader::prepare(uint64_t bytes, double cpuSeconds) {
  planSteps();
  // The decoded page is held twice at worst: as pixels, and as its file or before it is turned upright.
  uint64_t held = 2 * pageAt(0).storageBytes();
  for (size_t place = 0; place < plans_.size(); ++place) {
    const PagePlan& plan = plans_[place];
    held = std::max(held, pageAt(place).storageBytes() + plan.output.storageBytes() + plan.scratchBytes);
    cpuSeconds += plan.cpuSeconds;
  }
  if (copy_) held += pageAt(steps_.copying().value()).storageBytes();
  if (held + bytes > reserved_) task_.reserve(reserved_ = held + bytes);
  return task_.stream(cpuSeconds * double(results_) + (original_ ? 0 : task_.decodingSeconds(*file_)));
}

Image PageReader::applySteps(Stream& stream, Image image, size_t begin, size_t end) const {
  for (size_t place = begin; place < end; ++place) image = plans_[place].apply(stream, image);
  return image;
}

Image PageReader::read(Stream& stream) {
  planSteps();
  Image image;
  if (copy_ && pageCount() == 1) {
    const size_t copying = steps_.copying().value();
    if (!original_) original_ = applySteps(stream, task_.readPage(*file_, stream), 0, copying);
    image = applySteps(stream, plans_[copying].apply(stream, *original_), copying + 1, plans_.size());
  } else {
    image = applySteps(stream, task_.readPage(*file_, stream), 0, plans_.size());
    stored_.reset();
  }
  skip();
  return image;
}

void PageReader::skip() {
  ++index_;
  plans_.clear();
}

Metadata PageReader::metadata() const {
  Metadata metadata = file_->metadata();
  if (measured_) metadata.icc.clear();
  return metadata;
}

}  // namespace warpix
