#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/options.h"

namespace randlearn {

using Methods = std::vector<std::string>;

/// The values of `method` that learn from targets, and those that make a `Projection`.
const Methods& learning_methods();
const Methods& projection_methods();

inline bool is_among(std::string_view method, const Methods& methods) {
  return std::find(methods.begin(), methods.end(), method) != methods.end();
}

struct NumberRange {
  double low;
  double high;
  bool whole;
};

/// The one declaration of an option. Validation, the command's flags, the model's metadata and
/// docs/options.md all come from it.
struct OptionSpec {
  /// A further kind of value, whose content is checked where it is used.
  enum class Also { nothing, matrix, class_weights, mixture };

  std::string_view name;
  std::string_view flag;
  OptionValue default_value;
  std::vector<std::string> words = {};  ///< "none" among them allows the empty value.
  std::optional<NumberRange> range = {};
  Also also = Also::nothing;
  bool saved = true;      ///< False for what concerns the machine rather than the model.
  Methods only_for = {};  ///< Empty if it applies to all.
  std::vector<std::pair<std::string_view, OptionValue>> method_defaults = {};
  std::string_view help;

  [[nodiscard]] bool applies_to(std::string_view method) const {
    return only_for.empty() || is_among(method, only_for);
  }

  [[nodiscard]] const OptionValue& default_for(std::string_view method) const;
};

std::span<const OptionSpec> option_table();

/// Refuses an option that was changed although the `method` does not read it.
void refuse_idle_options(const Options& options);

/// Those that a saved model keeps, with their defaults filled in.
Options saved_options(const Options& options);

}  // namespace randlearn
