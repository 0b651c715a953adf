#include "data/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "data/zone.h"

namespace randlearn {
namespace {

using Unit = Timeline::Unit;

// Far beyond any calendar, and well within the range of its arithmetic.
constexpr double kLatestSecond = 9e11;
constexpr double kLatestMonth = 30'000 * 12;

// In the timeline's own unit.
double tick(const Timeline& timeline, Index steps) {
  const Index count = std::ssize(timeline.slots);
  const Index slot = (steps % count + count) % count;
  const Index round = (steps - slot) / count;
  return timeline.last + (timeline.step * static_cast<double>(round) + timeline.slots[slot]);
}

std::string number_text(double value) {
  // Without the rounding errors of the sum.
  return format_number(
      value == std::floor(value) ? value : parse_number(fmt::format("{:.13g}", value)).value_or(0));
}

void fill_in_offset(std::string& pattern, Moment offset) {
  std::string text = offset_text(offset);
  replace_all(pattern, "%Z", text);
  std::erase(text, ':');
  replace_all(pattern, "%z", text);
  replace_all(pattern, "%o", text.ends_with("00") ? text.substr(0, 3) : text);
}

void fill_in_week(std::string& pattern, Moment moment) {
  const int year = civil_of(moment + (3 - weekday_of(moment)) * kDay).year;
  replace_all(pattern, "%G", std::to_string(year));
  replace_all(pattern, "%V", fmt::format("{:02}", 1 + (moment - week_start(year, 1)) / (7 * kDay)));
}

}  // namespace

double month_day_of(const CivilTime& time) {
  return (12.0 * time.year + time.month - 1) * Timeline::kMonth + time.day - 1;
}

Moment week_start(int year, int week) {
  const Moment fourth = moment_of({year, 1, 4});  // which is always in the first week
  return fourth + (7 * (week - 1) - weekday_of(fourth)) * kDay;
}

double Timeline::at(Index steps) const {
  const double time = tick(*this, steps);
  if (unit == Unit::numbers) return time;
  if (unit == Unit::seconds) return std::clamp(time, -kLatestSecond, kLatestSecond);
  const auto days = static_cast<int>(std::clamp(time, 0.0, kLatestMonth * kMonth));
  Moment moment = moment_of({0, days / kMonth + 1, days % kMonth + 1, second});
  while ((weekdays >> weekday_of(moment) & 1) == 0) moment += backwards ? -kDay : kDay;
  return static_cast<double>(moment);
}

double Timeline::mean_step() const {
  const double seconds = unit == Unit::months ? 365.2425 * kDay / (12 * kMonth) : 1;
  return seconds * step / static_cast<double>(slots.size());
}

Index Timeline::step_before(double time) const {
  const Index guess = std::llround(std::clamp((time - at(0)) / mean_step(), -1e15, 1e15));
  Index low = guess - std::ssize(slots) - 1;
  Index high = guess + std::ssize(slots) + 1;
  while (high - low > 1) {
    const Index middle = low + (high - low) / 2;
    (at(middle) <= time ? low : high) = middle;
  }
  return low;
}

Index Timeline::nearest_step(double time) const {
  const Index before = step_before(time);
  return time - at(before) <= at(before + 1) - time ? before : before + 1;
}

std::optional<Index> Timeline::step_at(double time, bool roughly) const {
  const Index near = nearest_step(time);
  const double least = std::min(at(near) - at(near - 1), at(near + 1) - at(near));
  // Seconds since 1970 are exact to about a microsecond.
  const double exact = 1e-6 * (unit == Unit::numbers ? least : 2);
  if (std::abs(time - at(near)) <= (roughly ? kTolerance * least : exact)) return near;
  return std::nullopt;
}

std::vector<double> Timeline::shifts_to(double time) const {
  const Index before = step_before(time);
  if (unit != Unit::months) return {0, time - at(before)};
  const double days = month_day_of(civil_of(static_cast<Moment>(time))) - tick(*this, before);
  return {0, kMonth * std::round(days / kMonth), days};
}

std::string Timeline::text_in_full(double time) const {
  Timeline full = *this;
  if (pattern.find("%H") == std::string::npos && std::fmod(time, kDay) != 0)
    full.pattern += " %H:%M:%S";
  return full.text_of(time);
}

std::string Timeline::text_of(double time) const {
  if (unit == Unit::numbers) return number_text(time);
  const double scale = std::pow(10, digits);
  auto moment = static_cast<Moment>(std::floor(time + 0.5 / scale));
  const double fraction = std::max(0.0, std::round((time - static_cast<double>(moment)) * scale));
  std::string form = pattern;
  replace_all(form, "%f", fmt::format("{:0{}.0f}", fraction, digits));
  replace_all(form, "%s", std::to_string(moment));
  if (!zone.empty()) {
    const Zone clocks(zone);
    const Moment instant = universal ? moment : clocks.instant_of(moment);
    moment = instant + clocks.offset_at(instant);
    fill_in_offset(form, moment - instant);
  }
  if (form.find("%V") != std::string::npos) fill_in_week(form, moment);
  return format_date(moment, form);
}

Timeline Timeline::moved(Index steps) const {
  Timeline result = *this;
  result.last = tick(*this, steps);
  for (Index slot = 0; slot < std::ssize(slots); ++slot)
    result.slots[slot] = tick(*this, steps + slot) - result.last;
  return result;
}

std::vector<double> Timeline::cycles() const {
  const auto count = static_cast<double>(slots.size());
  const auto steps_in = [&](double length) { return length / step * count; };
  // A shorter cycle counts only if it comes whole, as the hours of each working day do.
  const auto slots_in = [&](double length) {
    std::set<double> different;
    for (const double slot : slots) different.insert(std::fmod(slot, length));
    return slots.size() % different.size() == 0 ? static_cast<double>(different.size()) : 0;
  };
  std::vector<double> lengths = {count};
  if (unit == Unit::months) lengths = {slots_in(kMonth), steps_in(12 * kMonth)};
  if (unit == Unit::seconds)
    lengths = {count > 1 ? slots_in(kDay) : steps_in(kDay), steps_in(7 * kDay),
               steps_in(365.25 * kDay)};
  std::erase_if(lengths, [](double length) { return length < 2; });
  lengths.erase(std::unique(lengths.begin(), lengths.end()), lengths.end());
  return lengths;
}

}  // namespace randlearn
