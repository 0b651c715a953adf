#include <rapidcheck.h>

#include "core/text.h"
#include "support.h"

namespace randlearn::test {
namespace {

Table parse(const std::string& text, const CsvOptions& options = {}) {
  const Folder folder;
  return read_csv(folder.write("data.csv", text), options);
}

testing::AssertionResult rejects(const std::string& text,
                                 std::initializer_list<std::string> parts) {
  return refuses<DataError>([&] { parse(text); }, parts);
}

TEST(Csv, ReadsNumbersCategoriesAndGaps) {
  const Table table =
      parse("\xEF\xBB\xBFsex, length\r\nM,+1.5e1\r\n\r\n\"F, \"\"x\"\"\n\",NA\r\n?,-2");
  ASSERT_EQ(table.rows(), 3);
  EXPECT_EQ(table[0].name(), "sex");
  EXPECT_EQ(table[0].levels(), (std::vector<std::string>{"F, \"x\"\n", "M"}));
  EXPECT_EQ(table[0].code(0), 1);
  EXPECT_TRUE(table[0].is_missing(2));
  EXPECT_EQ(table[1].number(0), 15);
  EXPECT_TRUE(table[1].is_missing(1));
  EXPECT_TRUE(table.place(2, 1).ends_with("data.csv, line 6, column \"length\""));
}

TEST(Csv, OptionsSettleTypesAndGaps) {
  const Table table = parse("zip,v\n10,-999\n20,1\n10,none\n",
                            {.missing = {"-999", "none"}, .categorical = {"zip"}});
  EXPECT_TRUE(table[0].is_categorical());
  EXPECT_TRUE(table[1].is_missing(0) && table[1].is_missing(2));
}

TEST(Csv, ABlankLineInALoneColumnIsAMissingValue) {
  const Table table = parse("x\r\n1\r\n\r\n3\r\n\r\n");
  ASSERT_EQ(table.rows(), 3);
  EXPECT_TRUE(table[0].is_missing(1));
}

TEST(Csv, ErrorsNameThePlaceAndTheCause) {
  EXPECT_TRUE(rejects("", {"data.csv", "empty"}));
  EXPECT_TRUE(rejects("a,b\n", {"no rows"}));
  EXPECT_TRUE(rejects("a,b\n1,2\n3\n", {"line 3", "1 cell", "header has 2"}));
  EXPECT_TRUE(rejects("a,b\n1,2\n3,4,5\n", {"line 3", "3 cells"}));
  EXPECT_TRUE(rejects("a,b\n1,2\n3,12O0\n5,6\n", {"line 3", "\"b\"", "\"12O0\" is not a number"}));
  EXPECT_TRUE(rejects("a,b\n1,\"2,5\"\n3,\"4,5\"\n", {"line 2", "\"2,5\" is not a number"}));
  EXPECT_TRUE(rejects("a,b\n1,\"x\n", {"line 2", "quote"}));
  EXPECT_TRUE(rejects("a,a\n1,2\n", {"\"a\"", "two columns"}));
  EXPECT_TRUE(rejects("M,0.4,15\nF,0.5,7\nM,0.3,9\n", {"first row is data"}));
  EXPECT_TRUE(rejects("a;b\n1;2\n", {"line 1", "no commas"}));
  EXPECT_TRUE(rejects("3.5,2\n1,2\n", {"line 1", "header"}));
  EXPECT_TRUE(rejects("a,b\n1,caf\xE9\n", {"line 2", "UTF-8"}));
  EXPECT_TRUE(refuses<FileError>([] { read_csv("absent.csv"); }, {"absent.csv", "No such file"}));
}

TEST(Csv, NumbersAndQuotedTextSurviveARoundTrip) {
  EXPECT_TRUE(rc::check([](double number) {
    const auto text =
        "x" + *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a ,\"\n1"))) + "x";
    std::string quoted;
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    const Table table = parse("n,t\n" + format_number(number) + ",\"" + quoted + "\"\n");
    RC_ASSERT(table[0].number(0) == number);
    RC_ASSERT(table[1].levels().at(0) == text);
  }));
}

}  // namespace
}  // namespace randlearn::test
