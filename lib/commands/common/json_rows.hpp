// Lists whose rows read the same in a record as in a CSV table.
#pragma once

#include <string>
#include <vector>

namespace warpix {

/// A JSON list of lists, where `fieldsOf(row)` gives numbers with commas between.
template <class Row, class Fields>
std::string jsonRows(const std::vector<Row>& rows, Fields fieldsOf) {
  std::string json = "[";
  for (const Row& row : rows) json.append(json.size() == 1 ? "[" : ",[").append(fieldsOf(row)).append("]");
  return json + ']';
}

}  // namespace warpix
