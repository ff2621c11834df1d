#include "commands/compare/pictures.hpp"

#include "vision/convert.hpp"
#include "vision/difference_picture.hpp"

namespace warpix {

PairPictures takePictures(ThreadPool& threads, Finding& finding, const Criteria& criteria) {
  PairPictures pictures{std::exchange(finding.golden, {}), std::exchange(finding.actual, {})};
  if (pictures.golden && pictures.actual && finding.mismatch.empty()) {
    const IgnoredArea ignored(pictures.golden->shape(), criteria.ignored);
    pictures.marks = markPixels(threads, *pictures.golden, *pictures.actual, criteria.tolerance, ignored);
  }
  DisplayRange range = {0, 1};
  for (const std::optional<Image>* side : {&pictures.golden, &pictures.actual}) {
    if (*side && (*side)->type() == SampleType::F32) range = widenedToHold(range, **side);
  }
  Stream cpu(threads);
  for (std::optional<Image>* side : {&pictures.golden, &pictures.actual}) {
    if (!*side || (*side)->type() == SampleType::U8) continue;
    *side = (*side)->type() == SampleType::F32 ? mapRange(cpu, **side, range.low, range.high, SampleType::U8)
                                               : convertDepth(cpu, **side, SampleType::U8);
  }
  return pictures;
}

}  // namespace warpix
