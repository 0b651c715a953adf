#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// The kinds of step. `guide` finds the directions that those after it draw their neurons along.
enum class Family { linear, span, stages, box, guide, oblique, laplace, tanh };

struct FamilyTraits {
  Family family;
  std::string_view name;
  Index stream;  ///< Keys its random numbers. Another would change what a recipe makes.
  bool guided = false;
  bool linear = false;
  bool boxes = false;
};

inline constexpr std::array<FamilyTraits, 8> kFamilies = {{
    {.family = Family::linear, .name = "linear", .stream = 0, .linear = true},
    {.family = Family::span, .name = "span", .stream = 1, .linear = true},
    {.family = Family::stages, .name = "stages", .stream = 7},
    {.family = Family::box, .name = "box", .stream = 2, .boxes = true},
    {.family = Family::guide, .name = "guide", .stream = 3},
    {.family = Family::oblique, .name = "oblique", .stream = 4, .guided = true, .boxes = true},
    {.family = Family::laplace, .name = "laplace", .stream = 5, .guided = true},
    {.family = Family::tanh, .name = "tanh", .stream = 6, .guided = true},
}};

inline const FamilyTraits& traits_of(Family family) {
  return *std::ranges::find(kFamilies, family, &FamilyTraits::family);
}

/// A value for each family, at first 0.
template <class T>
struct ByFamily : std::array<T, kFamilies.size()> {
  ByFamily() : std::array<T, kFamilies.size()>{} {}
  T& operator[](Family family) { return this->at(static_cast<std::size_t>(family)); }
  const T& operator[](Family family) const { return this->at(static_cast<std::size_t>(family)); }
};

struct RecipeStep {
  Family family;
  Index width;       ///< Its neurons, or the most stages that it draws.
  Index rows;        ///< The most that it uses.
  Index leaves = 0;  ///< Of a stage.
  double rate = 0;   ///< The share of a stage's fit that is added to those before it.
};

/// All that decides a model of Auto, besides the data and the seed.
struct Recipe {
  Index folds = 1;
  std::vector<RecipeStep> steps = {};

  /// From text such as "folds:2,linear:8,stages:400:32:0.1,box:600@20000". A step without @ uses
  /// all `rows`.
  static Recipe parse(std::string_view text, Index rows);
  [[nodiscard]] std::string text(Index rows) const;
};

}  // namespace randlearn
