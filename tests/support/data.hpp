// Where test data is.
#pragma once

#include <gtest/gtest.h>

#include <string>

namespace warpix::test {

/// The folder that holds this test program, and `warpix` beside it.
std::string programFolder();

/// A path in the project's own `data/`.
std::string projectData(const std::string& relativePath);

/// A path in the public data set that WARPIX_TEST_DATA names.
std::string publicData(const std::string& relativePath);

bool hasPublicData(const std::string& relativePath);

/// Skips the test unless that part of the public data set is there.
#define WARPIX_NEED_PUBLIC_DATA(relativePath)       \
  if (!::warpix::test::hasPublicData(relativePath)) \
  GTEST_SKIP() << "WARPIX_TEST_DATA has no " << (relativePath)

}  // namespace warpix::test
