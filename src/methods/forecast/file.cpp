#include "methods/forecast/state.h"
#include "model/envelope.h"
#include "model/model_file.h"
#include "model/model_json.h"

namespace randlearn {

inline auto enum_names(Timeline::Unit /*tag*/) {
  return std::array{"numbers", "seconds", "months"};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Backtest, origins, horizon, error, standard_error,
                                                naive_error, seasonal_naive_error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForecasterInfo, channels, time_column, rows, season, members,
                                   backtest, warnings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline, unit, last, step, slots, second, weekdays, backwards,
                                   pattern, digits, zone, universal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lean, share, lag)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transform, logarithm, lags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ErrorModel, scales, quantiles, growth)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForecasterState, info, timeline, waves, errors, floors, relative,
                                   leans)

namespace {

using Json = nlohmann::json;

std::string prefix_of(std::size_t member) { return fmt::format("members.{}.", member); }

// Version 1 had a unit for each rule, and counted them all from a time in seconds.
Timeline first_timeline(const Json& old) {
  const std::string unit = old.at("unit");
  Timeline timeline{.last = old.at("last"), .step = old.at("step"), .pattern = old.at("pattern")};
  if (unit == "numbers") return timeline;
  require_agreement(std::abs(timeline.last) < 1e12, "the times and the calendar");
  const auto last = static_cast<Moment>(timeline.last);
  timeline.unit = Timeline::Unit::seconds;
  if (unit == "seconds") return timeline;
  if (unit == "weekdays") {
    timeline.step = 7 * kDay;
    for (Moment ahead = kDay; ahead < 7 * kDay; ahead += kDay) {
      if (weekday_of(last + ahead) < 5) timeline.slots.push_back(static_cast<double>(ahead));
    }
    return timeline;
  }
  CivilTime time = civil_of(last);
  timeline.backwards = unit == "last-weekdays";
  time.day = timeline.backwards ? Timeline::kMonth : 1;
  if (unit == "months") time.day = std::clamp(old.at("day").get<int>(), 1, Timeline::kMonth);
  timeline.unit = Timeline::Unit::months;
  timeline.last = month_day_of(time);
  timeline.step *= Timeline::kMonth;
  timeline.second = time.second;
  timeline.weekdays = unit == "months" ? Timeline::kEveryDay : Timeline::kWorkingDays;
  return timeline;
}

Json in_present_form(Json state) {
  if (state.contains("leans")) return state;
  state["leans"] = std::vector<Lean>(state.at("floors").size());
  state["timeline"] = first_timeline(state.at("timeline"));
  return state;
}

RunningNetwork read_member(const Safetensors& file, const std::string& prefix,
                           const ForecasterState& state) {
  RunningNetwork member{Json::parse(file.metadata.at(prefix + "transform")),
                        model_of(read_parts(file, prefix, {})), file.values(prefix + "state"),
                        file.values(prefix + "low"), file.values(prefix + "high")};
  const std::vector<Index>& lags = member.transform.lags;
  const auto within = [&](Index lag) { return lag > 0 && lag <= state.tail.rows(); };
  require_agreement(lags.size() <= 2 && std::all_of(lags.begin(), lags.end(), within) &&
                        member.transform.reach() <= state.tail.rows(),
                    "the lags and the last rows");
  const Index channels = state.tail.cols();
  require_agreement(
      member.model.coefficients().rows() == channels && std::ssize(member.low) == channels &&
          std::ssize(member.high) == channels &&
          std::equal(member.low.begin(), member.low.end(), member.high.begin(), std::less_equal()),
      "a network and the channels");
  return member;
}

void check_forecaster(const ForecasterState& state) {
  const ForecasterInfo& info = state.info;
  const Backtest& backtest = info.backtest;
  for (const std::size_t count :
       {info.channels.size(), state.errors.size(), state.floors.size(), state.leans.size(),
        backtest.error.size(), backtest.naive_error.size(), backtest.seasonal_naive_error.size()}) {
    require_agreement(static_cast<Index>(count) == state.tail.cols(), "the counts of channels");
  }
  for (const ErrorModel& errors : state.errors)
    require_agreement(!errors.scales.empty() && !errors.quantiles.empty(),
                      "the intervals and the backtest");
  for (const Lean& lean : state.leans)
    require_agreement(
        lean.lag > 0 && lean.lag <= state.tail.rows() && lean.share >= 0 && lean.share <= 1,
        "the naive forecasts and the last rows");
  const Timeline& timeline = state.timeline;
  require_agreement(!timeline.slots.empty() && (timeline.weekdays & Timeline::kEveryDay) != 0 &&
                        timeline.digits >= 0 && timeline.digits <= 9,
                    "the times and the calendar");
  const auto is_count = [](Index count) { return count > 0 && count < Index{1} << 53; };
  require_agreement(state.tail.rows() > 0 && !info.members.empty() && is_count(info.rows) &&
                        is_count(info.season),
                    "the series and its networks");
}

}  // namespace

std::string Forecaster::to_bytes() const {
  const ForecasterState& state = *state_;
  Safetensors file{{{"forecaster", json_text(state)}}, {{"tail", state.tail}}};
  for (std::size_t i = 0; i < state.members.size(); ++i) {
    const RunningNetwork& member = state.members[i];
    const std::string prefix = prefix_of(i);
    write_parts(file, prefix, state_of(member.model));
    file.metadata[prefix + "transform"] = json_text(member.transform);
    file.tensors[prefix + "state"] = matrix_of(view_of(member.state));
    file.tensors[prefix + "low"] = matrix_of(view_of(member.low));
    file.tensors[prefix + "high"] = matrix_of(view_of(member.high));
  }
  return seal(std::move(file), state.info.options);
}

Forecaster decode_forecaster(const SavedFile& saved) {
  ForecasterState state;
  saved.read(FileKind::forecaster, [&](const Safetensors& file, const Options& options) {
    in_present_form(Json::parse(file.metadata.at("forecaster"))).get_to(state);
    state.info.options = options;
    state.tail = file.tensors.at("tail");
    check_forecaster(state);
    for (const Lean& lean : state.leans) state.info.naive_shares.push_back(lean.share);
    for (std::size_t i = 0; i < state.info.members.size(); ++i)
      state.members.push_back(read_member(file, prefix_of(i), state));
  });
  return Forecaster(std::make_shared<const ForecasterState>(std::move(state)));
}

}  // namespace randlearn
