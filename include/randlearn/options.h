#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// A weight for each class label.
using ClassWeights = std::map<std::string, double>;

/// `std::monostate` is "none".
using OptionValue =
    std::variant<std::monostate, std::int64_t, double, std::string, Matrix, ClassWeights>;

/// The description of one option.
struct OptionInfo {
  std::string name;  ///< In C++ and Python.
  std::string flag;  ///< On the command line.
  OptionValue default_value;
  std::string accepts;  ///< The allowed values, in words.
  std::string help;
};

/// Every option, in the order of docs/options.md.
const std::vector<OptionInfo>& describe_options();

/// A value as the command line would take it.
std::string to_string(const OptionValue& value);

/// Settings by name, such as `{{"n_neurons", 500}, {"sketch", "srht"}}`.
class Options {
 public:
  Options() = default;
  Options(std::initializer_list<std::pair<std::string_view, OptionValue>> values);

  /// Numbers and "none" may be given as text. Throws UsageError for an unknown name or a value
  /// that the option does not accept.
  Options& set(std::string_view name, const OptionValue& value);

  /// The value that was set, or else the default for the `method`.
  const OptionValue& operator[](std::string_view name) const;

  [[nodiscard]] bool is_set(std::string_view name) const { return values_.contains(name); }

 private:
  std::map<std::string, OptionValue, std::less<>> values_;
};

}  // namespace randlearn
