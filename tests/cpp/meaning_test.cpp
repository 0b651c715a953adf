// Rows keep their meaning, and the stated error holds, from C++.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "data/dates.h"
#include "data/files/reader.h"
#include "data/zone.h"
#include "randlearn/randlearn.h"
#include "random/stream.h"

namespace randlearn {
namespace {

Table parsed(const std::string& text, ReadReport& report) {
  return parse_table(Bytes(text), "data", {}, report);
}

Column normal_column(const std::string& name, Index rows, Index unit, Index repeats = 1,
                     double jitter = 0) {
  Stream stream(0, Purpose::generator, unit);
  std::vector<double> values;
  while (std::ssize(values) < rows) {
    const double value = stream.normal();
    for (Index i = 0; i < repeats; ++i) values.push_back(value + jitter * stream.normal());
  }
  return Column::numbers(name, std::move(values));
}

TEST(Meaning, TotalsAreLeftOutAndPerCentsConverted) {
  std::string text = "shop,rate,y\n";
  for (int i = 1; i <= 40; ++i)
    text += "a," + std::to_string(i) + "%," + std::to_string(3 * i) + "\n";
  ReadReport report;
  const Table table = parsed(text + "Total,,2460\n", report);
  EXPECT_EQ(report.left_out, std::vector<Index>{42});
  const Model model = fit({table.select({"rate"}), table.select({"y"})}, {{"n_neurons", 20}});
  EXPECT_NEAR(model.predict(parsed("rate\n0.1\n", report))(0, 0), 30, 0.1);
  EXPECT_THROW(std::ignore = model.predict(parsed("rate\n5000\n12000\n20000\n", report)),
               DataError);
}

TEST(Meaning, AnySpanOfTwoDigitYearsStaysWhole) {
  for (int first = 1920; first < 2000; first += 7) {
    for (const int length : {1, 30, 60}) {
      std::vector<int> years(length);
      std::iota(years.begin(), years.end(), first);
      const auto read = [start = first_year_for(years)](int year) {
        return civil_of(parse_date(std::to_string(year).substr(2), "%y", start).value()).year;
      };
      EXPECT_EQ(read(years.back()) - read(first), length - 1) << first;
    }
  }
}

TEST(Meaning, OffsetsShowTheirZone) {
  const Zone paris("Europe/Paris");
  std::vector<ZonedInstant> seen;
  for (Moment day = 19400; day < 19650; ++day)
    seen.push_back({day * kDay, paris.offset_at(day * kDay)});
  EXPECT_EQ(Zone(zone_fitting(seen)).offset_at(moment_of({2023, 10, 30})), 3600);
  EXPECT_THROW(Zone("Europe/Atlantis"), DataError);
}

TEST(Meaning, NearCopiesOfNoiseTeachNothing) {
  const Table inputs({normal_column("a", 600, 0, 3, 0.01), normal_column("b", 600, 1, 3, 0.01),
                      normal_column("c", 600, 2, 3, 0.01)});
  const FitReport report =
      fit({inputs, Table({normal_column("y", 600, 3, 3)})}, {{"n_neurons", 200}}).info().report;
  EXPECT_EQ(report.copies, 400);
  EXPECT_FALSE(report.beats_baseline);
}

TEST(Meaning, ANewEntityGetsAWiderInterval) {
  const auto rows_of = [](int first) {
    std::vector<double> names(300);
    for (int row = 0; row < 300; ++row) names[row] = std::floor(first + row / 10.0);
    return Table({Column::numbers("shop", names).to_categories(), normal_column("t", 300, 1)});
  };
  const Model fitted =
      fit({rows_of(0), Table({normal_column("y", 300, 2, 10, 0.1)})}, {{"n_neurons", 100}});
  const Model model = Model::from_bytes(fitted.to_bytes());
  EXPECT_GT(model.info().report.new_entity.value().error,
            10 * model.info().report.loo_error.value());
  const auto width = [&](int first) {
    const Intervals found = predict_interval(model, rows_of(first));
    return found.upper(0, 0) - found.lower(0, 0);
  };
  EXPECT_GT(width(100), 3 * width(0));
}

}  // namespace
}  // namespace randlearn
