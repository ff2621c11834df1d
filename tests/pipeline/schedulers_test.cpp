// The recipes of docs/sharding.md.
#include <fmt/core.h>

#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

class Schedulers : public ShellTest {
 protected:
  static constexpr size_t kPhotos = 24;

  void SetUp() override {
    if (shell("test -f $DATA/../docs/sharding.md").status != 0) GTEST_SKIP() << "needs the source tree";
    for (size_t i = 0; i < kPhotos; ++i) save(fmt::format("photos/{}.png", i), noiseImage({24, 16, 3}, i));
    succeed("warpix rotate -a 5 photos -o whole");
  }

  /// How many records of these files have this status.
  size_t countOf(const std::string& status, const std::string& files) const {
    size_t count = 0;
    for (const auto& record : shell("cat " + files).records()) count += record["status"] == status ? 1 : 0;
    return count;
  }
};

TEST_F(Schedulers, GnuParallelGivesTheWholeRunAndFinishesIt) {
  if (shell("parallel --version").status != 0) GTEST_SKIP() << "needs GNU parallel";
  const std::string recipe =
      "HOME=$PWD; . <(grep -A1 '^    seq ' $DATA/../docs/sharding.md); diff -r whole out";
  succeed(recipe);
  EXPECT_EQ(countOf("ok", "records.json"), kPhotos);
  succeed("rm out/3.png out/4.png; " + recipe);
  EXPECT_EQ(countOf("ok", "records.json"), 2U);
  EXPECT_EQ(countOf("skipped", "records.json"), kPhotos - 2);
}

TEST_F(Schedulers, TasksOfASlurmArrayGiveTheWholeRunAndCanBeRepeatedAlone) {
  const std::string task =
      "task() { SLURM_ARRAY_TASK_ID=$1 bash $DATA/../docs/shards.sbatch 3 rotate -a 5 photos/ -o out/; }\n";
  succeed(task + "for k in 0 1 2; do task $k; done; diff -r whole out");
  EXPECT_EQ(countOf("ok", "shard-*.json"), kPhotos);
  const std::string lost = shell("cat shard-1.json").records().at(0)["output"];
  succeed(task + "rm " + lost + "; task 1; diff -r whole out");
  EXPECT_EQ(countOf("ok", "shard-1.json"), 1U);
}

}  // namespace
}  // namespace warpix::test
