#include <gmock/gmock.h>

#include "core/text.hpp"
#include "formats/data/npy.hpp"
#include "formats/image/image_file.hpp"
#include "io/atomic_file.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class CompareCommand : public ShellTest {
 protected:
  static Image flat(const ImageShape& shape, double value) {
    return makeImage(shape, [&](int, int, int) { return value; });
  }

  /// Grey 100, with 110 at these places.
  static Image spotted(int side, const std::vector<std::pair<int, int>>& spots) {
    Image image = flat({side, side}, 100);
    for (const auto& [x, y] : spots) image.row(y)[x] = 110;
    return image;
  }

  void savePages(const std::string& name, int count, int changedPage) const {
    ThreadPool threads(1);
    AtomicFile file(pathOf(name));
    ImageWriter writer(*findImageFormat("tif"), file, {.pageCount = count}, threads);
    for (int page = 1; page <= count; ++page)
      writer.write(page == changedPage ? spotted(12, {{3, 4}}) : spotted(12, {}));
    writer.finish();
    file.commit();
  }

  template <class T>
  void saveArray(const std::string& name, const NpyShape& shape, const std::vector<T>& values) const {
    MemorySink sink;
    writeNpy(sink, values.data(), shape);
    writeText(name, sink.contents());
  }

  int statusOf(const std::string& arguments) const { return shell("warpix compare " + arguments).status; }

  nlohmann::json recordOf(const std::string& arguments, int status) const {
    const ShellResult result = shell("warpix compare --json " + arguments);
    EXPECT_EQ(result.status, status) << arguments << "\n" << result.out << result.err;
    return result.records().at(0);
  }

  /// One pair of each kind: equal, changed, missing and extra.
  void saveFolders() const {
    for (const char* name :
         {"g/same.png", "a/same.png", "g/sub/changed.png", "g/missing.png", "a/new/extra.png"})
      save(name, spotted(16, {}));
    save("a/sub/changed.png", spotted(16, {{2, 2}}));
  }
};

TEST_F(CompareCommand, OneLevelInOnePixel) {
  save("g.png", imageOf({1, 1, 3}, {10, 20, 30}));
  save("a.png", imageOf({1, 1, 3}, {10, 21, 30}));
  const nlohmann::json record = recordOf("g.png a.png", 1);
  EXPECT_EQ(record["status"], "differs");
  EXPECT_EQ(record["differing"], 1);
  EXPECT_EQ(record["max_difference"], 1);
  EXPECT_NEAR(record["psnr"].get<double>(), 52.90, 0.005);
  EXPECT_TRUE(record.at("ssim").is_null());
  EXPECT_EQ(record["box"].dump(), "[0,0,1,1]");
  EXPECT_EQ(shell("warpix compare g.png a.png").out,
            "a.png: 1 of 1 pixel differs (100%), largest difference 1, PSNR 52.90 dB, box 0,0,1,1\n");
  EXPECT_EQ(statusOf("g.png a.png --min-ssim 0"), 1);
  EXPECT_EQ(statusOf("g.png a.png --tolerance 1"), 0);
}

TEST_F(CompareCommand, EqualPixelsGiveOneRecordWhateverTheBytes) {
  save("g.png", noiseImage({12, 11, 3}, 1));
  save("a.ppm", load("g.png"));
  for (const char* actual : {"g.png", "- < a.ppm", "<(cat a.ppm)"}) {
    EXPECT_EQ(
        recordOf(std::string("g.png ") + actual, 0),
        nlohmann::json::parse(
            R"({"file":"g.png","status":"ok","differing":0,"max_difference":0,"psnr":null,"ssim":1,"box":null})"));
  }
}

TEST_F(CompareCommand, WorksOutOnlyWhatTheOutputNeeds) {
  save("g.png", spotted(16, {}));
  save("a.png", spotted(16, {{8, 8}}));
  EXPECT_THAT(succeed("warpix compare g.png g.png --json --profile").err, Not(HasSubstr("decode")));
  EXPECT_THAT(shell("warpix compare g.png a.png --profile").err,
              AllOf(HasSubstr("difference"), Not(HasSubstr("ssim"))));
}

