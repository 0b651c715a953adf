// Time zones, from ICU's copy of the IANA database.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "data/dates.h"

namespace randlearn {

class Zone {
 public:
  /// A name such as "Europe/Paris" or "UTC", or an offset such as "+01:00". Refuses any other.
  explicit Zone(const std::string& name);

  /// The seconds by which its clocks are ahead of Greenwich.
  [[nodiscard]] Moment offset_at(Moment instant) const;

  /// When its clocks show this time. If they show it twice, the first time or the `later` one; a
  /// time that they skip is moved on by the skip.
  [[nodiscard]] Moment instant_of(Moment local, bool later = false) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

/// Such as "+01:00".
std::string offset_text(Moment offset);

struct ZonedInstant {
  Moment instant;
  Moment offset;
};

/// The name of a zone that had these offsets, of which there is at least one. If they are all the
/// same it is that offset, and if no zone had them it is empty.
std::string zone_fitting(std::span<const ZonedInstant> seen);

/// The name of a zone whose clocks showed each of these times twice, or never showed this one.
/// Empty if there is none.
std::string zone_repeating(std::span<const Moment> locals);
std::string zone_skipping(Moment local);

}  // namespace randlearn
