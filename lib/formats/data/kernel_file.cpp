#include "formats/data/kernel_file.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/data/npy.hpp"
#include "formats/data/table.hpp"
#include "io/text_file.hpp"

namespace warpix {

WeightTable parseInlineKernel(std::string_view text) {
  WeightTable kernel;
  size_t rows = 0;
  for (const std::string_view row : split(text, ';')) {
    const bool commas = row.find(',') != std::string_view::npos;
    size_t width = 0;
    for (const std::string_view cell : split(row, commas ? ',' : ' ')) {
      if (!commas && cell.empty()) continue;
      const std::optional<double> weight = parseNumber(trimmed(cell));
      if (!weight) throw Error("{} is not a number", excerpt(cell));
      kernel.weights.push_back(*weight);
      ++width;
    }
    if (++rows == 1) kernel.width = width;
    if (width != kernel.width)
      throw Error("row {} has {}, and the first has {}", rows, counted(width, "number"), kernel.width);
  }
  return kernel;
}

WeightTable readKernelFile(ByteSource source) {
  const ByteSpan bytes = readAtMost(source);
  if (isNpy(bytes)) {
    ByteSource array(bytes);
    const NpyHeader header = readNpyHeader(array);
    if (header.shape.empty() || header.shape.size() > 2)
      throw Error("the array is {}; a kernel has one or two axes", formatNpyShape(header.shape));
    return {readNpyData(array, header).as<double>(), header.shape.back()};
  }
  const Table table(decodeText(bytes), {});
  WeightTable kernel{.width = table.columns()};
  for (size_t row = 0; row < table.rows(); ++row) {
    for (size_t column = 0; column < table.columns(); ++column)
      kernel.weights.push_back(table.number(row, column));
  }
  return kernel;
}

}  // namespace warpix
