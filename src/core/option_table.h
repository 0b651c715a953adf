#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/options.h"

namespace randlearn {

using Methods = std::vector<std::string>;

/// The values of `method` that learn from the rows of a table, those that learn from sequences or
/// trees, and those that make a `Projection`.
const Methods& learning_methods();
const Methods& reservoir_methods();

/// The first two together, and "auto".
const Methods& model_methods();

/// Those that can learn from more rows than memory holds.
const Methods& summed_methods();

const Methods& projection_methods();

inline bool is_among(std::string_view method, const Methods& methods) {
  return std::find(methods.begin(), methods.end(), method) != methods.end();
}

struct NumberRange {
  double low;
  double high;
  bool whole;
};

constexpr NumberRange whole(double low, double high = HUGE_VAL) { return {low, high, true}; }
constexpr NumberRange real(double low, double high = HUGE_VAL) { return {low, high, false}; }

/// The one declaration of an option. Validation, the command's flags, the model's metadata and
/// docs/options.md all come from it.
struct OptionSpec {
  /// A further kind of value, whose content is checked where it is used.
  enum class Also { nothing, matrix, class_weights, mixture, flag, text };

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

/// The part of the table that only reservoirs and forecasters read.
std::vector<OptionSpec> reservoir_options();

/// Refuses an option that was changed although the `method` does not read it.
void refuse_idle_options(const Options& options);

/// `options`, with those of `machine` that a saved model does not keep.
Options with_machine(Options options, const Options& machine);

/// Those that a saved model keeps, with their defaults filled in.
Options saved_options(const Options& options);

}  // namespace randlearn
