#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using Names = std::vector<std::string>;

class Folders : public ShellTest {
 protected:
  void addImages(const Names& names) const {
    for (const std::string& name : names) save(name, noiseImage({24, 16, 3}, 1));
  }

  /// A field of each record that `warpix rotate` prints.
  Names fieldOfRun(const std::string& flags, const char* field = "file") const {
    Names values;
    for (const auto& record : shell("warpix rotate -a 90 --json " + flags).records())
      values.push_back(record.value(field, ""));
    return values;
  }
};

TEST_F(Folders, AreReadRecursivelyInBytewiseOrder) {
  addImages({"in/b/x.png", "in/a/x.png", "in/a-b.PNG", "in/Z.jpg", "in/._x.jpg", "in/.cache/y.png",
             "in/out/old.png"});
  writeText("in/notes.txt", "no image");
  EXPECT_EQ(fieldOfRun("in -o in/out"), (Names{"Z.jpg", "a-b.PNG", "a/x.png", "b/x.png"}));
  EXPECT_EQ(filesIn("in/out"), (Names{"Z.jpg", "a-b.PNG", "a/x.png", "b/x.png", "old.png"}));
}

TEST_F(Folders, ListedPathsKeepTheirRelativeNames) {
  addImages({"in/a.png", "in/b.png", "in/c.png"});
  writeText("lines", "./in/a.png\r\n\r\nin/../in/b.png\r\n" + pathOf("in/c.png"));
  EXPECT_EQ(fieldOfRun("--list lines -o out"), (Names{"in/a.png", "b.png", "c.png"}));
  EXPECT_EQ(fieldOfRun("--list - -o out < <(printf 'in/b.png\\0in/a.png\\0')"),
            (Names{"in/b.png", "in/a.png"}));
}

TEST_F(Folders, AListIsReadAsEditorsSaveIt) {
  addImages({"a.png", "caf\xC3\xA9 .png"});
  for (const char* filter : {"cat", "tr '\\n' '\\r'", "iconv -f UTF-8 -t UTF-16", "sed 's/$/\\r/'"}) {
    succeed(std::string("printf 'a.png\\n \\t\\n\\ncaf\xC3\xA9 .png\\n' | ") + filter + " > list");
    EXPECT_EQ(fieldOfRun("--list list -o out"), (Names{"a.png", "caf\xC3\xA9 .png"})) << filter;
  }
  expectFailure("warpix rotate -a 5 --list /dev/zero -o out", 2, "/dev/zero: the file is larger than");
}

TEST_F(Folders, LinksDoNotMultiplyATree) {
  for (int i = 0; i < 10; ++i) addImages({"in/" + std::to_string(i) + "/a.png"});
  succeed(
      "for i in {0..9}; do for j in {0..9}; do ln -s ../$j in/$i/to$j; done; done\n"
      "mkdir view; ln -s ../in/0 view/train; ln -s ../in/0 view/val");
  const Names own = fieldOfRun("in -o out");
  ASSERT_EQ(own.size(), 10U);
  EXPECT_EQ(own[9], "9/a.png");
  const Names seen = fieldOfRun("view -o out");
  ASSERT_EQ(seen.size(), 20U);
  EXPECT_EQ(seen[0], "train/a.png");
  EXPECT_EQ(seen[10], "val/a.png");
}

TEST_F(Folders, TheSummaryCountsImagesThatCannotBeRead) {
  addImages({"in/a.png"});
  const ShellResult result = succeed("touch in/{b.jp2,c.JP2,d.exr,e.txt}; warpix rotate -a 5 in -o out");
  EXPECT_NE(result.err.find("3 images that warpix cannot read (EXR: 1, JPEG 2000: 2)"), std::string::npos)
      << result.err;
  expectFailure("rm in/a.png; warpix rotate -a 5 in -o out", 2, "JPEG 2000: 2");
}

