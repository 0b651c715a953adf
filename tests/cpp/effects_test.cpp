#include <cmath>
#include <random>

#include "data/effects/bag_ridge.h"
#include "data/effects/fit_effects.h"
#include "data/effects/tokens.h"
#include "data/values.h"
#include "support.h"

namespace randlearn::test {
namespace {

// By Gauss and Jordan. The last column is the right-hand side, and becomes the solution.
void eliminate(Matrix& system) {
  for (Index j = 0; j < system.rows(); ++j) {
    const double pivot = system(j, j);
    for (double& value : system.row(j)) value /= pivot;
    for (Index i = 0; i < system.rows(); ++i) {
      if (i != j)
        add_multiple(-system(i, j), system.row(j).data(), system.row(i).data(), system.cols());
    }
  }
}

std::string remark(std::mt19937& random) {
  const std::array words = {"red", "old", "shed", "barn", "new", "roof", "wet", "cellar", "loft"};
  std::string text;
  for (int i = 0; i < 4; ++i) text += std::string(words[random() % words.size()]) + " ";
  return text;
}

TEST(Effects, TheSparseRidgeMatchesADenseOneInEachLane) {
  constexpr Index kTexts = 60;
  constexpr float kPenalty = 0.5;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto texts = vector_of(kTexts, [&](Index /*i*/) { return remark(random); });
  ThreadPool pool(2);
  const effects::Bags bags(pool, std::vector<std::string_view>(texts.begin(), texts.end()), 1000);
  const Index width = std::ssize(bags.keys);
  const Matrix targets = normal_matrix(kTexts, effects::kLanes, 2);
  effects::LaneVector weights(kTexts);
  effects::LaneVector sums(kTexts);
  Matrix x(kTexts, width);
  std::vector<Key> tokens;
  for (Index i = 0; i < kTexts; ++i) {
    find_tokens(texts[i], tokens);
    for (Index j = 0; j < width; ++j)
      x(i, j) =
          static_cast<double>(std::ranges::count(tokens, bags.keys[j])) / std::sqrt(tokens.size());
    weights[i] =
        effects::Lanes::of([&](Index /*lane*/) { return static_cast<float>(random() % 3); });
    sums[i] = weights[i] *
              effects::Lanes::of([&](Index lane) { return static_cast<float>(targets(i, lane)); });
  }
  effects::BagRidge ridge(pool, bags, weights);
  ridge.aim_at(pool, sums);
  ridge.solve(pool, 10, 0.1F, 3);
  ridge.solve(pool, kPenalty, 1e-6F, 100);

  for (Index lane = 0; lane < effects::kLanes; ++lane) {
    Matrix system(width, width + 1);
    for (Index j = 0; j < width; ++j) {
      system(j, j) = kPenalty;
      for (Index i = 0; i < kTexts; ++i) {
        add_multiple(weights[i][lane] * x(i, j), x.row(i).data(), system.row(j).data(), width);
        system(j, width) += x(i, j) * sums[i][lane];
      }
    }
    eliminate(system);
    const auto expected = vector_of(width, [&](Index j) { return system(j, width); });
    for (Index j = 0; j < width; ++j) EXPECT_NEAR(ridge.coefficients()[j][lane], expected[j], 1e-4);
    for (Index i = 0; i < kTexts; ++i)
      EXPECT_NEAR(ridge.fitted()[i][lane], dot(x.row(i).data(), expected.data(), width), 1e-4);
  }
}

Column texts_column(const std::string& name, const std::vector<std::string>& texts) {
  std::vector<std::string> levels;
  std::vector<std::int32_t> codes;
  for (const std::string& text : texts) {
    codes.push_back(static_cast<std::int32_t>(std::ranges::find(levels, text) - levels.begin()));
    if (codes.back() == std::ssize(levels)) levels.push_back(text);
  }
  return Column::categories(name, std::move(codes), std::move(levels));
}

// The target follows a shop, the shop and the day together, and a word.
Dataset sales(Index rows) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const Matrix noise = normal_matrix(rows, 2, 4);
  const Matrix shops = normal_matrix(50, 4, 5);
  std::array<std::vector<std::string>, 3> texts;
  std::vector<double> targets;
  for (Index i = 0; i < rows; ++i) {
    const auto shop = static_cast<Index>(random() % 50);
    const auto day = static_cast<Index>(random() % 3);
    texts[0].push_back("shop" + std::to_string(shop));
    texts[1].push_back("day" + std::to_string(day));
    texts[2].push_back(remark(random));
    const double wet = texts[2].back().find("wet") != std::string::npos ? 1 : 0;
    targets.push_back(shops(shop, 3) + shops(shop, day) + wet + noise(i, 0) + 0.3 * noise(i, 1));
  }
  return {Table({texts_column("shop", texts[0]), texts_column("day", texts[1]),
                 texts_column("remark", texts[2]),
                 Column::numbers("size", vector_of(rows, [&](Index i) { return noise(i, 0); }))}),
          Table({Column::numbers("sales", targets)})};
}

// The first input of each training row, which is the effect of its shop.
std::vector<double> shop_effects(const Dataset& data, bool in_time) {
  Context context;
  RowSet rows{data.inputs.rows()};
  std::vector<std::string> warnings;
  const Targets targets(context.pool(), data.targets, {}, rows);
  EffectRules rules;
  std::tie(rules.loss, rules.groups, rules.in_time) =
      std::tuple(make_loss({}), data.groups, in_time);
  rules.encoder.effects = true;
  Encoder encoder = fit_encoder(context.pool(), data.inputs, rows, rules.encoder, warnings);
  const EncodedTable table =
      fit_effects(context, encoder, data.inputs, targets, rows, rules, warnings);
  Matrix x(rows.count, table.width());
  table.read<double>(rows, 0, view_of(x));
  return vector_of(rows.count, [&](Index i) { return x(i, 0); });
}

// Scales and penalties are shared by all rows, so a little of any change reaches each of them.
TEST(Effects, ARowsEffectOwesNothingToItsOwnTargetItsGroupOrLaterRows) {
  constexpr Index kRows = 1400;
  constexpr Index kChanged = 700;
  for (const std::string held : {"row", "group", "later"}) {
    Dataset data = sales(kRows);
    const Column& shops = data.inputs[0];
    if (held == "group") {
      data.groups = Table({Column::numbers(
          "", vector_of(kRows, [](Index i) { return static_cast<double>(i % 14); }))});
    }
    const std::vector<double> before = shop_effects(data, held == "later");
    std::vector<double> targets = numbers_in(data.targets[0]);
    for (Index i = 0; i < kRows; ++i) {
      const bool apart = held == "later" ? i >= kChanged : i % 14 == kChanged % 14;
      if (held == "row" ? i == kChanged : apart && shops.code(i) == shops.code(kChanged))
        targets[i] += held == "later" ? 1 : 4;
    }
    data.targets = Table({Column::numbers("sales", targets)});
    const std::vector<double> after = shop_effects(data, held == "later");
    double most = 0;
    for (Index i = 0; i < kRows; ++i) most = std::max(most, std::abs(after[i] - before[i]));
    EXPECT_LT(std::abs(after[kChanged] - before[kChanged]), 0.1 * most) << held;
  }
}

TEST(Effects, OneRowIsPredictedAsInABatchFromPositionsOrTexts) {
  const Dataset data = sales(1500);
  const Model fitted = fit(data, {{"method", "auto"}, {"recipe", "linear:16"}});
  const Model model = Model::from_bytes(fitted.to_bytes());
  const std::vector<InputInfo>& inputs = model.info().inputs;
  EXPECT_EQ(inputs[0].partners, std::vector<Index>{1});
  ASSERT_TRUE(inputs[2].text);
  ASSERT_FALSE(inputs[2].levels.empty());

  const std::vector<std::vector<std::string>> texts = {
      {inputs[0].levels[7], "SHOP3 ", "no such shop", "NA"},
      {"day1", "day2", "day0", "day9"},
      {inputs[2].levels[0], "a WET loft", "n/a", "?!"}};
  const Matrix expected = fitted.predict(
      Table({texts_column("shop", texts[0]), texts_column("day", texts[1]),
             texts_column("remark", texts[2]), Column::numbers("size", {1, 1, 1, 1})}));
  RowPredictor predict(model);
  EXPECT_NEAR(predict(std::array{7.0, 1.0, 0.0, 1.0})[0], expected(0, 0), 1e-5);
  const std::array row = {0.0, 0.0, 0.0, 1.0};
  for (Index i = 0; i < 4; ++i) {
    const std::array<std::string_view, 4> own = {texts[0][i], texts[1][i], texts[2][i], ""};
    EXPECT_NEAR(predict(row, own)[0], expected(i, 0), 1e-5);
  }
  const std::array<std::string_view, 4> misplaced = {"", "", "", "large"};
  EXPECT_TRUE(refuses<DataError>([&] { predict(row, misplaced); }, {"column 3", "large"}));
  EXPECT_TRUE(refuses<UsageError>([&] { predict(row, {}); }, {"0 texts", "takes 4"}));
}

}  // namespace
}  // namespace randlearn::test
