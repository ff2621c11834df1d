#include "tests/support/devices.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using Goldens = ShellTest;

TEST_F(Goldens, EveryCommandGivesThemOnTheCpu) {
  succeed("WARPIX_DEVICE=cpu bash $DATA/goldens.sh actual; warpix compare $DATA/goldens actual");
}

TEST_F(Goldens, TheGpuGivesThemInTheBytesOfTheCpu) {
  WARPIX_NEED_GPU();
  succeed(
      "for d in cpu cuda; do WARPIX_DEVICE=$d bash $DATA/goldens.sh $d; done\n"
      "warpix compare --device cuda $DATA/goldens cuda; diff -r cpu cuda");
}

TEST_F(Goldens, NoCommandIsLeftOut) {
  succeed(
      R"(for c in $(warpix --help | sed -n 's/^  \([a-z]*\) .*/\1/p' | grep -vxE 'info|completion|manual|warpix'); do
               grep "warpix $c " $DATA/goldens.sh
             done)");
}

}  // namespace
}  // namespace warpix::test
