#include "data/levels.h"

#include "core/text.h"
#include "data/cells.h"
#include "data/values.h"

namespace randlearn {
namespace {

// Keys for the two truth values, however they are spelt. No level has them, as they are not UTF-8.
const char* truth_key(const std::string& level) {
  return truth_of(level) == true ? "\xFF" : "\xFE";
}

}  // namespace

// A label that was written for a spreadsheet may have an apostrophe before it.
std::string plain_spelling(std::string_view level) {
  if (level.starts_with('\'') && is_formula(level.substr(1))) level.remove_prefix(1);
  if (is_long_integer(trim(level))) return std::string(trim(level));
  const std::optional<double> number = parse_number(trim(level));
  return number ? format_number(*number) : folded(level);
}

LevelIndex::LevelIndex(const std::vector<std::string>& known)
    : truths_(
          std::all_of(known.begin(), known.end(), [](auto& level) { return truth_of(level); })) {
  positions_.reserve(2 * known.size());
  for (std::int32_t i = 0; i < std::ssize(known); ++i) positions_[known[i]] = i;
  for (std::int32_t i = 0; i < std::ssize(known); ++i) {
    positions_.try_emplace(plain_spelling(known[i]), i);
    if (truths_) positions_.try_emplace(truth_key(known[i]), i);
  }
}

std::int32_t LevelIndex::find(const std::string& level) const {
  auto found = positions_.find(level);
  if (found == positions_.end()) found = positions_.find(plain_spelling(level));
  if (found == positions_.end() && truths_ && truth_of(level))
    found = positions_.find(truth_key(level));
  return found != positions_.end() ? found->second : -1;
}

std::vector<std::int32_t> LevelIndex::match(const Column& column) const {
  return vector_of(std::ssize(column.levels()), [&](Index i) { return find(column.levels()[i]); });
}

}  // namespace randlearn
