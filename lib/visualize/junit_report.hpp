// The results of a comparison as JUnit XML, which CI systems read.
#pragma once

#include "formats/data/record.hpp"

namespace warpix {

/// One test case for each pair. It holds no times, so the same results give the same bytes.
class JunitReport {
 public:
  void add(const Record& record);
  void write(const std::string& path) const;

 private:
  std::string cases_;
  size_t tests_ = 0;
  size_t failures_ = 0;
  size_t errors_ = 0;
};

}  // namespace warpix
