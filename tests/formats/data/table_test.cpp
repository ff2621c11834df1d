#include "formats/data/table.hpp"

#include <gmock/gmock.h>

#include <random>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

using namespace std::string_literals;

std::vector<double> pairNumbersOf(const std::string& bytes) {
  const std::vector<std::string_view> names = {"x1", "y1", "x2", "y2"};
  const Table table(decodeText(asBytes(bytes)), names);
  const std::vector<size_t> columns = table.requireColumns(names);
  std::vector<double> numbers;
  for (size_t row = 0; row < table.rows(); ++row) {
    for (const size_t column : columns) numbers.push_back(table.number(row, column));
  }
  return numbers;
}

std::string tableProblemOf(const std::string& bytes) {
  try {
    pairNumbersOf(bytes);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Table, ReadsEveryWayOfSavingTheSameNumbers) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : "x1\ty1\tx2\ty2\r\n1.5\t2\t3\t4\r\n-5\t6\t7\t8.25\r\n"s) utf16 += {c, '\0'};
  const std::string forms[] = {
      "x1,y1,x2,y2\n1.5,2,3,4\n-5,6,7,8.25\n",
      "1.5,2,3,4\n-5,6,7,8.25",
      "\xEF\xBB\xBFX1, Y1 ,X2,y2\r\n1.5, 2, 3, 4\r\n\r\n  \r\n-5, 6, 7, 8.25\r\n\r\n",
      "x1,y1,x2,y2\r1.5,2,3,4\r-5,6,7,8.25\r",
      "x1;y1;x2;y2\n1,5;2;3;4\n-5;6;7;8,25\n;;;\n",
      "1,500;2;3;4\n-5;6;7;8,250\n",
      "sep=;\nx1;y1;x2;y2\n1.5;2;3;4\n-5;6;7;8.25\n",
      "1,5\t2\t3\t4\n-5\t6\t7\t8,25\n",
      "  1,5   2 3\t4 \n -5 6  7 8,25\n",
      "\"x1\",\"y1\",\"x2\",\"y2\"\n\"1,5\",\"2\",\"3\",\"4\"\n\"-5\",\"6\",\"7\",\"8,25\"\n",
      "\"Matches, run 3\nExported,2024\n\ny2,note,x2,y1,x1,\n4,\"a \"\"b\"\"\nc\",3,2,1.5,\n8.25,,7,6,-5,\n",
      "Matches of image 12\n1.5 2 3 4\n-5 6 7 8.25\n",
      "# y1 x1 x2 y2\n2 1.5e+00 3 4\n# 0 0 0 0\n6 \u22125 +7 825e-2\n",
      ",x1,y1,x2,y2\n0,1.5,2,3,4\n,x1,y1,x2,y2\n1,-5,6,7,8.25\n",
      utf16,
  };
  for (const std::string& form : forms) {
    EXPECT_EQ(tableProblemOf(form), "no error") << form;
    EXPECT_EQ(pairNumbersOf(form), (std::vector<double>{1.5, 2, 3, 4, -5, 6, 7, 8.25})) << form;
  }
}

TEST(Table, NamesTheLineOfWhatIsWrongOrAmbiguous) {
  const std::pair<std::string, std::string> cases[] = {
      {"x1,y1,x2,y2\n\n1,2,n/a,4\n", "line 3, column x2: 'n/a' is not a number"},
      {"about 1,2,3,4\n5,6,7,8\n", "line 1, column 1: 'about 1' is not a number"},
      {"1,2,3,4\r\n#N/A,2,3,4\r\n", "line 2, column 1"},
      {"1,2,3,4\nnan,2,3,4\n", "line 2, column 1: 'nan' is not finite"},
      {"x1,y1,x2,y2\n1,2,3\n", "line 2, column y2: a number is missing"},
      {"x1,y1,x2,y2,note\n1,2,3,4,\"a\nb\"\n1,,3,4\n", "line 4, column y1: a number is missing"},
      {"x1,y1,x2,y2\n1,5,2,5,3,5,4,5\n", "line 2 has 8 columns, but line 1 has 4; with decimal commas"},
      {"1 2 3 4\n1 2 3\n", "line 2 has 3 columns, but line 1 has 4"},
      {"0,1,2,3,4\n", "line 1 has 5 columns; a table without a header has exactly x1,y1,x2,y2"},
      {"1\t2\t3\t4\n1,234\t2\t3\t4\n", "line 2: the comma in '1,234' may mark decimals or thousands"},
      {"1,5;2;3;4\n1.234;2;3;4\n", "line 1 has '1,5' and line 2 has '1.234'"},
      {"1.234,5;2;3;4\n", "'1.234,5' is not a number"},
      {"x1,y1,x2\n1,2,3\n", "line 1: the header has no column y2"},
      {"x1,y1,x2,y2,X1\n1,2,3,4,5\n", "line 1: two columns are named x1"},
      {"xa,xb,ya,yb\n1,2,3,4\n", "line 1: name the columns x1,y1,x2,y2"},
      {"x1,y1,x2,y2\n1,2,3,\"4\n", "line 2: a quote is not closed"},
      {" \n", "the file is empty"},
      {"just words\n", "neither a row of numbers nor a header"},
      {"1,2\0"s, "not text"},
      {"1,2,3,4\n" + std::string(5000, ','), "line 2 has 4097 columns"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(tableProblemOf(text), testing::HasSubstr(message)) << text;
}

TEST(Table, UndoesCsvFieldForAnyName) {
  constexpr std::string_view kAlphabet = "a1 ,;\t\r\n\"'=+-@#.";
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string name(1 + random() % 4, ' ');
    for (char& c : name) c = kAlphabet[random() % kAlphabet.size()];
    const Table table("file,x\n" + csvField(name) + ",7\n", {"file", "x"});
    ASSERT_EQ(table.rows(), 1) << printable(name);
    ASSERT_EQ(table.text(0, 0), name);
    ASSERT_EQ(table.number(0, 1), 7);
  }
}

TEST(TextFile, DecodesUtf16BeyondTheBasicPlane) {
  EXPECT_EQ(decodeText(asBytes("\xFE\xFF\x00\xE9\x20\xAC\xD8\x3D\xDE\x00"s)), "\u00E9\u20AC\U0001F600");
}

TEST(TextFile, ReplacesUnpairedSurrogates) {
  EXPECT_EQ(decodeText(asBytes("\xFF\xFE\x31\x00\x3D\xD8\x32\x00\x00\xDE\x3D\xD8"s)), "1\uFFFD2\uFFFD\uFFFD");
  EXPECT_EQ(decodeText(asBytes("\xFE\xFF\xD8\x3D\x00\x31"s)), "\uFFFD1");
  EXPECT_EQ(decodeText(asBytes("\xFF\xFE")), "");
  EXPECT_THROW(decodeText(asBytes("\xFF\xFE\x31")), Error);
}

TEST(TextFile, RefusesMoreThanItsLimit) {
  const Bytes bytes((1 << 20) + 1, '1');
  ByteSource fits(bytes);
  EXPECT_EQ(readAtMost(fits, bytes.size()).size(), bytes.size());
  ByteSource tooLarge(bytes);
  EXPECT_THROW(readAtMost(tooLarge, 1 << 20), Error);
  ByteSource endless = ByteSource::open("/dev/zero");
  EXPECT_THROW(readAtMost(endless, 1 << 20), Error);
}

}  // namespace
}  // namespace warpix
