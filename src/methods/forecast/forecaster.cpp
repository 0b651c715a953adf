#include "backend/backend.h"
#include "core/fail.h"
#include "core/file.h"
#include "core/text.h"
#include "data/values.h"
#include "methods/forecast/first_format.h"
#include "methods/forecast/future.h"
#include "methods/forecast/keys.h"
#include "model/envelope.h"

namespace randlearn {
namespace forecasting {
namespace {

constexpr Index kMostHorizon = 1'000'000;
constexpr Index kMostRows = 200'000'000;
constexpr Index kSeriesAtOnce = 2048;

// Writes one channel of a forecast. A series goes on from its last value, through any gap at its
// end, and past the model's horizon from its own forecasts.
class Continuation {
 public:
  Continuation(Context& context, const ForecasterState& state, const Future& future, Index channel,
               Index horizon, Forecast& out)
      : context_(context),
        panel_(state.panel),
        future_(future),
        model_(state.channels[channel]),
        observer_(model_.shared.observer),
        channel_(channel),
        horizon_(horizon),
        reaches_(model_.errors.reaches(out.level)),
        out_(out) {}

  // Returns the series that have no value to go on from.
  std::vector<Index> run() {
    std::vector<Index> empty;
    const Index count = std::ssize(panel_.series);
    for (Index one = 0; one < count; ++one) {
      const Series& series = panel_.series[one];
      const Index end = series.first + length_before_gap(series.cells.row(observer_.channel));
      if (end > series.first)
        runners_.push_back({one, end, end, 0, series.around(end, observer_.shape.memory, 0)});
      if (end == series.first) empty.push_back(one);
      if (std::ssize(runners_) == kSeriesAtOnce || one + 1 == count) {
        while (!runners_.empty()) advance();
      }
    }
    return empty;
  }

 private:
  struct Runner {
    Index series;
    Index start;  // the first step without a value
    Index next;
    double unit;  // the mean one of its first window, since forecasts are smoother than values
    Series recent;
  };

  void advance() {
    const Index steps = observer_.shape.horizon;
    std::vector<Series> work;
    std::vector<Origin> origins;
    Cutoffs known;
    for (const Runner& runner : runners_) {
      const Series& whole = panel_.series[runner.series];
      Series& series =
          work.emplace_back(runner.recent.around(runner.next, observer_.shape.memory, steps));
      known.push_back(runner.next - series.first);
      origins.push_back({std::ssize(origins), known.back()});
      for (Index step = runner.next; step < std::min(series.end(), whole.end()); ++step) {
        for (Index k = 0; k < series.cells.rows(); ++k)
          series.cells(k, step - series.first) = whole.cells(k, step - whole.first);
      }
      future_.write(series, whole.end());
      if (channel_ == 0) warn_of_oddities(series, known.back());
    }
    const Windows windows =
        observer_.observe(context_, panel_.schedule.timeline, work, origins, known, known);
    const Array<float> candidates = model_.shared.candidates(context_, windows);
    for (Index i = 0; i < windows.count(); ++i) {
      Runner& runner = runners_[i];
      for (Index step = 0; step < steps; ++step) {
        const Adjustment& frame = windows.frames(i, step);
        const double value =
            frame.applied(model_.blend.of(runner.series, candidates.row(i), step, steps));
        const bool first = runner.next == runner.start;
        if (first) runner.unit += frame.factor / static_cast<double>(steps);
        work[i].cells(observer_.channel, known[i] + step) =
            write(runner, runner.next + step, value, first ? frame.factor : runner.unit,
                  windows.floors[i]);
      }
      runner.next += steps;
      runner.recent = std::move(work[i]);
    }
    std::erase_if(runners_, [&](const Runner& runner) {
      return runner.next >= panel_.series[runner.series].end() + horizon_;
    });
  }

