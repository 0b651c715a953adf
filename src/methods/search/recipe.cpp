#include "methods/search/recipe.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/stage_kernel.h"
#include "core/fail.h"
#include "core/text.h"

namespace randlearn {

namespace {

constexpr double kMostWidth = 10'000;

double number_in(std::string_view piece, std::string_view part, double least, double most,
                 bool whole = true) {
  const double value = parse_number(part).value_or(0);
  if (!(value >= least && value <= most && (!whole || value == std::floor(value)))) {
    fail<UsageError>(
        "`recipe`: {} is not a step such as box:600 or stages:400:32:0.1, of a usual size",
        quote(piece));
  }
  return value;
}

Family family_named(std::string_view name) {
  std::vector<std::string> names(kFamilies.size());
  std::ranges::transform(kFamilies, names.begin(), &FamilyTraits::name);
  const std::size_t position = std::find(names.begin(), names.end(), name) - names.begin();
  if (position == names.size())
    fail<UsageError>("`recipe`: {} is no kind of step; {}", quote(name), suggest(name, names));
  return kFamilies[position].family;
}

RecipeStep parse_step(std::string_view piece, Index rows) {
  const std::size_t at = piece.find('@');
  std::vector<std::string_view> parts = split(piece.substr(0, at), ":");
  RecipeStep step{family_named(parts[0]), 0, rows};
  const std::size_t wanted = step.family == Family::stages ? 4 : 2;
  if (parts.size() != wanted) parts.assign(wanted, "");
  step.width = std::lround(number_in(piece, parts[1], 1, kMostWidth));
  if (at != std::string_view::npos)
    step.rows = std::min<Index>(rows, std::lround(number_in(piece, piece.substr(at + 1), 1, 1e15)));
  if (step.family != Family::stages) return step;
  step.leaves = std::lround(number_in(piece, parts[2], 2, Cut::kMostLeaves));
  step.rate = number_in(piece, parts[3], 1e-3, 1, false);
  return step;
}

}  // namespace

Recipe Recipe::parse(std::string_view text, Index rows) {
  constexpr std::string_view kFolds = "folds:";
  Recipe recipe;
  bool guided = false;
  for (const std::string_view piece : split(text, ",")) {
    if (piece.starts_with(kFolds)) {
      recipe.folds = std::lround(number_in(piece, piece.substr(kFolds.size()), 1, 6));
      continue;
    }
    const Family family = recipe.steps.emplace_back(parse_step(piece, rows)).family;
    if (family == Family::guide ? guided : traits_of(family).guided && !guided)
      fail<UsageError>("`recipe`: there must be one guide, before any oblique, laplace or tanh");
    guided = guided || family == Family::guide;
  }
  if (recipe.steps.empty() || recipe.steps[0].family != Family::linear)
    fail<UsageError>("`recipe` must start with a linear step");
  return recipe;
}

std::string Recipe::text(Index rows) const {
  std::string text = fmt::format("folds:{}", folds);
  for (const RecipeStep& step : steps) {
    text += fmt::format(",{}:{}", traits_of(step.family).name, step.width);
    if (step.family == Family::stages) text += fmt::format(":{}:{}", step.leaves, step.rate);
    if (step.rows < rows) text += fmt::format("@{}", step.rows);
  }
  return text;
}

}  // namespace randlearn
