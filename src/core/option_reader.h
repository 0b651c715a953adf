#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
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

constexpr NumberRange whole(double low, double high = HUGE_VAL) { return {low, high, true}; }
constexpr NumberRange real(double low, double high = HUGE_VAL) { return {low, high, false}; }

struct OptionSpec {
  /// A further kind of value, whose content is checked where it is used.
  enum class Also { nothing, matrix, class_weights, directions, numbers, mixture, flag, text };

  std::string_view name;
  std::string_view flag;
  OptionValue default_value;
  std::vector<std::string> words = {};  ///< "none" among them allows the empty value.
  std::optional<NumberRange> range = {};
  Also also = Also::nothing;
  bool saved = true;  ///< False for what concerns the machine rather than the model.
  std::string_view help;
};

/// An option that is one of some words, by default the first.
OptionSpec choice_of(std::string_view name, std::string_view flag, std::vector<std::string> words,
                     std::string_view help);

/// One that is a number, or by default the `word`.
OptionSpec number_or(const char* word, std::string_view name, std::string_view flag,
                     NumberRange range, std::string_view help);

/// One that is a number, by default `usual`.
OptionSpec number(OptionValue usual, std::string_view name, std::string_view flag,
                  NumberRange range, std::string_view help);

/// One that is the user's own array, or by default none.
OptionSpec array_option(std::string_view name, std::string_view flag, std::string_view help);

/// An option's value, on its way into a field.
struct Setting {
  OptionValue value;
  std::size_t position;  ///< Among the option's words.

  /// Nothing if the value is of another type.
  template <class T>
  [[nodiscard]] std::optional<T> as() const {
    const T* held = std::get_if<T>(&value);
    return held != nullptr ? std::optional(*held) : std::nullopt;
  }

  [[nodiscard]] Index whole() const { return std::get<Index>(value); }
  [[nodiscard]] double real() const { return std::get<double>(value); }
  [[nodiscard]] std::string text() const { return as<std::string>().value_or(""); }
  [[nodiscard]] bool is_none() const { return value.index() == 0; }

  /// For an enumeration in the order of the option's words.
  template <class Enum>
  [[nodiscard]] Enum choice() const {
    return static_cast<Enum>(position);
  }
};

struct MethodKind;

/// The door between options by name and typed fields. A method's constructor puts each of its
/// options to the reader, which both declares the option and gives its value. Validation, the
/// command's flags, a model's metadata and docs/options.md all come from those calls, so which
/// options a constructor reads must not depend on their values.
class OptionReader {
 public:
  OptionReader(const MethodKind& kind, const Options& given) : kind_(kind), given_(given) {}

  Setting operator()(OptionSpec spec);

  [[nodiscard]] const Options& given() const { return given_; }
  [[nodiscard]] const std::vector<OptionSpec>& declared() const { return declared_; }

 private:
  const MethodKind& kind_;
  const Options& given_;
  std::vector<OptionSpec> declared_;
};

}  // namespace randlearn
