#include "tests/support/data.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

class Goldens : public ShellTest {
 protected:
  /// Fails unless every golden was compared, and passed.
  void expectTheGoldens(const std::string& flags, const std::string& actual) const {
    const std::vector<nlohmann::json> records =
        succeed("warpix compare --json " + flags + " $DATA/goldens " + actual).records();
    EXPECT_GE(records.size(), 40U);
    EXPECT_EQ(records.size(), filesIn(projectData("goldens")).size());
    for (const nlohmann::json& record : records) EXPECT_EQ(record["status"], "ok") << record;
  }
};

TEST_F(Goldens, EveryCommandGivesThemOnTheCpu) {
  succeed("WARPIX_DEVICE=cpu bash $DATA/goldens.sh actual");
  expectTheGoldens("", "actual");
}

TEST_F(Goldens, TheGpuGivesThemInTheBytesOfTheCpu) {
  WARPIX_NEED_GPU();
  succeed("for d in cpu cuda; do WARPIX_DEVICE=$d bash $DATA/goldens.sh $d; done; diff -r cpu cuda");
  expectTheGoldens("--device cuda", "cuda");
}

TEST_F(Goldens, NoCommandIsLeftOut) {
  succeed(
      R"(commands=$(warpix --help | sed -n 's/^  \([a-z]*\) .*/\1/p' | grep -vxE 'info|completion|manual|warpix')
         [ $(wc -w <<<$commands) -ge 17 ]
         for c in $commands; do grep "warpix $c " $DATA/goldens.sh; done)");
}

}  // namespace
}  // namespace warpix::test
