#include "data/levels.h"

#include "core/text.h"
#include "data/cells.h"
#include "data/values.h"

namespace randlearn {
namespace {

Key hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

// Keys for the two truth values, however they are spelt. No level has them, as they are not UTF-8.
const char* truth_key(std::string_view level) { return truth_of(level) == true ? "\xFF" : "\xFE"; }

}  // namespace

// A label that was written for a spreadsheet may have an apostrophe before it.
std::string plain_spelling(std::string_view level) {
  if (level.starts_with('\'') && is_formula(level.substr(1))) level.remove_prefix(1);
  if (is_long_integer(trim(level))) return std::string(trim(level));
  const std::optional<double> number = parse_number(trim(level));
  return number ? format_number(*number) : folded(level);
}

LevelIndex::LevelIndex(const std::vector<std::string>& known)
    : spellings_(2 * std::ssize(known)),
      truths_(
          std::all_of(known.begin(), known.end(), [](auto& level) { return truth_of(level); })) {
  for (std::int32_t i = 0; i < std::ssize(known); ++i) add(known[i], i);
  for (std::int32_t i = 0; i < std::ssize(known); ++i) {
    add(plain_spelling(known[i]), i);
    if (truths_) add(truth_key(known[i]), i);
  }
}

void LevelIndex::add(std::string_view spelling, std::int32_t position) {
  if (spellings_.add(hash_of(spelling)) == std::ssize(positions_)) positions_.push_back(position);
}

std::int32_t LevelIndex::find(std::string_view level) const {
  std::int32_t found = spellings_.find(hash_of(level));
  if (found < 0) found = spellings_.find(hash_of(plain_spelling(level)));
  if (found < 0 && truths_ && truth_of(level)) found = spellings_.find(hash_of(truth_key(level)));
  return found < 0 ? -1 : positions_[found];
}

std::vector<std::int32_t> LevelIndex::match(const Column& column) const {
  return vector_of(std::ssize(column.levels()), [&](Index i) { return find(column.levels()[i]); });
}

}  // namespace randlearn
