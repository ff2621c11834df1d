#include "tests/fuzz/fuzz.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    warpix::fuzz::parse({data, size});
  } catch (const warpix::Error&) {
    // Refusing the input is right.
  }
  return 0;
}
