#include "methods/recurrent/search.h"

#include <algorithm>
#include <cmath>

namespace randlearn {
namespace {

constexpr Index kMostTrials = 80;
constexpr double kGainOfARound = 0.03;

class Compass {
 public:
  Compass(Context& context, const std::vector<Knob>& knobs, double least_gain,
          const std::function<double(const Settings&)>& error)
      : context_(context),
        error_(error),
        least_gain_(least_gain),
        best_(starting_settings(knobs)),
        least_(measure(best_)) {}

  [[nodiscard]] const Settings& best() const { return best_; }
  [[nodiscard]] double least() const { return least_; }

  void turn(const Knob& knob, double factor) {
    for (const double by : {1 / factor, factor}) {
      const double before = least_;
      while (improves(knob, by)) continue;
      if (least_ < before) return;
    }
  }

 private:
  bool improves(const Knob& knob, double factor) {
    Settings next = best_;
    // Rounded, so that a point is known again, and so that it can be typed.
    const double value = next[knob.name] * factor;
    const double unit = std::pow(10, 2 - std::floor(std::log10(value)));
    next[knob.name] = std::clamp(std::round(value * unit) / unit, knob.low, knob.high);
    const double error = measure(next);
    if (!(error < (1 - least_gain_) * least_)) return false;
    best_ = std::move(next);
    least_ = error;
    return true;
  }

  double measure(const Settings& settings) {
    if (const auto found = seen_.find(settings); found != seen_.end()) return found->second;
    if (std::ssize(seen_) == kMostTrials) return HUGE_VAL;
    const Context::Part part(context_, "tuning", std::ssize(seen_), kMostTrials);
    const double error = error_(settings);
    return seen_[settings] = std::isnan(error) ? HUGE_VAL : error;
  }

  Context& context_;
  const std::function<double(const Settings&)>& error_;
  double least_gain_;
  std::map<Settings, double> seen_;
  Settings best_;
  double least_;
};

}  // namespace

Settings starting_settings(const std::vector<Knob>& knobs) {
  Settings settings;
  for (const Knob& knob : knobs) settings[knob.name] = knob.start;
  return settings;
}

double chance_gain(Index rows) { return 0.5 / std::sqrt(std::max<Index>(rows, 4)); }

bool has_free_knobs(const std::vector<Knob>& knobs) {
  return std::ranges::any_of(knobs, [](const Knob& knob) { return knob.low < knob.high; });
}

Settings search(Context& context, const std::vector<Knob>& knobs, double least_gain,
                const std::function<double(const Settings&)>& error) {
  if (!has_free_knobs(knobs)) return starting_settings(knobs);
  Compass compass(context, knobs, least_gain, error);
  const double first = compass.least();
  for (double power = 1; power > 0.2;) {
    const double before = compass.least();
    for (const Knob& knob : knobs) {
      if (knob.low < knob.high) compass.turn(knob, std::pow(knob.step, power));
    }
    if (compass.least() < (1 - kGainOfARound) * before) continue;
    // Where the knobs hardly matter, finer steps would not either.
    power = compass.least() < (1 - 10 * kGainOfARound * (1.1 - power)) * first ? power / 2 : 0;
  }
  return compass.best();
}

}  // namespace randlearn
