#include "models/envelope.h"
#include "models/forecast/state.h"
#include "models/model_file.h"
#include "models/model_json.h"

namespace randlearn {

inline std::span<const std::string_view> enum_names(Timeline::Unit /*tag*/) {
  static constexpr std::array<std::string_view, 6> kNames = {
      "numbers", "seconds", "weekdays", "months", "first-weekdays", "last-weekdays"};
  return kNames;
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Backtest, origins, horizon, error, naive_error,
                                   seasonal_naive_error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForecasterInfo, channels, time_column, rows, season, members,
                                   backtest, warnings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline, unit, last, step, pattern, day)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transform, logarithm, lags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ErrorModel, scales, quantiles, growth)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForecasterState, info, timeline, waves, errors, floors, relative)

namespace {

using Json = nlohmann::json;

std::string prefix_of(std::size_t member) { return fmt::format("members.{}.", member); }

Member read_member(const Safetensors& file, const std::string& prefix,
                   const ForecasterState& state) {
  Member member{
      Json::parse(file.metadata.at(prefix + "transform")),
      Model(std::make_shared<const ModelState>(read_parts(file, prefix, {{"method", "esn"}}))),
      file.values(prefix + "state"), file.values(prefix + "low"), file.values(prefix + "high")};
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

void check_state(const ForecasterState& state) {
  const ForecasterInfo& info = state.info;
  const Backtest& backtest = info.backtest;
  for (const std::size_t count :
       {info.channels.size(), state.errors.size(), state.floors.size(), backtest.error.size(),
        backtest.naive_error.size(), backtest.seasonal_naive_error.size()}) {
    require_agreement(static_cast<Index>(count) == state.tail.cols(), "the counts of channels");
  }
  for (const ErrorModel& errors : state.errors)
    require_agreement(!errors.scales.empty() && !errors.quantiles.empty(),
                      "the intervals and the backtest");
  const auto is_count = [](Index count) { return count > 0 && count < Index{1} << 53; };
  const bool in_calendar =
      state.timeline.unit == Timeline::Unit::numbers || std::abs(state.timeline.last) < 1e12;
  require_agreement(state.tail.rows() > 0 && !info.members.empty() && is_count(info.rows) &&
                        is_count(info.season) && in_calendar,
                    "the series and its networks");
}

}  // namespace

std::string encode_forecaster(const ForecasterState& state) {
  Safetensors file{{{"forecaster", json_text(state)}}, {{"tail", state.tail}}};
  for (std::size_t i = 0; i < state.members.size(); ++i) {
    const Member& member = state.members[i];
    const std::string prefix = prefix_of(i);
    write_parts(file, prefix, state_of(member.model));
    file.metadata[prefix + "transform"] = json_text(member.transform);
    file.tensors[prefix + "state"] = matrix_of(view_of(member.state));
    file.tensors[prefix + "low"] = matrix_of(view_of(member.low));
    file.tensors[prefix + "high"] = matrix_of(view_of(member.high));
  }
  return seal(std::move(file), state.info.options);
}

ForecasterState decode_forecaster(std::string_view bytes, const std::string& source) {
  ForecasterState state;
  unseal(bytes, source, FileKind::forecaster, [&](const Safetensors& file, Options options) {
    Json::parse(file.metadata.at("forecaster")).get_to(state);
    state.info.options = std::move(options);
    state.tail = file.tensors.at("tail");
    check_state(state);
    for (std::size_t i = 0; i < state.info.members.size(); ++i)
      state.members.push_back(read_member(file, prefix_of(i), state));
  });
  return state;
}

}  // namespace randlearn
