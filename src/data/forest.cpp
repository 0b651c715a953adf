#include "data/forest.h"

#include <fmt/core.h>

#include <cmath>

namespace randlearn {

void Forest::open() {
  if (!is_open()) {
    starts_.push_back(std::ssize(parents_));
    targets_.emplace_back();
  }
  parents_.push_back(open_);
  codes_.push_back(-1);
  open_ = std::ssize(parents_) - 1;
}

void Forest::close() { open_ = parents_[open_]; }

std::string Forest::set_label(std::string_view text) {
  if (!numbers_.empty()) return "this label is text, but earlier ones are numbers";
  const auto [found, fresh] = code_of_.emplace(text, static_cast<std::int32_t>(levels_.size()));
  if (fresh) levels_.emplace_back(text);
  codes_[open_] = found->second;
  return {};
}

std::string Forest::set_label(const std::vector<double>& numbers) {
  if (!levels_.empty()) return "this label is a number, but earlier ones are text";
  if (numbers_.empty()) numbers_.resize(numbers.size());
  if (numbers.size() != numbers_.size())
    return fmt::format("this label has {} numbers, but earlier ones have {}", numbers.size(),
                       numbers_.size());
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    numbers_[k].resize(parents_.size(), NAN);
    numbers_[k][open_] = numbers[k];
  }
  return {};
}

Table Forest::table(const std::string& source) && {
  std::vector<Column> columns;
  if (numbers_.empty())
    columns.push_back(Column::categories("label", std::move(codes_), std::move(levels_)));
  for (std::vector<double>& values : numbers_) {
    values.resize(parents_.size(), NAN);
    columns.push_back(
        Column::numbers(numbers_.size() == 1 ? "label" : fmt::format("label{}", columns.size() + 1),
                        std::move(values)));
  }
  starts_.push_back(std::ssize(parents_));
  return Table(std::move(columns), source)
      .with_groups({.starts = std::move(starts_), .parents = std::move(parents_)});
}

}  // namespace randlearn
