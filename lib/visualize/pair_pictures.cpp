#include "visualize/pair_pictures.hpp"

#include "vision/filters/convert.hpp"
#include "visualize/difference_picture.hpp"

namespace warpix {

PairPictures displayable(ThreadPool& threads, PairPictures pictures) {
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
