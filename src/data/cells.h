#pragma once

// What the text of one cell can mean.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace randlearn {

/// Whether it is empty, or a spelling of "missing" that no category would have.
bool is_standard_missing(std::string_view cell);

/// Whether it means "missing" among numbers or dates: also "none", or punctuation alone.
bool is_gap(std::string_view cell);

/// The spellings of "missing" that the user adds. A number matches however it is spelt.
class MissingValues {
 public:
  explicit MissingValues(std::vector<std::string> spellings = {});

  [[nodiscard]] bool has(std::string_view cell) const;
  [[nodiscard]] bool has(double number) const;
  [[nodiscard]] bool empty() const { return spellings_.empty(); }
  [[nodiscard]] bool has_numbers() const { return !numbers_.empty(); }

 private:
  std::vector<std::string> spellings_;
  std::vector<double> numbers_;
};

/// A cell as a number that a person wrote: 1,234.5 or 1.234,5 or 12% or $3 or (4.5).
struct WrittenNumber {
  explicit WrittenNumber(std::string_view cell);

  std::optional<double> by_point;  ///< If the decimal mark is a point.
  std::optional<double> by_comma;
  std::string_view unit;  ///< A currency or per cent sign.

  explicit operator bool() const { return by_point || by_comma; }
  [[nodiscard]] std::optional<double> by(char mark) const {
    return mark == ',' ? by_comma : by_point;
  }
  /// As 1,234 is.
  [[nodiscard]] bool is_ambiguous() const { return by_point && by_comma && by_point != by_comma; }
};

/// A number with a unit that `WrittenNumber` does not know: 103.4 kg, 20°C or R$ 10.70.
struct Quantity {
  std::string_view number;
  std::string unit;  ///< In lower case, and in the singular.
  bool spaced;       ///< Whether a space or a fraction tells it from a code such as 12A.
};

std::optional<Quantity> quantity_of(std::string_view cell);

/// Whether it is what a row of units would have: kg, [m/s] or %.
bool is_unit(std::string_view cell);

/// Whether it is a whole number that has too many digits for a double to be sure to hold it.
bool is_long_integer(std::string_view cell);

/// From true, yes, T, Y or 1, and their opposites.
std::optional<bool> truth_of(std::string_view cell);

/// Whether a spreadsheet would run it.
bool is_formula(std::string_view cell);

}  // namespace randlearn
