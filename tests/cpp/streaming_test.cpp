#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "data/files/file_blocks.h"
#include "data/join.h"
#include "data/row_sample.h"
#include "data/split.h"
#include "random/stream.h"
#include "support.h"

namespace randlearn::test {
namespace {

Dataset part_of(const Dataset& data, Index first, Index count) {
  return {row_range(data.inputs, first, count), row_range(data.targets, first, count)};
}

RC_GTEST_PROP(RowSample, KeepsTheLowestKeysHoweverTheRowsAreCut, ()) {
  const auto keys =
      *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 30)));
  const Index rows = std::ssize(keys);
  const Index capacity = *rc::gen::inRange<Index>(1, 20);
  std::vector<double> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Table table({Column::numbers("x", numbers)});

  std::array<RowSample, 2> samples = {RowSample(capacity), RowSample(capacity)};
  for (Index first = 0, count = 0; first < rows; first += count) {
    count = *rc::gen::inRange<Index>(1, rows - first + 1);
    samples[*rc::gen::inRange(0, 2)].offer(part_of({table, table}, first, count), [&](Index row) {
      return RowSample::Mark{static_cast<double>(keys[first + row]), first + row};
    });
  }
  samples[1].merge(samples[0]);
  samples[1].settle();

  std::stable_sort(numbers.begin(), numbers.end(),
                   [&](double a, double b) { return keys[std::lround(a)] < keys[std::lround(b)]; });
  numbers.resize(std::min(capacity, rows));
  std::sort(numbers.begin(), numbers.end());
  const Table kept = samples[1].rows().inputs;
  RC_ASSERT(kept.rows() == std::ssize(numbers));
  for (Index row = 0; row < kept.rows(); ++row) RC_ASSERT(kept[0].number(row) == numbers[row]);
}

