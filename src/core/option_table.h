#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/options.h"

namespace randlearn {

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
  bool saved = true;               ///< False for what concerns the machine rather than the model.
  std::string_view only_for = {};  ///< The one method that it applies to, if not all.
  std::vector<std::pair<std::string_view, OptionValue>> method_defaults = {};
  std::string_view help;

  [[nodiscard]] bool applies_to(std::string_view method) const {
    return only_for.empty() || only_for == method;
  }
};

std::span<const OptionSpec> option_table();

}  // namespace randlearn
