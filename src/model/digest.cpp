#include "model/digest.h"

#include <numbers>
#include <utility>

namespace randlearn {

void EvenSample::add(const Table& block) { offer(std::exchange(latest_, block)); }

Table EvenSample::rows() {
  if (offered_ == 0) return latest_;
  add({});
  sample_.settle();
  return sample_.rows().targets;
}

// The multiples of the golden ratio with the least fractions are nearly equally far apart.
void EvenSample::offer(const Table& block) {
  sample_.offer({{}, block}, [&](Index /*row*/) {
    const double multiple = std::numbers::phi * static_cast<double>(offered_);
    return RowSample::Mark{multiple - std::floor(multiple), offered_++};
  });
}

void Ends::add(const Column& column, const RowSet& rows) {
  constexpr Index kEach = 3;
  like_ = Column::numbers(column.name(), {}).written_as(column.notation());
  for (Index i = 0; i < rows.count; ++i) {
    const double value = column.number(rows[i]);
    if ((value > between_.low && value < between_.high) || std::isnan(value)) continue;
    const auto [entry, is_new] = recurs_.try_emplace(value);
    entry->second = !is_new;
    if (std::ssize(recurs_) <= 2 * kEach) continue;
    const auto high = recurs_.erase(std::next(recurs_.begin(), kEach));
    between_ = {std::prev(high)->first, high->first};
  }
}

Range Ends::range() const {
  return recurs_.empty() ? Range() : Range{recurs_.begin()->first, recurs_.rbegin()->first};
}

Column Ends::column() const {
  std::vector<double> values;
  for (const auto& [value, recurs] : recurs_) values.insert(values.end(), recurs ? 2 : 1, value);
  return Column::numbers(like_.name(), std::move(values)).written_as(like_.notation());
}

}  // namespace randlearn