// Over 2 MB, since a smaller file is never cut.
std::string awkward_csv(const std::string& line_end) {
  Stream random(1, Purpose::generator, 0);
  const std::array<std::string, 6> notes = {
      "plain", "\"a,b\"", "\"two" + line_end + "lines\"", "5\" pipe", R"("""q""")", ""};
  std::string text = "A \"title" + line_end + line_end + "x,note,filler" + line_end;
  for (int row = 0; row < 14000; ++row) {
    text += std::to_string(row) + ".5," + notes[random.bits() % notes.size()] + "," +
            std::string(150, row > 12000 ? '\xE9' : 'e') + line_end;
    if (random.bits() % 50 == 0) text += line_end;
  }
  return text;
}

Table in_blocks(const std::string& path, std::size_t bytes, Index skipped = 0) {
  FileBlocks blocks({path}, {}, {.sizes = {0, bytes}, .uniform = true});
  for (Index i = 0; i < skipped; ++i) blocks.skip();
  std::vector<Table> tables;
  while (const std::optional<FileBlock> block = blocks.next()) tables.push_back(block->table);
  EXPECT_GT(tables.size(), 2);
  return join_tables(tables);
}

std::string cell_of(const Column& column, Index row) {
  if (column.is_missing(row)) return {};
  return column.is_categorical() ? column.levels()[column.code(row)]
                                 : std::to_string(column.number(row));
}

void expect_end_of(const Table& whole, const Table& cut) {
  ASSERT_EQ(cut.names(), whole.names());
  const Index first = whole.rows() - cut.rows();
  for (Index row = 0; row < cut.rows(); ++row) {
    for (Index col = 0; col < cut.cols(); ++col)
      ASSERT_EQ(cell_of(cut[col], row), cell_of(whole[col], first + row)) << cut.place(row, col);
  }
  EXPECT_TRUE(std::equal(cut.lines().rbegin(), cut.lines().rend(), whole.lines().rbegin()));
}

TEST(FileBlocks, GiveTheRowsAndLinesOfTheWholeFile) {
  const Folder folder;
  for (const auto& [line_end, bytes] :
       {std::pair("\n", 70'001), {"\r\n", 9'999}, {"\r", 300'000}}) {
    const std::string path = folder.write("data.csv", awkward_csv(line_end));
    const Table whole = read_table(path);
    const Table cut = in_blocks(path, bytes);
    EXPECT_EQ(cut.rows(), 14000);
    expect_end_of(whole, cut);
    expect_end_of(whole, in_blocks(path, bytes, 3));
  }
}

TEST(FileBlocks, CutArraysAndRefuseATruncatedOne) {
  const Folder folder;
  const Matrix values = normal_matrix(40000, 7, 1);
  const std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': (40000, 7), }\n";
  std::string bytes =
      std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header;
  bytes.append(reinterpret_cast<const char*>(values.data()), std::size_t{8} * 7 * 40000);
  const std::string path = folder.write("data.npy", bytes);
  EXPECT_EQ(in_blocks(path, 100'000).rows(), 40000);
  expect_end_of(read_table(path), in_blocks(path, 100'000, 2));
  bytes.pop_back();
  EXPECT_TRUE(refuses<DataError>([&] { in_blocks(folder.write("short.npy", bytes), 100'000); },
                                 {"short.npy", "truncated"}));
}

TEST(Learner, EqualsOneFitAndGoesOnFromItsFile) {
  const Folder folder;
  const Dataset data = friedman(900);
  for (const std::string method : {"elm", "esn"}) {
    Options options{{"method", method}, {"n_neurons", 20}, {"alpha", 0.1}, {"scaling", "none"}};
    if (method == "esn") {
      for (const char* name : {"spectral_radius", "leak", "input_scale", "bias_scale"})
        options.set(name, 0.5);
      options.set("washout", 10);
    }
    Learner learner(Options(options).set("sample_rows", 200));
    for (Index first = 0; first < 900; first += 150) {
      learner.partial_fit(part_of(data, first, 150));
      learner.save(folder.path() / "model");
      learner = Learner::load(folder.path() / "model", {{"n_jobs", 1}});
    }
    EXPECT_EQ(learner.rows(), 900);
    const Matrix expected = fit(data, options).predict(data.inputs);
    EXPECT_LT(distance(learner.model().predict(data.inputs), expected), 1e-8) << method;
    EXPECT_LT(distance(Model::load(folder.path() / "model").predict(data.inputs), expected), 1e-8);
  }
}

TEST(Learner, SaysWhatItCannotDo) {
  const Folder folder;
  EXPECT_TRUE(refuses<UsageError>(
      [] {
        Learner({{"method", "op-elm"}});
      },
      {"elm, ensemble, esn", "convolution"}));
  EXPECT_TRUE(refuses<DataError>([] { static_cast<void>(Learner().model()); }, {"no rows"}));
  fit(friedman(50), {{"n_neurons", 5}}).save(folder.path() / "model");
  EXPECT_TRUE(
      refuses<DataError>([&] { Learner::load(folder.path() / "model"); }, {"without the sums"}));
}

TEST(ManyRows, EverySolverGivesTheSameModel) {
  const Dataset data = friedman(4000);
  const Options options{
      {"n_neurons", 30}, {"alpha", 1}, {"sample_rows", 300}, {"precision", "float64"}};
  const Model exact = fit(data, options);
  for (const auto& [name, value] : {std::pair("solver", "cg"), {"loo_rows", "all"}}) {
    const Model other = fit(data, Options(options).set(name, value));
    EXPECT_NE(other.info().report.solver, exact.info().report.solver);
    EXPECT_LT(distance(other.predict(data.inputs), exact.predict(data.inputs)), 1e-4) << name;
  }
}

TEST(SparseTable, AddsUpEntriesAndRefusesStrayOnes) {
  const std::array<double, 4> values = {1, 2, 3, 4};
  const std::array<std::int32_t, 4> columns = {2, 0, 2, 1};
  const std::array<std::int64_t, 4> starts = {0, 3, 3, 4};
  SparseRows<double> rows{values.data(), columns.data(), starts.data(), 3, 3};
  const Table table = Table::sparse(rows);
  const std::array<double, 9> dense = {2, 0, 4, 0, 0, 0, 0, 4, 0};
  for (Index i = 0; i < 9; ++i) EXPECT_EQ(table[i % 3].number(i / 3), dense[i]);
  rows.cols = 2;
  EXPECT_TRUE(refuses<DataError>([&] { Table::sparse(rows); }, {"row 0", "column 2"}));
}

}  // namespace
}  // namespace randlearn::test
