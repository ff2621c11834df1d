#include "formats/data/kernel_file.hpp"

#include "core/error.hpp"
#include "formats/data/npy.hpp"
#include "formats/data/number_grid.hpp"
#include "io/text_file.hpp"

namespace warpix {

WeightTable parseInlineKernel(std::string_view text) {
  NumberGrid grid = parseTypedGrid(text);
  return {std::move(grid.numbers), grid.width};
}

WeightTable readKernelFile(ByteSource source) {
  const ByteSpan bytes = readAtMost(source, kMaxKernelFileBytes);
  if (isNpy(bytes)) {
    ByteSource array(bytes);
    const NpyHeader header = readNpyHeader(array);
    if (header.shape.empty() || header.shape.size() > 2)
      throw Error("the array is {}; it must have one or two axes", formatNpyShape(header.shape));
    return {readNpyData(array, header).as<double>(), header.shape.back()};
  }
  const std::string text = decodeText(bytes);
  std::optional<NumberGrid> literal = parseGridLiteral(text);
  NumberGrid grid = literal ? std::move(*literal) : gridOfTable(Table(text, {}));
  return {std::move(grid.numbers), grid.width};
}

}  // namespace warpix
