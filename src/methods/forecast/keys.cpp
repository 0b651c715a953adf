#include "methods/forecast/keys.h"

#include <unordered_map>

#include "data/values.h"
#include "data/zone.h"

namespace randlearn::forecasting {
namespace {

// Equal texts share a level.
Column categories_of(const std::string& name, const std::vector<std::string>& texts,
                     const auto& rows, LabelType type) {
  std::unordered_map<std::string_view, std::int32_t> known;
  std::vector<std::string> levels;
  const auto codes = vector_of(std::ssize(texts), [&](Index i) {
    const auto [entry, fresh] = known.try_emplace(texts[i], levels.size());
    if (fresh) levels.push_back(texts[i]);
    return entry->second;
  });
  return Column::categories(
      name, vector_of(std::ssize(rows), [&](Index row) { return codes[rows[row]]; }),
      std::move(levels), type);
}

}  // namespace

void TimeColumn::add(double shift, Index step) {
  codes_.push_back(known_.try_emplace({shift, step}, known_.size()).first->second);
}

Column TimeColumn::finish(const std::string& name, bool spelt) const {
  using Form = Schedule::Form;
  const Timeline& shared = schedule_.timeline;
  // Numbers such as 20240131 are dates that go on as numbers.
  const bool dated = schedule_.form == Form::dates && !spelt;
  std::vector<std::string> texts(dated ? 0 : known_.size());
  std::vector<double> seconds(known_.size());
  const bool local_times = !shared.zone.empty() && !shared.universal;
  const Zone clocks(local_times ? shared.zone : "UTC");
  for (const auto& [place, code] : known_) {
    const Timeline timeline = schedule_.timeline_of(place.first);
    if (!dated) texts[code] = timeline.text(place.second);
    seconds[code] = timeline.at(place.second);
    if (!dated || !local_times) continue;
    const auto local = static_cast<Moment>(seconds[code]);
    seconds[code] += static_cast<double>(clocks.instant_of(local) - local);
  }
  if (!dated)
    return categories_of(name, texts, codes_,
                         schedule_.form == Form::numbers ? LabelType::number : LabelType::text);
  return Column::numbers(
             name, vector_of(std::ssize(codes_), [&](Index row) { return seconds[codes_[row]]; }))
      .read_as(Reading::seconds)
      .written_as({.zone = shared.zone});
}

std::vector<Column> id_columns(const Panel& panel, const std::vector<const Series*>& series,
                               const std::vector<Index>& rows) {
  return vector_of(std::ssize(panel.id_columns), [&](Index col) {
    const auto texts = vector_of(std::ssize(series), [&](Index i) { return series[i]->id[col]; });
    return categories_of(panel.id_columns[col], texts, rows, panel.id_types[col]);
  });
}

std::vector<const Series*> all_series(const Panel& panel) {
  return vector_of(std::ssize(panel.series), [&](Index i) { return &panel.series[i]; });
}

}  // namespace randlearn::forecasting
