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

/// Whether a spreadsheet would run it.
bool is_formula(std::string_view cell);

}  // namespace randlearn