TEST_F(Folders, OddNamesAreTakenLiterally) {
  const Names names = {"-x.png",        "50%d.png", "[a,b].png", "caf\xC3\xA9 \"1\".JPG",
                       "new\nline.png", "x[1].jpg", "\xFF.png"};
  for (const std::string& name : names) addImages({"in/" + name});
  EXPECT_EQ(fieldOfRun("in -o out", "file_hex"), (Names{"", "", "", "", "", "", "ff2e706e67"}));
  EXPECT_EQ(filesIn("out"), names);
  succeed("cd in; warpix rotate -a 90 -o ../named/ -- *; diff -r ../out ../named");
  writeText("\x1B[2J.png", "text");
  expectFailure("warpix rotate -a 1 *.png -o out", 3, "warpix: \\x1b[2J.png: ");
}

TEST_F(Folders, TheContentDecidesTheFormat) {
  addImages({"a.png"});
  succeed("mv a.png a.JPEG; warpix rotate -a 0 a.JPEG -o out/; cmp a.JPEG out/a.JPEG");
}

TEST_F(Folders, ClashesAreRefusedBeforeAnyWork) {
  addImages({"in/a.png", "in/x.jpg", "in/x.png", "other/a.png"});
  expectFailure("warpix rotate -a 5 in -f png -o out", 2, "out/x.png: both in/x.jpg and in/x.png");
  expectFailure("warpix rotate -a 5 in other -o out", 2, "out/a.png");
  expectFailure("mkdir -p o/in; ln -s in o/other; ls */a.png | warpix rotate -a 5 --list - -o o", 2, "both");
  expectFailure("warpix rotate -a 5 in -o one.png", 2, "one.png");
  expectFailure("warpix rotate -a 5 in -o in", 2, "also an input");
  expectFailure("ln -s in link; warpix rotate -a 5 in/a.png -o link/", 2, "also an input");
  expectFailure("warpix rotate -a 5 in/a.png -o new/../in/a.png", 2, "also an input");
  expectFailure("warpix rotate -a 5 -o in/a.png < in/a.png", 2, "also an input");
  expectFailure("warpix rotate -a 5 in/a.png -f jpg -o one.png", 2, "contradicts");
  expectFailure("warpix rotate -a 5 in/a.png --json", 2, "--json needs -o");
  expectFailure("mkdir empty; warpix rotate -a 5 empty -o out", 2, "no inputs");
  expectFailure("warpix rotate -a 5 -o out", 2, "no inputs");
  EXPECT_FALSE(exists("out") || exists("one.png"));
}

TEST_F(Folders, EachBadFileIsNamedAndTheRestAreWritten) {
  const Names cut = {"half.bmp", "half.jpg", "half.ppm", "half.tga"};
  for (const std::string& name : cut) {
    save("in/" + name, noiseImage({64, 64, 3}, 2));
    writeText("in/" + name, readText("in/" + name).substr(0, readText("in/" + name).size() / 2));
  }
  addImages({"in/a.png", "in/z.png"});
  std::string damaged = readText("in/a.png");
  damaged[damaged.size() / 2] ^= 1;
  writeText("in/damaged.png", damaged);
  writeText("in/empty.png", "");
  writeText("in/text.jpg", "not an image");
  const ShellResult result = shell("warpix rotate -a 5 in -o out --json");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(filesIn("out"), (Names{"a.png", "z.png"}));
  ASSERT_EQ(result.records().size(), 9U);
  for (const auto& record : result.records()) {
    if (record["status"] == "ok") continue;
    const std::string line =
        "warpix: in/" + record.value("file", "") + ": " + record.value("message", "?") + "\n";
    EXPECT_NE(result.err.find(line), std::string::npos) << line;
  }
  EXPECT_NE(result.err.find("2 ok, 7 failed"), std::string::npos) << result.err;
  EXPECT_EQ(fieldOfRun("in -o fast -j 1 --fail-fast", "status"), (Names{"ok", "error"}));
}

TEST_F(Folders, ResumeSkipsWhatIsUpToDateAndStillRecordsIt) {
  addImages({"in/a.png", "in/b.png", "in/c.png"});
  const Names outputs = fieldOfRun("in -o out", "output");
  succeed("rm out/a.png; touch -d 2001-01-01 out/b.png; echo kept > out/c.png");
  const auto records = succeed("warpix rotate -a 90 in -o out --json --resume").records();
  EXPECT_EQ(records.at(0)["status"], "ok");
  EXPECT_EQ(records.at(1)["status"], "ok");
  EXPECT_EQ(records.at(2)["status"], "skipped");
  for (const char* field : {"matrix", "size", "output_size"})
    EXPECT_EQ(records.at(2)[field], records.at(0)[field]);
  EXPECT_EQ(readText(outputs.at(2)), "kept\n");
}

