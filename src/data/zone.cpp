#include "data/zone.h"

#include <unicode/basictz.h>
#include <unicode/strenum.h>

#include <algorithm>
#include <map>
#include <vector>

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {
namespace {

UDate milliseconds(Moment moment) { return 1000 * static_cast<double>(moment); }

std::vector<std::string> zones_of_places() {
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::StringEnumeration> all(icu::TimeZone::createTimeZoneIDEnumeration(
      UCAL_ZONE_TYPE_CANONICAL_LOCATION, nullptr, nullptr, status));
  std::vector<std::string> names;
  while (const char* name = all ? all->next(nullptr, status) : nullptr) names.emplace_back(name);
  return names;
}

// Zones that fit so far may part after the instant `last`, so the course that most take wins.
template <class Fits>
std::string likeliest_zone(Moment last, const Fits& fits) {
  std::map<std::vector<Moment>, std::vector<std::string>> courses;
  for (const std::string& name : zones_of_places()) {
    const Zone zone(name);
    if (!fits(zone)) continue;
    std::vector<Moment> course(156);
    for (Moment week = 0; week < std::ssize(course); ++week)
      course[week] = zone.offset_at(last + 7 * kDay * week);
    courses[course].push_back(name);
  }
  const auto most =
      std::ranges::max_element(courses, {}, [](auto& course) { return course.second.size(); });
  return most == courses.end() ? "" : most->second.front();
}

}  // namespace

struct Zone::Rules {
  std::unique_ptr<const icu::TimeZone> zone;
};

Zone::Zone(const std::string& name) {
  std::string id = name;
  if (id.starts_with("UTC+") || id.starts_with("UTC-")) id.erase(0, 3);
  if (id.starts_with('+') || id.starts_with('-')) id.insert(0, "GMT");
  std::unique_ptr<const icu::TimeZone> zone(
      icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(id)));
  if (!zone || *zone == icu::TimeZone::getUnknown())
    fail<DataError>("the time zone {} is unknown; convert the times to one such as UTC",
                    quote(name));
  rules_ = std::make_shared<const Rules>(Rules{std::move(zone)});
}

Moment Zone::offset_at(Moment instant) const {
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t standard = 0;
  std::int32_t summer = 0;
  rules_->zone->getOffset(milliseconds(instant), 0, standard, summer, status);
  return (standard + summer) / 1000;
}

Moment Zone::instant_of(Moment local, bool later) const {
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t standard = 0;
  std::int32_t summer = 0;
  static_cast<const icu::BasicTimeZone&>(*rules_->zone)
      .getOffsetFromLocal(milliseconds(local), UCAL_TZ_LOCAL_FORMER,
                          later ? UCAL_TZ_LOCAL_LATTER : UCAL_TZ_LOCAL_FORMER, standard, summer,
                          status);
  return local - (standard + summer) / 1000;
}

std::string offset_text(Moment offset) {
  return fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 3600,
                     std::abs(offset) / 60 % 60);
}

std::string zone_fitting(std::span<const ZonedInstant> seen) {
  const auto as_first = [&](const ZonedInstant& one) { return one.offset == seen[0].offset; };
  if (std::all_of(seen.begin(), seen.end(), as_first)) return offset_text(seen[0].offset);
  std::vector<ZonedInstant> sorted(seen.begin(), seen.end());
  std::ranges::sort(sorted, {}, &ZonedInstant::instant);
  // The two sides of each change say the most, and a few others say the rest.
  std::vector<ZonedInstant> telling = {sorted.back()};
  for (std::size_t i = 0; i + 1 < sorted.size(); ++i) {
    if (i % (sorted.size() / 200 + 1) == 0 || sorted[i].offset != sorted[i + 1].offset)
      telling.insert(telling.end(), {sorted[i], sorted[i + 1]});
  }
  return likeliest_zone(sorted.back().instant, [&](const Zone& zone) {
    return std::all_of(telling.begin(), telling.end(), [&](const ZonedInstant& one) {
      return zone.offset_at(one.instant) == one.offset;
    });
  });
}

std::string zone_repeating(std::span<const Moment> locals) {
  return likeliest_zone(locals.back(), [&](const Zone& zone) {
    return std::all_of(locals.begin(), locals.end(), [&](Moment local) {
      return zone.instant_of(local) != zone.instant_of(local, true);
    });
  });
}

std::string zone_skipping(Moment local) {
  return likeliest_zone(local, [&](const Zone& zone) {
    const Moment instant = zone.instant_of(local);
    return instant + zone.offset_at(instant) != local;
  });
}

}  // namespace randlearn