  // Once for each input.
  void warn_of_oddities(const Series& series, Index known) {
    const InputCode& code = observer_.inputs.ahead;
    for (Index col = 0; col < std::ssize(code.sources); ++col) {
      if (contains(odd_inputs_, col)) continue;
      const auto row = code.first_oddity(col, series, known, observer_.shape.memory);
      if (!row) continue;
      odd_inputs_.push_back(col);
      const ColumnCode& column = code.encoder.columns[col];
      out_.warnings.push_back(fmt::format(
          "column {}: the value for {} at {} {}", quote(column.name), id_text(series.id),
          panel_.schedule.timeline_of(series.shift).text(series.first + *row),
          column.categorical
              ? "is a category that the fit did not see, so its effect is unknown"
              : "lies beyond those of the fit, so its effect may be larger than forecast"));
    }
  }

  // Returns the value as it is written.
  double write(const Runner& runner, Index step, double value, double unit, double floor) {
    const Series& series = panel_.series[runner.series];
    const double scale = unit * model_.errors.scale(step - runner.start);
    value = std::max(value, floor);
    const Index ahead = step - series.end();
    if (ahead >= horizon_) return value;
    if (!(std::abs(value) + scale < 1e100))
      fail<DataError>("step {}: the forecast of {} diverges; lower `horizon`", ahead + 1,
                      id_text(series.id));
    if (ahead < 0) return value;
    const Index row = runner.series * horizon_ + ahead;
    out_.lower(row, channel_) = std::max(value - reaches_.first * scale, floor);
    out_.upper(row, channel_) = value + reaches_.second * scale;
    return out_.values(row, channel_) = value;
  }

