#include "io/atomic_file.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

class Faults : public ShellTest {
 protected:
  Faults() { save("in/a.png", noiseImage({200, 200, 3}, 1)); }

  /// Makes pages.npy, a sparse file of 10 GB.
  static std::string manyPages() {
    return R"(header="{'descr':'|u1','fortran_order':False,'shape':(10000,1000,1000,1)}"
              printf '\x93NUMPY\1\0\x76\0%-117s\n' "$header" > pages.npy; truncate -s +10000000000 pages.npy
           )";
  }

  /// Starts a run of minutes, and waits until it has opened its output. Its process is then in $run.
  static std::string longRun() {
    return manyPages() + R"(
              warpix transform --scale 0.01 --antialias --size 10x10 pages.npy -o out/ --device cpu & run=$!
              writing() { readlink /proc/$run/fd/* | grep -c "^$(pwd -P)/out/."; }
              for i in {1..2000}; do writing && break; sleep 0.01; done
              writing || { kill $run; exit 1; }
           )";
  }

  /// The same over an older output, which takes a temporary name.
  std::string longReplacingRun() const {
    writeText("out/pages.npy", "older");
    return longRun() + "compgen -G 'out/.warpix-*' || { kill $run; exit 1; }\n";
  }

  /// Root reads and writes anything, unless it gives up the capabilities for that.
  static std::string unprivileged(const std::string& command) {
    return "$([ $UID != 0 ] || echo setpriv --bounding-set=-dac_override,-dac_read_search) " + command;
  }
};

TEST_F(Faults, InterruptingLeavesNoFile) {
  EXPECT_EQ(shell(longRun() + "kill -INT $run; wait $run").status, 130);
  EXPECT_TRUE(filesIn("out").empty());
}

TEST_F(Faults, TerminatingLeavesNoFile) {
  EXPECT_EQ(shell(longRun() + "kill -TERM $run; wait $run").status, 143);
  EXPECT_TRUE(filesIn("out").empty());
}

TEST_F(Faults, EndingARunKeepsTheOlderOutputAndNoOtherFile) {
  for (const auto& [signal, status] : {std::pair{"INT", 130}, {"TERM", 143}}) {
    EXPECT_EQ(shell(longReplacingRun() + "kill -" + signal + " $run; wait $run").status, status);
    EXPECT_EQ(filesIn("out"), std::vector<std::string>{"pages.npy"});
    EXPECT_EQ(readText("out/pages.npy"), "older");
  }
}

TEST_F(Faults, ResumeClearsWhatAKilledRunLeftAndSparesALiveOne) {
  EXPECT_EQ(shell(longReplacingRun() + "kill -KILL $run; wait $run").status, 137);
  ASSERT_EQ(filesIn("out").size(), 2U);
  EXPECT_EQ(readText("out/pages.npy"), "older");

  writeText("out/live.txt", "older");
  AtomicFile live(pathOf("out/live.txt"));
  live.write("still writing");
  ASSERT_EQ(filesIn("out").size(), 4U);
  succeed("warpix rotate -a 5 in -o out/ --resume");
  live.commit();
  EXPECT_EQ(filesIn("out"), (std::vector<std::string>{"a.png", "live.txt", "pages.npy"}));
  EXPECT_EQ(readText("out/live.txt"), "still writing");
}

TEST_F(Faults, AFailedWriteLeavesNoNewOutput) {
  expectFailure("ulimit -f 8; warpix rotate -a 5 in -o out", 3,
                "in/a.png: cannot write out/a.png: File too large");
  EXPECT_TRUE(filesIn("out").empty());
}

TEST_F(Faults, AFailedWriteKeepsTheOlderOutput) {
  writeText("out/a.png", "older");
  expectFailure("ulimit -f 8; warpix rotate -a 5 in -o out", 3,
                "in/a.png: cannot write out/a.png: File too large");
  EXPECT_EQ(filesIn("out"), std::vector<std::string>{"a.png"});
  EXPECT_EQ(readText("out/a.png"), "older");
  expectFailure("warpix rotate -a 5 in > /dev/full", 3, "stdout: cannot write: No space left on device");
}

TEST_F(Faults, AReplacedOutputKeepsItsPermissions) {
  EXPECT_EQ(
      succeed("touch b.png; chmod 600 b.png; warpix rotate -a 5 in/a.png -o b.png; stat -c %a b.png").out,
      "600\n");
}

TEST_F(Faults, ClosedStandardStreamsReachNoOutput) {
  writeText("in/bad.png", "text");
  succeed(
      "warpix corners in -o open.csv || true; warpix corners in -o closed.csv <&- >&- 2>&- || true; cmp "
      "open.csv closed.csv");
  EXPECT_EQ(shell("warpix rotate -a 5 in/a.png >&-").status, 3);
}

TEST_F(Faults, AClosedPipeEndsTheRunQuietly) {
  const ShellResult result = shell("warpix rotate -a 5 in in in in | head -c 10");
  EXPECT_EQ(result.status, 141);
  EXPECT_EQ(result.err, "");
}

TEST_F(Faults, UnreadableFilesAndFoldersAndAReadOnlyOutputAreNamed) {
  if (shell(unprivileged("true")).status != 0) GTEST_SKIP() << "cannot give up root's capabilities";
  succeed("mkdir in/shut locked; cp in/a.png in/b.png; chmod 0 in/b.png in/shut; chmod 555 locked");
  const std::string run = unprivileged("warpix rotate -a 5 in -o ");
  expectFailure(run + "out", 3, "in/b.png: cannot read: Permission denied");
  expectFailure(run + "out", 3, "in/shut: cannot list the folder: Permission denied");
  EXPECT_EQ(filesIn("out"), std::vector<std::string>{"a.png"});
  expectFailure(run + "locked", 3, "cannot write locked/a.png: Permission denied");
  succeed("chmod 755 in/shut");
}

TEST_F(Faults, LinkLoopsAndPipesInAFolderHoldNothingUp) {
  succeed(
      "mkdir in/sub; cp in/a.png beside.png; ln -s .. in/up; ln -s .. in/sub/up; ln -s loop.png in/loop.png; "
      "ln -s nowhere in/gone.png; mkfifo "
      "in/pipe.png");
  const auto records = shell("warpix rotate -a 5 in -o out --json").records();
  ASSERT_EQ(records.size(), 4U);
  EXPECT_EQ(records[1]["message"], "cannot read: No such file or directory");
  EXPECT_EQ(records[2]["message"], "cannot read: Too many levels of symbolic links");
  EXPECT_EQ(records[3]["message"], "not a regular file");
  EXPECT_EQ(filesIn("out"), std::vector<std::string>{"a.png"});
}

TEST_F(Faults, WhatIsOverALimitIsRefusedWithoutAllocating) {
#ifdef WARPIX_SANITIZED
  GTEST_SKIP() << "sanitizers need more address space than ulimit -v allows";
#endif
  writeText("huge.pgm", "P5 60000 60000 255 data");
  const std::string limited = "ulimit -v 400000; warpix transform -j 2 -a 5 -o out/ ";
  expectFailure(limited + "huge.pgm", 3, "--max-pixels");
  expectFailure(limited + "< huge.pgm", 3, "--max-pixels");
  expectFailure(limited + "in --max-pixels 39999", 3, "over the limit of 39999 pixels (--max-pixels)");
  expectFailure(limited + "in --size 30000x30000", 3, "in/a.png: out of memory");
  succeed(limited + "in");
  // Far more pages than the address space could hold flow through to stdout.
  EXPECT_EQ(
      shell(manyPages() + "ulimit -v 400000; warpix rotate -j 2 -a 0 pages.npy | head -c 500M | wc -c").out,
      "524288000\n");
}

}  // namespace
}  // namespace warpix::test
