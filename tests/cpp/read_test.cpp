#include <fmt/core.h>
#include <rapidcheck.h>

#include <random>

#include "core/limits.h"
#include "core/text.h"
#include "data/files/quick_number.h"
#include "data/files/reader.h"
#include "support.h"

namespace randlearn::test {
namespace {

struct Parsed {
  Table table;
  ReadReport report;
};

Parsed parse(std::string_view text, const ReadPlan& plan = {}) {
  Parsed parsed;
  parsed.table = parse_table(Bytes(text), "data", plan, parsed.report);
  return parsed;
}

// Such as "a=1,2 b=<x>,?", where <x> is a category.
std::string shown(const Table& table) {
  std::string text;
  for (const Column& column : table.columns()) {
    text += (text.empty() ? "" : " ") + column.name();
    for (Index row = 0; row < column.rows(); ++row) {
      text += row == 0 ? '=' : ',';
      if (column.is_missing(row)) {
        text += '?';
      } else if (column.is_categorical()) {
        text.append("<").append(column.levels()[column.code(row)]).append(">");
      } else {
        text += format_number(column.number(row));
      }
    }
  }
  return text;
}

struct Case {
  std::string text;
  std::string expected;
  std::string warning = {};
  ReadOptions options = {};
};

void check(const std::vector<Case>& cases) {
  for (const Case& each : cases) {
    SCOPED_TRACE(each.text);
    const Parsed parsed = parse(each.text, {each.options});
    EXPECT_EQ(shown(parsed.table), each.expected);
    std::string warnings;
    for (const std::string& warning : parsed.report.warnings) warnings += warning;
    EXPECT_TRUE(each.warning.empty() ? warnings.empty()
                                     : warnings.find(each.warning) != warnings.npos)
        << warnings;
  }
}

// Here `expected` is a part of the error.
void check_refused(const std::vector<Case>& cases) {
  for (const Case& each : cases)
    EXPECT_TRUE(refuses<DataError>([&] { parse(each.text, {each.options}); }, {each.expected}))
        << each.text.substr(0, 99);
}

constexpr const char* kPlain = "a=1.5,-2 b=<x>,<y z>";

TEST(Read, FindsTheDelimiterAndTheLineEnding) {
  check({{"a,b\n1.5,x\n-2,y z\n", kPlain},
         {"a;b\r\n1,5;x\r\n-2;y z", kPlain},
         {"a\tb\r1.5\tx\r-2\ty z\r", kPlain},
         {"a | b\n1.5 | x\n-2 | y z\n", kPlain},
         {"  a   b\n 1.5  x \n -2\t\"y z\"\n", kPlain},
         {"\"a\", \"b\"\n\"+15e-1\", x\n-2, \"y z\"\n", kPlain},
         {"sep=:\na:b\n1.5:x\n-2:y z\n", kPlain},
         {"a,b\n1,x;y\n2,z;w\n", "a=1,2 b=<x;y>,<z;w>"},
         {"a,b\n5\" pipe,\"x \"\"y\"\"\r\nz,\"\n", "a=<5\" pipe> b=<x \"y\"\r\nz,>"},
         {"name\nAnn Lee\nBo Wu\n", "name=<Ann Lee>,<Bo Wu>"},
         {"x\n1,5\n2,25\n", "x=1.5,2.25", "`delimiter`"}});
}

TEST(Read, FindsTheTableAmongTitlesAndEmptyCells) {
  check({{"Sales, 2024, final\n\na,b\n1.5,x\n-2,y z\n", kPlain, "start on line 3"},
         {"Sales;;\n;;\na;b;\n1.5;x;\n;;\n\n-2;y z;\n;;\n", kPlain, "`skip`"},
         {"Sales, 2024\n\na,b\n1,2\n3,4\n", "a=1,3 b=2,4", "`skip`"},
         {"one,two\na,b\n1.5,x\n-2,y z\n", kPlain, "", {.skip = 1}},
         {"# made by a script\na,b\n1.5,x,\n-2,y z,\n", kPlain},
         {"# a,b\n1.5,x\n-2,y z\n", kPlain},
         {"a,b,,\n1.5,x\n-2,y z\n", kPlain},
         {"#,b\n7,x\n9,y\n", "#=7,9 b=<x>,<y>"},
         {",a\n7,1\n9,2\n", "column 1=7,9 a=1,2"},
         {"a,b,c\n1,2,\n3,4,\n", "a=1,3 b=2,4 c=?,?"},
         {"\"a\" \"b\"\n\"p\" 1 2\n\"q\" 3 4\n", "column 1=<p>,<q> a=1,3 b=2,4"},
         {"x\r\n1\r\n\r\n3\r\n\r\n", "x=1,?,3"}});
}

TEST(Read, TellsNamesFromData) {
  check({{"1,2\n3,4\n", "column 1=1,3 column 2=2,4"},
         {"M,0.4\nF,0.5\n", "column 1=<M>,<F> column 2=0.4,0.5"},
         {"x,u\ny,u\nx,v\n", "column 1=<x>,<y>,<x> column 2=<u>,<u>,<v>"},
         {"2024-01-31,x\n2024-02-01,y\n", "column 1=<2024-01-31>,<2024-02-01> column 2=<x>,<y>"},
         {"0,1\n0.5,0.7\n", "0=0.5 1=0.7", "`header`"},
         {"400,410,420\n1,2,3\n", "400=1 410=2 420=3", "`header`"},
         {"id,Jan 2020\np,2\nq,3\n", "id=<p>,<q> Jan 2020=2,3"},
         {"#f00,1\nred,2\n", "column 1=<#f00>,<red> column 2=1,2"},
         {"NA,NA\n1,2\n", "column 1=?,1 column 2=?,2"},
         {"400,410,y\n1,2,3\n", "400=1 410=2 y=3"},
         {"7,3\n1,2\n", "7=1 3=2", "", {.header = true}},
         {"a,b\nc,d\n", "column 1=<a>,<c> column 2=<b>,<d>", "", {.header = false}}});
}

TEST(Read, TakesNumbersAsPeopleWriteThem) {
  check({{"a;b\n1.234,5;1.234\n2;12\n", "a=1234.5,2 b=1234,12"},
         {"a,b\n\"1,234.5\",\"1,234\"\n2,12\n", "a=1234.5,2 b=1234,12"},
         {"a;b\n1 234,5;1'000\n\u22122;12\u00A0345\n", "a=1234.5,-2 b=1000,12345"},
         {"a,b,c\n$3.5,12%,\"12,34,567\"\n($4),0,1\n", "a=3.5,-4 b=12,0 c=1234567,1"},
         {"a,b\n\"1,234\",1\n5,2\n", "a=1234,5 b=1,2", "`decimal`"},
         {"a;b\n1,234;1\n5;2\n", "a=1.234,5 b=1,2", "`decimal`"},
         {"a;b\n1.234;1\n5;2\n", "a=1.234,5 b=1,2", "`decimal`"},
         {"a;b\n1.234;1\n5;2\n", "a=1234,5 b=1,2", "", {.decimal = ','}}});
}

TEST(Read, KnowsGapsAndSpellings) {
  check(
      {{"a,b\nNA,none\n--,+\nNone,?\n\u2014,-\n1,n/a\n", "a=?,?,?,?,1 b=<none>,<+>,?,<->,?"},
       {"a;b\n1.#QNAN;1\n5,NaN;2\n2,5;3\n", "a=?,?,2.5 b=1,2,3"},
       {"a,b\n1,+\n2,-\n", "a=1,2 b=<+>,<->"},
       {"a;b\n-9,0;x\n1,5;Gone\n", "a=?,1.5 b=<x>,?", "", {.missing = {"-9", "gone"}}},
       {"a,b\n-999,1\n3,2\n-999,3\n", "a=-999,3,-999 b=1,2,3"},
       {"a,b\n1,Yes\n2,YES \n3,Yes\n", "a=1,2,3 b=<Yes>,<Yes>,<Yes>", R"("YES" is read as "Yes")"},
       {"a,B\n01,c\n2,C\n", "a=<01>,<2> B=<c>,<C>", "", {.categorical = {"1", "b"}}},
       {"a\n1\n2\n3+\n3+\n3+\n1\n", "a=<1>,<2>,<3+>,<3+>,<3+>,<1>", "read as categories"}});
}

TEST(Read, DecodesText) {
  using namespace std::string_literals;
  check({{"\xEF\xBB\xBFt\n\xC3\xA9\n", "t=<é>"},
         {"\xFF\xFEt\0\n\0\xE9\0"s, "t=<é>"},
         {"\0t\0\n\0\xE9"s, "t=<é>"},
         {"t\n\xE9\x80\n", "t=<é€>", "Windows-1252"},
         {"\xFF\xFE\0\0t\0\0\0\n\0\0\0\xE9\0\0\0"s, "t=<é>"},
         {"t\0\n\0\xE9\0"s, "t=<é>", "", {.charset = "utf-16"}},
         {"t\n\xE8\n", "t=<č>", "", {.charset = "windows-1250"}}});
  check_refused({{"t\na\nb\n\xE9\n", "line 4: this is not ascii", "", {.charset = "ascii"}}});
  EXPECT_TRUE(refuses<UsageError>([] { parse("t\n1\n", {{.charset = "runes"}}); }, {"unknown"}));
}

TEST(Read, FoldsTheCaseOfAnyAlphabet) {
  EXPECT_EQ(folded(" ŁÓDŹ\u00A0\t Ёж "), "łódź ёж");
  EXPECT_EQ(folded("ΟΔΟΣ"), folded("οδος"));
  EXPECT_EQ(folded("A\xE9"), "a\xE9");
}

TEST(Read, ReadsArffAndLibsvm) {
  const std::string head =
      "% note\n@RELATION r\n@attribute 'a b' REAL\n@attribute c {1, 'it\\'s'}\n@data\n";
  check({{head + "1.5,'it\\'s' % note\n? 1\n%\n", "a b=1.5,? c=<it's>,<1>"},
         {head + "{0 2}\n{1 \"it's\"}\n{}\n", "a b=2,0,0 c=<1>,<it's>,<1>"},
         {"+1 1:0.5 3:2 # note\n-1\n-1 qid:4 2:1e3\n",
          "label=1,-1,-1 x1=0.5,0,0 x2=0,0,1000 x3=2,0,0"},
         {"2 0:1 1:2\n", "label=2 x0=1 x1=2"},
         {"1 10:30\n2 11:45\n", "column 1=1,2 column 2=<10:30>,<11:45>"}});
  check_refused({{head + "1,2\n", R"(line 6, column "c": "2" is not among)"},
                 {head + "1\n", "line 6: the row has 1 values"},
                 {head + "{1 1, 0 2}\n", "line 6: expected an index"},
                 {"1 1:2 2:3\n1 1:x\n", "line 2: \"1:x\" is not a pair"},
                 {"1 1:2 1:3\n", "input 1 is given twice"},
                 {"1 1:2 4000000000:1\n", "more than 200000 columns"}});
}

TEST(Read, ErrorsNameThePlaceAndTheWayOut) {
  using namespace std::string_literals;
  check_refused({{"", "data: the file is empty"},
                 {"a,b\n", "no rows"},
                 {"a,b\n1,2\n3\n", "line 3: the row has 1 cell, but the header has 2"},
                 {"a,b\n1,2\n3,4,5\n", "line 3: the row has 3 cells"},
                 {"a,b\n1,2,3\n4,5,6\n", "line 2: the row has 3 cells"},
                 {"1,2\n1,2,3\n4,5,6\n", "line 2: the row has 3 cells"},
                 {"a,b\n1,2\n3,12O0\n5,6\n", R"(line 3, column "b": "12O0" is not a number)"},
                 {"a;b\n1,5;1\n2.5;2\n3,5;3\n", R"(line 3, column "a": "2.5" has another decimal)"},
                 {"a\tb\n1,234\t1\n", "may be 1234 or 1.234; name the `decimal`"},
                 {"a,b\n$1,1\n£2,2\n", "\"£2\" is not in the unit of \"$1\""},
                 {"a,b\nsize,age\n1,2\n3,4\n", "lines 1 and 2 both look like names"},
                 {"5,x,3\n1,2,3\n4,5,6\n", "set `header`"},
                 {"a,b\n1,\"x\n", "line 2: a quote opens"},
                 {"a,b\n1,\"x\"y\n", "line 2: \"y\" follows"},
                 {"a,a\n1,2\n", "two columns"},
                 {"é,b\n1,caf\xE9\n", "line 2: this is not UTF-8"},
                 {"a,b\n1,2\n3,\0\n"s, "line 3: there is a zero byte"},
                 {"PK\x03\x04", "zip archive"},
                 {"\x1F\x8B\x08", "gzip data is truncated"},
                 {"a\n" + std::string(kLongestCell + 1, 'x'), "the limit is 16000000"},
                 {std::string(kMostColumns, ',') + "x", "more than 200000 columns"}});
  EXPECT_TRUE(refuses<FileError>([] { read_table("absent.csv"); }, {"absent.csv", "No such file"}));
}

std::string in_quotes(std::string text) {
  replace_all(text, "\"", "\"\"");
  return fmt::format("\"{}\"", text);
}

TEST(Read, NumbersAndQuotedTextSurviveAnyDialect) {
  EXPECT_TRUE(rc::check([](double number) {
    const char delimiter = *rc::gen::elementOf(std::string(",;\t| "));
    const auto middle =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a ,;\"\n\r1")));
    const std::string text = fmt::format("x{}x", middle);
    const std::string row =
        fmt::format("{}{}{}\n", format_number(number), delimiter, in_quotes(text));
    const Table table = parse(fmt::format("n{}t\n{}{}", delimiter, row, row)).table;
    RC_ASSERT(table[0].number(1) == number);
    RC_ASSERT(table[1].levels().at(0) == text);
  }));
}