TEST_F(CompareCommand, NoLimitExcusesAnotherForm) {
  save("g.png", flat({8, 8}, 255));
  save("narrow.png", flat({4, 8}, 255));
  save("deep.png", flat({8, 8, 1, SampleType::U16}, 255));
  save("colour.png", flat({8, 8, 3}, 255));
  savePages("four.tif", 4, 0);
  savePages("five.tif", 5, 0);
  for (const char* pair :
       {"g.png narrow.png", "g.png deep.png", "g.png colour.png", "four.tif five.tif", "five.tif four.tif"}) {
    const nlohmann::json record =
        recordOf(std::string(pair) + " --tolerance 1e9 --max-differing 100% --html r.html", 1);
    EXPECT_THAT(record["message"].get<std::string>(), HasSubstr("where the golden"));
    EXPECT_TRUE(record.at("differing").is_null());
  }
}

TEST_F(CompareCommand, SeesAlphaFloatsNanAndLaterPages) {
  save("opaque.png", imageOf({1, 1, 4}, {0, 0, 0, 255}));
  save("clear.png", imageOf({1, 1, 4}, {0, 0, 0, 0}));
  EXPECT_EQ(recordOf("opaque.png clear.png", 1)["max_difference"], 255);
  const ImageShape floats = {12, 12, 1, SampleType::F32};
  save("5.npy", flat(floats, 5));
  save("500.tif", flat(floats, 500));
  EXPECT_EQ(recordOf("5.npy 500.tif --diff d.png", 1)["max_difference"], 495);
  save("0.npy", flat(floats, 0));
  save("nan.npy", makeImage(floats, [](int x, int y, int) { return x + y == 0 ? NAN : 0; }));
  for (const char* limit : {"--tolerance 1e300", "--min-psnr 0", "--min-ssim 0"})
    EXPECT_EQ(recordOf(std::string("0.npy nan.npy ") + limit, 1)["differing"], 1);
  savePages("g.tif", 5, 0);
  savePages("a.tif", 5, 4);
  const nlohmann::json record = recordOf("g.tif a.tif", 1);
  EXPECT_EQ(record["page"], 4);
  EXPECT_EQ(record["box"].dump(), "[3,4,1,1]");
}

TEST_F(CompareCommand, SeesWhatReadingAsFloatsWouldRound) {
  saveArray<double>("g.npy", {2, 2}, {1, 2, 3, 4});
  saveArray<double>("a.npy", {2, 2}, {1, 2, 3 + 1e-12, 4});
  saveArray<float>("floats.npy", {2, 2}, {1, 2, 3, 4});
  EXPECT_EQ(recordOf("g.npy a.npy", 1)["differing"], 1);
  EXPECT_EQ(statusOf("g.npy a.npy --tolerance 1e-11"), 0);
  EXPECT_EQ(statusOf("g.npy a.npy --ignore 0,1,1,1"), 0);
  EXPECT_EQ(statusOf("g.npy a.npy --ignore 1,0,1,2"), 1);
  EXPECT_EQ(statusOf("g.npy floats.npy"), 1);
  save("floats.tif", load("floats.npy"));
  EXPECT_EQ(statusOf("a.npy floats.tif"), 1);
}

TEST_F(CompareCommand, IgnoredBoxesHideOnlyWhatIsInThem) {
  save("g.png", spotted(10, {}));
  save("a.png", spotted(10, {{2, 2}, {6, 2}}));
  const nlohmann::json record = recordOf("g.png a.png --ignore 2,2,2,2", 1);
  EXPECT_EQ(record["differing"], 1);
  EXPECT_EQ(record["box"].dump(), "[6,2,1,1]");
  EXPECT_NEAR(record["psnr"].get<double>(), 10 * std::log10(255.0 * 255 * 96 / 100), 1e-9);
  EXPECT_EQ(statusOf("g.png a.png --ignore -5,-5,8,8 --ignore 6,2,99,1"), 0);
  EXPECT_EQ(statusOf("g.png a.png --ignore 3,0,3,10 --ignore 50,50,1,1 --max-differing 1"), 1);
}

TEST_F(CompareCommand, EveryLimitThatIsGivenMustHold) {
  save("g.png", spotted(20, {}));
  save("a.png", spotted(20, {{9, 9}, {0, 0}}));  // 0.5% of the pixels, and 51.1 dB.
  for (const char* limits : {"--max-differing 2", "--max-differing 0.5%", "--min-psnr 51", "--min-ssim 0.9",
                             "--tolerance 10", "--max-differing 2 --min-psnr 51 --min-ssim 0.9"})
    EXPECT_EQ(statusOf(std::string("g.png a.png ") + limits), 0) << limits;
  for (const char* limits :
       {"--max-differing 1", "--max-differing 0.49%", "--min-psnr 52", "--min-ssim 1", "--tolerance 9.9",
        "--max-differing 2 --min-psnr 52", "--tolerance 10 --min-ssim 0.9999"})
    EXPECT_EQ(statusOf(std::string("g.png a.png ") + limits), 1) << limits;
}

