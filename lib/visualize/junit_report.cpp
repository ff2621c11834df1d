#include "visualize/junit_report.hpp"

#include "io/atomic_file.hpp"
#include "visualize/markup.hpp"

namespace warpix {

void JunitReport::add(const Record& record) {
  const Status status = record.status();
  ++tests_;
  cases_ += fmt::format(R"(    <testcase classname="warpix.compare" name="{}")", markupText(record.file()));
  if (status == Status::Ok) {
    cases_ += "/>\n";
    return;
  }
  ++(status == Status::Error ? errors_ : failures_);
  cases_ += fmt::format(">\n      <{0} type=\"{1}\" message=\"{2}\">{2}</{0}>\n    </testcase>\n",
                        status == Status::Error ? "error" : "failure", statusName(status),
                        markupText(record.message()));
}

void JunitReport::write(const std::string& path) const {
  writeFileAtomically(
      path, fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite name="warpix compare" {0}>
{1}  </testsuite>
</testsuites>
)",
                        fmt::format(R"(tests="{}" failures="{}" errors="{}")", tests_, failures_, errors_),
                        cases_));
}

}  // namespace warpix
