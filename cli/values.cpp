#include "values.h"

#include <cmath>

#include "core/fail.h"
#include "core/text.h"

namespace randlearn::cli {

double number_of(std::string_view flag, const std::string& text, double low, double high) {
  const double value = parse_number(text).value_or(NAN);
  if (!(value >= low && value <= high)) {
    fail<UsageError>("{} must be a number from {} to {}, not {}", flag, low, high, quote(text));
  }
  return value;
}

Index count_of(std::string_view flag, const std::string& text, double low, double high) {
  const double value = number_of(flag, text, low, high);
  if (value != std::floor(value)) {
    fail<UsageError>("{} must be a whole number, not {}", flag, quote(text));
  }
  return static_cast<Index>(value);
}

std::vector<Index> counts_of(std::string_view flag, const std::string& text) {
  std::vector<Index> counts;
  for (const std::string_view piece : split(text, ",")) {
    if (piece != "none") counts.push_back(count_of(flag, std::string(piece), 1, 1e7));
  }
  std::sort(counts.begin(), counts.end());
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  return counts;
}

std::string word_of(std::string_view flag, std::string_view text,
                    const std::vector<std::string>& words) {
  if (!is_among(text, words))
    fail<UsageError>("{} must be {}, not {}", flag, one_of(words), quote(text));
  return std::string(text);
}

void declare_options(Arguments& arguments, const Methods& methods, Options& options,
                     const std::vector<std::string>& except) {
  for (const OptionSpec& spec : option_table()) {
    const bool applies =
        std::any_of(methods.begin(), methods.end(),
                    [&](const std::string& method) { return spec.applies_to(method); });
    if (applies && spec.name != "method" && !is_among(spec.name, except))
      arguments.option(spec.name, options);
  }
}

}  // namespace randlearn::cli