TEST_F(CompareCommand, FoldersReportMissingExtraAndUnknownFiles) {
  saveFolders();
  writeText("g/model.bin", "1");
  writeText("a/model.bin", "2");
  writeText("a/.hidden", "");
  const ShellResult result = shell("warpix compare g a --tolerance 5");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(split(result.out, '\n'),
              ElementsAre("missing.png: missing: only the golden exists", "model.bin: the bytes differ",
                          "new/extra.png: extra: it has no golden",
                          HasSubstr("sub/changed.png: 1 of 256 pixels"), ""));
  EXPECT_THAT(result.err, HasSubstr("1 ok, 4 differing"));
}

TEST_F(CompareCommand, TablesAndFeatureFilesAreGoldensToo) {
  writeText("g/t.csv", "file,x\na1.png,1.5\n");
  writeText("a/t.csv", "file,x\na1.png,1.75\n");
  succeed("cp $DATA/features/sift-v1.npz g/f.npz; cp $DATA/features/sift-v1-compressed.npz a/f.npz");
  saveArray<float>("g/list.npy", {2}, {1, 2});
  saveArray<float>("a/list.npy", {2}, {1, 2.25});
  succeed("warpix compare g a --tolerance 0.25");
  EXPECT_EQ(shell("warpix compare g a --tolerance 0.2 --min-psnr 1 --json | grep -c differs").out, "2\n");
  EXPECT_EQ(statusOf("g/f.npz $DATA/features/orb-v1.npz --tolerance 1e9"), 1);
}

TEST_F(CompareCommand, AnUnreadableFileIsAnErrorThatNamesItsSide) {
  saveFolders();
  writeText("g/sub/changed.png", readText("a/sub/changed.png").substr(0, 50));
  expectFailure("warpix compare g a --junit r.xml", 3, "golden g/sub/changed.png: ");
  EXPECT_THAT(readText("r.xml"), HasSubstr(R"(tests="4" failures="2" errors="1")"));
}

TEST_F(CompareCommand, WrongUsageDoesNothing) {
  saveFolders();
  succeed("mkdir e1 e2");
  const std::pair<const char*, const char*> kCases[] = {
      {"g", "two files or two folders"},
      {"g a/same.png", "only one is a folder"},
      {"g nowhere", "no such file"},
      {"nowhere a", "no such file"},
      {"e1 e2", "no inputs"},
      {"g a --tolerance -1", "--tolerance"},
      {"g a --max-differing 1.5", "--max-differing"},
      {"g a --max-differing 101%", "--max-differing"},
      {"g a --min-ssim 2", "--min-ssim"},
      {"g a --ignore 1,2,3", "--ignore"},
      {"g a --ignore 1,2,0,4", "--ignore"},
      {"g a --diff d.png", "need a folder"},
      {"g a --diff a/", "also an input"},
      {"g a --html g/same.png", "also an input"},
      {"g/same.png a/same.png --diff g/same.png", "also an input"},
      {"g a --html r --junit r", "both"},
      {"g a --html e1", "--html"},
      {"- a/same.png --update", "pipe"}};
  for (const auto& [arguments, cause] : kCases)
    expectFailure(std::string("warpix compare ") + arguments, 2, cause);
}

TEST_F(CompareCommand, DiffPicturesShowOneLevelInFullColour) {
  for (const char* extension : {".png", ".tif"}) {
    save(std::string("g/x") + extension, imageOf({4, 1, 1, SampleType::U16}, {900, 900, 900, 900}));
    save(std::string("a/x") + extension, imageOf({4, 1, 1, SampleType::U16}, {900, 902, 901, 0}));
  }
  save("g/same.png", spotted(4, {}));
  save("a/same.png", spotted(4, {}));
  // The second run must not take the first one's outputs for extra files.
  for (int run = 0; run < 2; ++run)
    EXPECT_THAT(shell("warpix compare g a --tolerance 1 --ignore 3,0,1,1 --diff a/d/ --html a/r.html").err,
                HasSubstr("1 ok, 2 differing"));
  EXPECT_THAT(filesIn("a/d"), ElementsAre("x.png", "x.tif.png"));
  EXPECT_THAT(samplesOf(load("a/d/x.png")),
              ElementsAre(193, 193, 193, 230, 0, 0, 255, 200, 40, 137, 169, 255));
}

