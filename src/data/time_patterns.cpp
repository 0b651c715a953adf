#include "data/time_patterns.h"

#include <algorithm>

#include "core/text.h"
#include "data/timeline.h"

namespace randlearn {

std::vector<std::string> time_patterns(const Column& texts) {
  std::vector<std::string> locals;
  for (const std::string& level : texts.levels()) locals.emplace_back(split_zone(level).local);
  if (locals.empty()) return {};
  const auto reading_all = [&](std::initializer_list<const char*> patterns) {
    std::vector<std::string> found;
    for (const char* pattern : patterns) {
      const auto reads = [&](auto& text) { return parse_time(text, pattern, kFirstYear); };
      if (std::all_of(locals.begin(), locals.end(), reads)) found.emplace_back(pattern);
    }
    return found;
  };
  // Without a W, only the name or the turn of a year tells weeks from other numbers.
  const bool named = folded(texts.name()).find("week") != std::string::npos;
  std::vector<std::string> found = named ? reading_all({"%G%V", "%G-%V"}) : date_patterns(locals);
  if (found.empty() && named) found = date_patterns(locals);
  if (found.empty())
    found = reading_all(
        {"%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%G-W%V", "%GW%V", "%G W%V", "%G-w%V", "%Gw%V"});
  const auto [first, last] = std::minmax_element(locals.begin(), locals.end());
  if (found.empty() && first->substr(0, 4) != last->substr(0, 4))
    found = reading_all({"%G%V", "%G-%V"});
  return found;
}

std::optional<Moment> parse_time(std::string_view text, std::string_view pattern, int first_year) {
  if (pattern.starts_with("%Y%m%d%") && text.size() != pattern.size() + 2) return std::nullopt;
  if (!pattern.starts_with("%G")) return parse_date(text, pattern, first_year);
  const std::string_view between = pattern.substr(2, pattern.size() - 4);
  if (text.size() != 6 + between.size() || text.substr(4, between.size()) != between)
    return std::nullopt;
  const std::optional<Moment> year = parse_date(text.substr(0, 4), "%Y");
  const std::string_view digits = text.substr(text.size() - 2);
  const int week = 10 * (digits[0] - '0') + (digits[1] - '0');
  if (!year || !is_digit(digits[0]) || !is_digit(digits[1]) || week < 1 || week > 53)
    return std::nullopt;
  return week_start(civil_of(*year).year, week);
}

}  // namespace randlearn
