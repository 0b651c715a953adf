#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// The kinds of step. `guide` finds the directions that those after it draw their neurons along.
enum class Family { linear, span, box, guide, oblique, laplace, tanh };

inline constexpr std::array<std::string_view, 7> kFamilyNames = {
    "linear", "span", "box", "guide", "oblique", "laplace", "tanh"};

inline std::string_view name_of(Family family) { return kFamilyNames[static_cast<int>(family)]; }
inline bool is_guided(Family family) { return family > Family::guide; }

struct RecipeStep {
  Family family;
  Index width;
  Index rows;  ///< The most that it uses.
};

/// All that decides a model of Auto, besides the data and the seed.
struct Recipe {
  Index folds = 1;
  std::vector<RecipeStep> steps = {};

  /// From text such as "folds:2,linear:8,box:600@20000". A step without @ uses all `rows`.
  static Recipe parse(std::string_view text, Index rows);
  [[nodiscard]] std::string text(Index rows) const;
};

}  // namespace randlearn
