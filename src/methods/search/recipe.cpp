#include "methods/search/recipe.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {

Recipe Recipe::parse(std::string_view text, Index rows) {
  Recipe recipe;
  bool guided = false;
  for (const std::string_view piece : split(text, ",")) {
    const std::vector<std::string_view> parts = split(piece, ":@");
    const auto count = [&](std::size_t part, double most) {
      const double value = part < parts.size() ? parse_number(parts[part]).value_or(0) : 0;
      if (!(value >= 1 && value <= most && value == std::floor(value)) || parts.size() > 3)
        fail<UsageError>("`recipe`: {} is not a step such as box:600, of a usual size",
                         quote(piece));
      return static_cast<Index>(value);
    };
    if (piece == "logistic") {
      recipe.logistic = true;
      continue;
    }
    if (parts[0] == "folds") {
      recipe.folds = count(1, 6);
      continue;
    }
    std::vector<std::string> names(kFamilies.size());
    std::ranges::transform(kFamilies, names.begin(), &FamilyTraits::name);
    const std::size_t position = std::find(names.begin(), names.end(), parts[0]) - names.begin();
    if (position == names.size())
      fail<UsageError>("`recipe`: {} is no kind of step; {}", quote(parts[0]),
                       suggest(parts[0], names));
    const Family family = kFamilies[position].family;
    if (family == Family::guide ? guided : traits_of(family).guided && !guided)
      fail<UsageError>("`recipe`: there must be one guide, before any oblique, laplace or tanh");
    guided = guided || family == Family::guide;
    recipe.steps.push_back(
        {family, count(1, 10000), parts.size() > 2 ? std::min(rows, count(2, 1e15)) : rows});
  }
  if (recipe.steps.empty() || recipe.steps[0].family != Family::linear)
    fail<UsageError>("`recipe` must start with a linear step");
  return recipe;
}

std::string Recipe::text(Index rows) const {
  std::string text = fmt::format("folds:{}", folds);
  for (const RecipeStep& step : steps) {
    text += fmt::format(",{}:{}", traits_of(step.family).name, step.width);
    if (step.rows < rows) text += fmt::format("@{}", step.rows);
  }
  return logistic ? text + ",logistic" : text;
}

}  // namespace randlearn