  Context& context_;
  const Panel& panel_;
  const Future& future_;
  const ChannelModel& model_;
  const Observer& observer_;
  Index channel_;
  Index horizon_;
  std::pair<double, double> reaches_;
  Forecast& out_;
  std::vector<Runner> runners_;
  std::vector<Index> odd_inputs_;
};

Index first_step(const ForecasterState& state, const std::vector<const Series*>& all, Index one) {
  return one < std::ssize(state.panel.series) ? all[one]->end() : all[one]->first;
}

// Each fixed input in turn narrows the `peers` down to those that share it, if `least` are left.
std::vector<Index> peers_like(const Series& own, std::vector<Index> peers, const InputCode& fixed,
                              const std::vector<const Series*>& all, std::size_t least) {
  constexpr std::size_t kMostPeers = 500;
  for (const InputCode::Source& source : fixed.sources) {
    const double value = last_value(own.cells.row(source.variable));
    std::vector<Index> alike;
    std::ranges::copy_if(peers, std::back_inserter(alike), [&](Index one) {
      return last_value(all[one]->cells.row(source.variable)) == value;
    });
    if (alike.size() >= least) peers = std::move(alike);
  }
  std::vector<Index> some;
  for (std::size_t i = 0; i < peers.size(); i += 1 + peers.size() / kMostPeers)
    some.push_back(peers[i]);
  return some;
}

// A series without a value gets the median forecast of similar ones, and bounds that span most of
// theirs. Where they have none for its time, they give that for the same place in the season.
void write_strangers(const ForecasterState& state, const std::vector<const Series*>& all,
                     const std::vector<Index>& strangers, Index channel, Index horizon,
                     Forecast& out) {
  const Observer& observer = state.channels[channel].shared.observer;
  const Index season = observer.shape.season();
  std::vector<Index> others;
  for (Index one = 0; one < std::ssize(all); ++one) {
    if (!std::ranges::binary_search(strangers, one)) others.push_back(one);
  }
  for (const Index stranger : strangers) {
    const auto closest = peers_like(*all[stranger], others, observer.inputs.fixed, all, 1);
    const auto several = peers_like(*all[stranger], others, observer.inputs.fixed, all, 3);
    for (Index step = 0; step < horizon; ++step) {
      const auto among = [&](const std::vector<Index>& peers, const Matrix& matrix, double share) {
        const auto of_peer = [&](Index i) {
          Index own = step + first_step(state, all, stranger) - first_step(state, all, peers[i]);
          if (own < 0) own += round_up(-own, season);
          if (own >= horizon) own -= round_up(own + 1 - horizon, season);
          return matrix(peers[i] * horizon + std::max<Index>(own, 0), channel);
        };
        return value_at_share(vector_of(std::ssize(peers), of_peer), share);
      };
      const Index row = stranger * horizon + step;
      const double tail = (1 - out.level) / 2;
      out.values(row, channel) = among(closest, out.values, 0.5);
      out.lower(row, channel) =
          std::min(among(several, out.lower, tail), among(closest, out.lower, 0.5));
      out.upper(row, channel) =
          std::max(among(several, out.upper, 1 - tail), among(closest, out.upper, 0.5));
    }
  }
}

void require_horizon(Index horizon, Index series) {
  const Index most = std::min(kMostHorizon, kMostRows / series);
  if (horizon < 1 || horizon > most)
    fail<UsageError>("`horizon` must be from 1 to {}, not {}", most, horizon);
}

void add_keys(const ForecasterState& state, const std::vector<const Series*>& all, Index horizon,
              bool spelt, Forecast& out) {
  TimeColumn times(state.panel.schedule);
  std::vector<Index> rows;
  for (Index one = 0; one < std::ssize(all); ++one) {
    const Index first = first_step(state, all, one);
    for (Index step = first; step < first + horizon; ++step) times.add(all[one]->shift, step);
    rows.insert(rows.end(), horizon, one);
  }
  std::vector<Column> keys = id_columns(state.panel, all, rows);
  keys.push_back(times.finish(time_name(state.info), spelt));
  const Column texts = keys.back().is_categorical() ? keys.back() : times.finish("", true);
  out.times = vector_of(texts.rows(), [&](Index row) { return texts.levels()[texts.code(row)]; });
  out.keys = Table(std::move(keys));
}

}  // namespace
}  // namespace forecasting

Forecaster Forecaster::load(const std::string& path) {
  return decode_forecaster(SavedFile::load(path));
}

void Forecaster::save(const std::string& path) const { write_file(path, to_bytes()); }

Forecaster Forecaster::from_bytes(std::string_view bytes) {
  return decode_forecaster({bytes, "the forecaster"});
}

const ForecasterInfo& Forecaster::info() const { return state_->info; }

Table Forecaster::next_rows(Index horizon, bool spelt) const {
  forecasting::require_horizon(horizon, state_->info.series);
  Forecast rows;
  forecasting::add_keys(*state_, forecasting::all_series(state_->panel), horizon, spelt, rows);
  return rows.keys;
}

Forecast Forecaster::forecast(Index horizon, double level, const Table& future,
                              const Options& machine) const {
  using namespace forecasting;
  if (!(level > 0 && level < 1))
    fail<UsageError>("the level of an interval must be between 0 and 1, such as 0.9, not {}",
                     level);
  require_horizon(horizon, state_->info.series);
  const Future coming(*state_, future, horizon);
  std::vector<const Series*> all = all_series(state_->panel);
  all.insert(all.end(), coming.newcomers().begin(), coming.newcomers().end());
  require_horizon(horizon, std::ssize(all));
  const std::optional<ForecasterState> refitted = coming.refit(machine);
  const ForecasterState& state = refitted ? *refitted : *state_;
  const Matrix blank(std::ssize(all) * horizon, std::ssize(state.info.channels));
  Forecast result{{}, blank, blank, blank, level, state.info.channels, {}, coming.warnings()};
  add_keys(state, all, horizon, false, result);
  if (state.first_format) state.first_format->forecast(result);
  Context context(machine);
  const auto session = make_backend<float>(context);
  for (Index channel = 0; channel < std::ssize(state.channels); ++channel) {
    std::vector<Index> strangers =
        Continuation(context, state, coming, channel, horizon, result).run();
    for (Index one = state.info.series; one < std::ssize(all); ++one) strangers.push_back(one);
    write_strangers(state, all, strangers, channel, horizon, result);
  }
  return result;
}

}  // namespace randlearn