TEST_F(CompareCommand, ReportsPutFailuresFirstAndKeepNamesAsText) {
  const std::string name = "z<script>&\"'\x01\xff\n\xef\xbf\xbf.png";
  saveFolders();
  save("g/" + name, spotted(16, {}));
  save("a/" + name, spotted(16, {{1, 1}}));
  const ShellResult result = shell("warpix compare g a --html r.html --junit r.xml -j1");
  EXPECT_THAT(result.out, HasSubstr(R"(z<script>&"'\x01\xff\x0a)"));
  const std::string escaped = R"(z&lt;script&gt;&amp;&quot;&#39;\x01\xff\x0a\xef\xbf\xbf.png)";
  EXPECT_THAT(readText("r.xml"),
              AllOf(HasSubstr(R"(tests="5" failures="4" errors="0")"), HasSubstr("name=\"" + escaped + "\">"),
                    HasSubstr(R"(name="same.png"/>)")));
  const std::string page = readText("r.html");
  EXPECT_THAT(page,
              AllOf(HasSubstr("4 failed, 1 passed"), Not(HasSubstr("z<script>")), Not(HasSubstr("http:"))));
  EXPECT_LT(page.find(escaped), page.find("same.png"));
  succeed(
      R"(grep -o 'alt="actual"[^>]*' r.html | tail -1 | cut -d, -f2 | tr -d '"' | base64 -d > shown.png)");
  EXPECT_TRUE(sameBytes(load("shown.png"), spotted(16, {{1, 1}})));
  succeed("! warpix compare g a --html r2.html --junit r2.xml -j4; cmp r.html r2.html && cmp r.xml r2.xml");
}

TEST_F(CompareCommand, ThePageShrinksItsPicturesAsItGrows) {
  save("g/0.npy", noiseImage({820, 500, 3}, 1));
  save("a/0.npy", noiseImage({820, 500, 3}, 2));
  succeed("for i in 1 2 3 4 5 6 7; do ln g/0.npy g/$i.npy; ln a/0.npy a/$i.npy; done");
  succeed(
      "! warpix compare g a --html r.html -j1; ! warpix compare g a --html r2.html -j4; cmp r.html r2.html");
  EXPECT_EQ(succeed("grep -c 'alt=\"difference\"' r.html").out, "8\n");
  EXPECT_EQ(succeed("grep '<article' r.html | sed -n '1p;$p' | grep -n preview | cut -c1").out, "2\n");
}

TEST_F(CompareCommand, UpdateCopiesWhatFailsAndDeletesNothing) {
  saveFolders();
  EXPECT_THAT(shell("warpix compare g a --update -n --html r.html").out, HasSubstr("would be updated"));
  EXPECT_FALSE(exists("g/new") || exists("r.html"));
  // A link to the old golden shows that it was replaced and not written over.
  succeed("ln g/sub/changed.png old.png");
  EXPECT_EQ(statusOf("g a --update"), 1);
  EXPECT_THAT(filesIn("g"), ElementsAre("missing.png", "new/extra.png", "same.png", "sub/changed.png"));
  EXPECT_EQ(readText("g/sub/changed.png"), readText("a/sub/changed.png"));
  EXPECT_TRUE(sameBytes(load("old.png"), spotted(16, {})));
  succeed("rm g/missing.png && warpix compare g a");
  EXPECT_EQ(recordOf("first a --update", 0)["updated"], true);
  succeed("diff -r first a && warpix compare one.png - --update < a/same.png && cmp one.png a/same.png");
}

TEST_F(CompareCommand, UpdateNeverAcceptsADamagedImage) {
  save("g/old.png", spotted(16, {}));
  save("whole.png", noiseImage({32, 32}, 1));
  for (const char* name : {"a/old.png", "a/new.png"}) writeText(name, readText("whole.png").substr(0, 500));
  expectFailure("warpix compare g a --update", 3, "2 failed");
  EXPECT_THAT(filesIn("g"), ElementsAre("old.png"));
  EXPECT_EQ(load("g/old.png").width(), 16);
}

TEST_F(CompareCommand, TheGpuGivesTheFiguresOfTheCpu) {
  WARPIX_NEED_GPU();
  for (const SampleType type : kAllSampleTypes) {
    save(std::string("g/") + depthName(type) + ".npy", noiseImage({333, 211, 3, type}, 1));
    save(std::string("a/") + depthName(type) + ".npy", noiseImage({333, 211, 3, type}, 2));
  }
  const std::string command = "warpix compare g a --json --ignore 20,30,150,40 --device ";
  const ShellResult gpu = shell(command + "cuda");
  EXPECT_EQ(gpu.status, 1) << gpu.err;
  EXPECT_EQ(gpu.out, shell(command + "cpu").out);
}

}  // namespace
}  // namespace warpix::test
