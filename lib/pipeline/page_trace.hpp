// Where a page has been, for its record.
#pragma once

#include "formats/data/record.hpp"
#include "vision/geometry/polygon.hpp"
#include "vision/operation.hpp"

namespace warpix {

/// Gives a record the figures of a page. Those of the first stand under their names, and if there are
/// `pages`, those of each are listed under page_NAME.
void recordFigures(Record& record, const Figures& figures, int index = 0, int pages = 1);

struct PageTrace {
  /// As read, at its full size.
  ImageShape input;
  /// As the operations so far leave it.
  Page page;
  /// Of those that have a matrix, in order.
  std::vector<Canvas> moves;
  bool changesPixels = false;
  bool keepsUnits = true;
  bool keepsColourSpace = true;
  /// Of the plans.
  Warnings warnings;

  Size inputSize() const { return {input.width, input.height}; }
  void add(const Plan& plan);
  /// From the input to the page: the product of the moves, if there are any.
  std::optional<Matrix3> matrix() const;
  /// The part of the page that shows the input, if earlier moves cut off some that matrix() puts there.
  std::optional<Polygon> visible() const;
  /// Gives a record the sizes, the matrix and the number of pages.
  void describe(Record& record) const;
};

}  // namespace warpix
