#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <future>

#include "core/error.hpp"
#include "io/atomic_file.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

/// A system call that fails with `error` whenever one of its arguments has any of `bits`.
struct FailingCall {
  uint32_t number;
  uint32_t argument;
  uint32_t bits;
  uint32_t error;
};

constexpr FailingCall kNoUnnamedFiles{SYS_openat, 2, O_TMPFILE & ~O_DIRECTORY, EOPNOTSUPP};
constexpr FailingCall kNoLinks{SYS_linkat, 4, ~0U, EPERM};
constexpr FailingCall kLinksOnlyByProc{SYS_linkat, 4, AT_EMPTY_PATH, ENOENT};

/// Stands in for another kernel or file system, on a thread of its own. False if this kernel cannot.
bool runWith(const FailingCall& call, const std::function<void()>& work) {
  std::array<sock_filter, 6> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call.number, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, uint32_t(offsetof(seccomp_data, args)) + 8 * call.argument),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, call.bits, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | call.error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{uint16_t(steps.size()), steps.data()};
  const auto filtered = [&] {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
      return false;
    work();
    return true;
  };
  return std::async(std::launch::async, filtered).get();
}

class Files : public ShellTest {
 protected:
  using Names = std::vector<std::string>;

  bool hasUnnamedFiles() const { return close(open(pathOf("").c_str(), O_TMPFILE | O_RDWR, 0600)) == 0; }

  /// Writes one file and abandons another, in a new folder. Each has this many names until then.
  void expectWholeOrNothing(size_t temporaries) const {
    {
      AtomicFile kept(pathOf("new/folder/kept"));
      AtomicFile dropped(pathOf("new/folder/dropped"));
      kept.write("first, second");
      kept.seek(0);
      kept.write("FIRST");
      dropped.write("never");
      EXPECT_FALSE(kept.isDirect());
      EXPECT_FALSE(exists("new/folder/kept"));
      EXPECT_EQ(filesIn("new").size(), 2 * temporaries);
      kept.commit();
    }
    EXPECT_EQ(filesIn("new/folder"), Names{"kept"});
    EXPECT_EQ(readText("new/folder/kept"), "FIRST, second");
    for (const char* name : {"new/first", "new/second"}) {
      writeText(name, name);
      EXPECT_EQ(readText(name), name);
    }
    EXPECT_EQ(filesIn("new"), (Names{"first", "folder/kept", "second"}));
    EXPECT_EQ(succeed("touch usual; stat -c %a usual new/second new/folder/kept | uniq | wc -l").out, "1\n");
  }

  std::string writeNumbers(const std::string& name, size_t size) const {
    std::string text;
    while (text.size() < size) text += std::to_string(text.size()) + ' ';
    text.resize(size);
    writeText(name, text);
    return text;
  }
};

TEST_F(Files, ANewFileHasNoNameUntilItIsWhole) {
  if (!hasUnnamedFiles()) GTEST_SKIP() << "this file system lacks O_TMPFILE";
  expectWholeOrNothing(0);
}

TEST_F(Files, AnOlderKernelLinksThroughProc) {
  if (!hasUnnamedFiles() || !runWith(kLinksOnlyByProc, [&] { expectWholeOrNothing(0); })) GTEST_SKIP();
}

TEST_F(Files, AFileSystemWithoutLinksGetsACopy) {
  if (!hasUnnamedFiles() || !runWith(kNoLinks, [&] { expectWholeOrNothing(0); })) GTEST_SKIP();
}

TEST_F(Files, AFileSystemWithoutUnnamedFilesGetsTemporaryNames) {
  if (!runWith(kNoUnnamedFiles, [&] { expectWholeOrNothing(1); })) GTEST_SKIP();
}

TEST_F(Files, AFailureToWriteOrCloseIsReportedAndLeavesNothing) {
  writeText("out/first", "text");
  for (const FailingCall& call : {FailingCall{SYS_writev, 2, ~0U, ENOSPC}, {SYS_close, 0, ~0U, EIO}}) {
    if (!runWith(call, [&] { EXPECT_THROW(writeText("out/second", "text"), Error); })) GTEST_SKIP();
    EXPECT_EQ(filesIn("out"), Names{"first"});
  }
}

TEST_F(Files, TheLastOfTwoWritersWins) {
  AtomicFile slow(pathOf("out/a"));
  slow.write("slow");
  writeText("out/a", "quick, and longer");
  slow.commit();
  EXPECT_EQ(readText("out/a"), "slow");
  EXPECT_EQ(filesIn("out"), Names{"a"});
}

TEST_F(Files, ANameThatIsTooLongIsReported) {
  EXPECT_THROW(writeText("out/" + std::string(300, 'a'), "text"), Error);
  EXPECT_EQ(filesIn("out"), Names{});
}

TEST_F(Files, PiecesJoinInNewFilesReplacedOnesAndPipes) {
  const std::string text = writeNumbers("replaced", 4000);
  std::vector<ByteSpan> pieces;
  for (size_t at = 0; at < text.size(); at += 2) {
    pieces.insert(pieces.end(), {asBytes(text).subspan(at, 2), ByteSpan()});  // More than one call takes.
  }
  succeed("echo older > replaced; chmod 640 replaced; mkfifo pipe");
  const int reader = open(pathOf("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  // After a new file, the next is first tried as a new one too.
  for (const char* name : {"new", "replaced", "other", "pipe"}) writeFileAtomically(pathOf(name), pieces);
  EXPECT_EQ(readText("new"), text);
  EXPECT_EQ(readText("replaced"), text);
  EXPECT_EQ(succeed("stat -c %a replaced").out, "640\n");
  std::string piped(text.size(), ' ');
  EXPECT_EQ(read(reader, piped.data(), piped.size()), text.size());
  EXPECT_EQ(piped, text);
  EXPECT_TRUE(AtomicFile(pathOf("pipe")).isDirect());
  close(reader);
}

TEST_F(Files, SourcesOfAnySizeReadAndSeek) {
  for (const size_t size : {0, 1, 16'384, 262'144, 262'145, 1'000'000}) {
    const std::string text = writeNumbers("numbers", size);
    ByteSource source = ByteSource::open(pathOf("numbers"));
    EXPECT_EQ(asText(source.peek(32)), text.substr(0, 32));
    for (const size_t position : {size_t(0), size / 2, size, size / 3, size_t(0)}) {
      source.seek(position);
      EXPECT_TRUE(asText(source.rest()) == text.substr(position)) << position << " of " << size;
      EXPECT_EQ(source.get(), -1);
    }
  }
}

TEST_F(Files, ASmallFileIsReadAtOnceAndALargeOneOnDemand) {
  const std::string text = writeNumbers("small", 200'000);
  writeNumbers("large", 1'000'000);
  ByteSource small = ByteSource::open(pathOf("small"));
  ByteSource large = ByteSource::open(pathOf("large"));
  small.peek(1);
  large.peek(1);
  succeed("truncate -s 0 small large");
  EXPECT_TRUE(asText(small.rest()) == text);
  EXPECT_LE(large.rest().size(), 65'536);
}

TEST_F(Files, ASourceIsReadBeyondTheSizeThatItClaims) {
  ByteSource source = ByteSource::open("/proc/self/status");
  EXPECT_TRUE(asText(source.rest()).starts_with("Name:"));
}

}  // namespace
}  // namespace warpix::test