TEST_F(Folders, ADryRunWritesNothing) {
  addImages({"in/a.png"});
  EXPECT_EQ(succeed("warpix rotate -a 5 -n in -f jpg -o out").out, "in/a.png -> out/a.jpg\n");
  EXPECT_FALSE(exists("out"));
}

TEST_F(Folders, ShardsTogetherAreTheWholeRun) {
  addImages({"in/a.png", "in/b.png", "in/c.png", "in/d/e.png", "in/f.png"});
  const ShellResult result = succeed(
      "for k in {0..7}; do warpix rotate -a 5 in -o parts --shard $k/8 --json; done\n"
      "warpix rotate -a 5 in -o whole; diff -r parts whole");
  EXPECT_EQ(result.records().size(), 5U);
}

TEST_F(Folders, ManySmallFilesComeOutAsIfOneAtATime) {
  constexpr int kFiles = 3000;
  succeed(
      "mkdir in; for i in {1000..3999}; do printf 'P5 2 2 255 %s' $i > in/$i.pgm; done\n"
      "warpix rotate -a 180 in -o out -j 8");
  for (int i = 1000; i < 1000 + kFiles; ++i) {
    const std::string digits = std::to_string(i);
    ASSERT_TRUE(readText("out/" + digits + ".pgm").ends_with(std::string(digits.rbegin(), digits.rend())))
        << i;
  }
}

TEST_F(Folders, FramesPassFromStdinToStdoutOrToAFolder) {
  addImages({"a.ppm"});
  succeed(
      "for i in {1..10}; do cat a.ppm; done > ten\n"
      "warpix rotate -a 90 < ten | warpix rotate -a -90 | cmp - ten");
  const ShellResult cut = shell("head -c -5 ten | warpix rotate -a 90 -o frames -f png");
  EXPECT_EQ(cut.status, 3);
  EXPECT_NE(cut.err.find("warpix: frame-000009: "), std::string::npos) << cut.err;
  EXPECT_EQ(filesIn("frames").size(), 9U);
  EXPECT_TRUE(exists("frames/frame-000008.png"));
  expectFailure("warpix rotate -a 90 -o one.png < ten", 3, "holds the first frame alone");
}

TEST_F(Folders, PagesAndImagesReachStdoutInInputOrder) {
  for (int i = 0; i < 3; ++i) save(std::to_string(i) + ".ppm", noiseImage({90 - 40 * i, 70, 3}, i));
  succeed(
      "cat 1.ppm 2.ppm 1.ppm > clip.ppm; files='0.ppm clip.ppm 2.ppm clip.ppm 0.ppm'\n"
      "for memory in 1K 1G; do warpix rotate -a 0 -j 4 --memory $memory $files | cmp - <(cat $files); done");
}

TEST_F(Folders, AFrameIsAnsweredBeforeTheNextArrives) {
  addImages({"a.ppm"});
  succeed(
      "mkfifo to from; warpix rotate -a 0 < to > from & exec 3> to 4< from\n"
      "cat a.ppm >&3; timeout 20 head -c $(stat -c %s a.ppm) <&4 | cmp - a.ppm; exec 3>&-; wait $!");
}

TEST_F(Folders, AnImageNeverGoesToATerminal) {
  addImages({"a.png"});
  if (shell("script -qec true /dev/null").status != 0) GTEST_SKIP() << "script cannot open a terminal here";
  EXPECT_EQ(shell("script -qec 'warpix rotate -a 5 a.png' /dev/null").status, 2);
  EXPECT_NE(succeed("script -qec 'warpix rotate -a 5 a.png -o b.png' /dev/null").out.find("] 1/1 "),
            std::string::npos);
}

}  // namespace
}  // namespace warpix::test