TEST(Read, QuickNumbersAgreeWithTheStandardLibrary) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto digits = [&](int most) {
    std::string text(random() % (most + 1), '0');
    for (char& c : text) c = "01234567890099"[random() % 14];
    return text;
  };
  int taken = 0;
  for (int trial = 0; trial < 300'000; ++trial) {
    std::string text = random() % 2 == 0 ? "-" : "";
    text += digits(trial % 7 == 0 ? 20 : 3);
    if (random() % 4 != 0) text.append(".").append(digits(trial % 5 == 0 ? 26 : 16));
    if (random() % 4 == 0) text.append(std::array{"e", "E-", "e+"}[random() % 3]).append(digits(2));
    const std::string padded = std::string(kQuickNumberReach, '7') + text +
                               std::string(kQuickNumberReach, "\xFF,:/"[trial % 4]);
    double value = 0;
    const char* end = quick_number(&padded[kQuickNumberReach], '.', value);
    if (end == nullptr) continue;
    ++taken;
    ASSERT_EQ(end, &padded[kQuickNumberReach + text.size()]) << text;
    ASSERT_EQ(std::bit_cast<Index>(value), std::bit_cast<Index>(parse_number(text).value_or(NAN)))
        << text;
  }
  EXPECT_GT(taken, 150'000);
}

// Chunks end within quotes, at blank lines and between CR and LF, and a word comes late.
TEST(Read, ALargeFileIsWholeWhateverTheThreads) {
  constexpr Index kRows = 120'000;
  std::string text = "n,t,late\r\n";
  for (Index row = 0; row < kRows; ++row) {
    text += fmt::format("{},\"a\"\"\r\n{}\",{}\r\n{}", row, row % 7, row < kRows / 2 ? "" : "word",
                        row % 3 == 0 ? "\r\n" : "");
  }
  for (const int threads : {1, 3}) {
    ReadPlan plan;
    plan.threads = threads;
    const Table table = parse(text, plan).table;
    ASSERT_EQ(table.rows(), kRows);
    for (Index row = 0; row < kRows; ++row) {
      ASSERT_TRUE(table[0].number(row) == row && table[1].code(row) == row % 7 &&
                  table[2].is_missing(row) == (row < kRows / 2));
    }
    EXPECT_EQ(table.place(kRows - 1), fmt::format("data, line {}", 2 * kRows + kRows / 3));
  }
}

}  // namespace
}  // namespace randlearn::test
