#include "methods/forecast/observer.h"

#include <numbers>

#include "data/values.h"
#include "features/reservoir/blueprint.h"
#include "methods/forecast/clock.h"
#include "methods/forecast/neurons.h"
#include "methods/recurrent/search.h"

namespace randlearn::forecasting {
namespace {

constexpr Index kReservoirUnits = 24;
constexpr Index kPastFeatures = 72;  // that the inputs known up to now may fill with their lags

Index past_lags(const Observer& observer) {
  const Index width = std::max<Index>(observer.inputs.past.width(), 1);
  return std::clamp<Index>(kPastFeatures / width, 1, std::max<Index>(observer.shape.horizon, 12));
}

// The periods of the waves that tell where in its seasons a window ends.
std::vector<double> periods_of(const Shape& shape) {
  std::vector<double> periods;
  for (const double season : shape.seasons) {
    for (int harmonic = 1; harmonic <= 2 && season >= 2 * harmonic; ++harmonic)
      periods.push_back(season / harmonic);
  }
  return periods;
}

// The usual change of a series over its level, in the median of some.
double volatility_of(const Panel& panel, Index channel, const Shape& shape,
                     const Cutoffs& cutoffs) {
  constexpr std::size_t kMostSeries = 1000;
  std::vector<double> ratios;
  for (std::size_t i = 0; i < cutoffs.size(); i += 1 + cutoffs.size() / kMostSeries) {
    const auto values = panel.series[i]
                            .cells.row(channel)
                            .first(cutoffs[i])
                            .last(std::min(cutoffs[i], shape.memory));
    double level = 0;
    double count = 0;
    for (const double value : values)
      level += std::isnan(value) ? 0 : (std::abs(value) - level) / ++count;
    if (count >= kLeastWindow && level > 0) ratios.push_back(mean_change(values, 1) / level);
  }
  return ratios.empty() ? 0.3 : value_at_share(ratios, 0.5);
}

// What all windows of one series have in common.
struct Track {
  Track() = default;
  Track(const Observer& observer, const EffectReader* reader, const Series& series, Index known)
      : values(series.cells.row(observer.channel)),
        fixed(observer.inputs.fixed.encode_fixed(series, known)) {
    const auto negative = std::ranges::find_if(values, [](double value) { return value < 0; });
    first_negative = series.least[observer.channel] < 0 ? -1 : negative - values.begin();
    if (observer.inputs.past.width() > 0)
      past = observer.inputs.past.encode(series, known, observer.shape.memory);
    if (reader == nullptr) return;
    effects = reader->read(series, observer.channel, known);
    adjusted = vector_of(series.length(), [&](Index i) { return effects[i].removed(values[i]); });
  }

  [[nodiscard]] std::span<const double> window(Index row, Index memory) const {
    const std::span<const double> all = adjusted.empty() ? values : adjusted;
    Index first = std::max<Index>(row - memory, 0);
    while (std::isnan(all[first])) ++first;
    return all.subspan(first, row - first);
  }

  std::span<const double> values;
  std::vector<float> fixed;
  Index first_negative = 0;
  Array<float> past;
  std::vector<Adjustment> effects;
  std::vector<double> adjusted;
};

// Fills rows of the windows on one thread.
class Filler {
 public:
  Filler(const Observer& observer, const cpu::PackedLayer<float>& layer, const Clock& clock,
         Windows& out)
      : observer_(observer),
        layer_(layer),
        clock_(clock),
        out_(out),
        reader_(observer.shape, observer.volatility),
        engine_(observer.reservoir->start(true)),
        periods_(periods_of(observer.shape)),
        blocks_(engine_->lanes(), kBlocks) {}

  // Rows come in order, and a run of them ends with `finish`.
  void add(Index i, const Series& series, const Track& track, Index row, Index limit) {
    const Shape& shape = observer_.shape;
    const Index steps = shape.horizon;
    const Index last = series.first + row - 1;
    std::span<const double> past = track.window(row, shape.memory);
    // Values that do not come round with the season go on in true time.
    const bool clocked = clock_.changes(last + 1 - std::ssize(past), last + steps) &&
                         mean_change(past, shape.season()) < mean_change(past, shape.season() / 2);
    if (clocked) past = by_the_clock(past, last);
    const Index own = WindowReader::features(shape);
    float* feature =
        out_.features.row(i) + observer_.layer.neurons() + observer_.reservoir->units();
    out_.scales[i] = reader_.read(past, {{out_.frames.row(i), static_cast<std::size_t>(steps)},
                                         {out_.locals.row(i), kLocals, steps, steps},
                                         {feature, static_cast<std::size_t>(own)},
                                         {blocks_.row(waiting_), kBlocks}});
    if (clocked) follow_the_clock(i, last);
    out_.lengths[i] = std::ssize(past);
    out_.floors[i] = track.first_negative < row ? -HUGE_VAL : 0;
    feature += own;
    for (const double period : periods_) {
      const double turns =
          std::fmod(static_cast<double>(last + 1 + clock_.lead(last)), period) / period;
      // Off the axes, so that neither vanishes at a period of 2.
      const auto angle = static_cast<float>(2 * std::numbers::pi * turns + 1);
      *feature++ = std::cos(angle);
      *feature++ = std::sin(angle);
    }
    feature = std::ranges::copy(track.fixed, feature).out;
    for (Index lag = 1; lag <= past_lags(observer_) && !track.past.empty(); ++lag)
      feature =
          std::copy_n(track.past.row(std::max<Index>(row - lag, 0)), track.past.cols, feature);
    *feature = 1;
    for (Index step = 0; step < steps; ++step) {
      Adjustment& frame = out_.frames(i, step);
      if (row + step < std::ssize(track.effects)) frame = track.effects[row + step].around(frame);
      const bool known = row + step < limit && frame.factor > 0;
      out_.truth(i, step) = static_cast<float>(
          known ? std::clamp(frame.removed(track.values[row + step]), -1e9, 1e9) : NAN);
    }
    if (++waiting_ == blocks_.rows) finish(i + 1);
  }

  // Runs the waiting windows through the reservoir, one in each lane, and then through the neurons.
  void finish(Index end) {
    const Index neurons = observer_.layer.neurons();
    const View<float> rows = out_.features.row_range(end - waiting_, waiting_);
    if (std::exchange(waiting_, 0) == 0) return;
    std::array<double, Engine::kMostLanes> drives{};
    std::array<Index, Engine::kMostLanes> places{};
    for (Index lane = 0; lane < blocks_.rows; ++lane) {
      engine_->load(lane, nullptr);
      places[lane] = lane < rows.rows ? lane : -1;
    }
    for (Index block = 0; block < kBlocks; ++block) {
      for (Index lane = 0; lane < rows.rows; ++lane) drives[lane] = blocks_(lane, block);
      engine_->advance({drives.data(), blocks_.rows, 1, 1}, false);
    }
    engine_->write(std::span(places).first(blocks_.rows),
                   rows.col_range(neurons, observer_.reservoir->units()));
    apply_neurons(layer_, rows.col_range(0, rows.cols - 1), neurons);
  }

 private:
  // The values that end at the step `last`, as if the clocks had always been as they are then.
  std::span<const double> by_the_clock(std::span<const double> values, Index last) {
    const Index count = std::ssize(values);
    const Index first = last + 1 - count;
    moved_.clear();
    for (Index i = 0; i < count; ++i) {
      const Index from = i + clock_.lead(last) - clock_.lead(first + i);
      const double value = values[std::clamp<Index>(from, 0, count - 1)];
      if (!moved_.empty() || !std::isnan(value)) moved_.push_back(value);
    }
    return moved_;
  }

  // Each step after a change gets what was made for the time that the clocks then show.
  void follow_the_clock(Index i, Index last) {
    const Index steps = out_.horizon();
    const Index season = observer_.shape.season();
    const std::vector<Adjustment> frames(out_.frames.row(i), out_.frames.row(i) + steps);
    const std::vector<float> locals(out_.locals.row(i), out_.locals.row(i) + kLocals * steps);
    for (Index step = 0; step < steps; ++step) {
      Index from = step + clock_.lead(last + 1 + step) - clock_.lead(last);
      if (from >= std::max(steps, season)) from -= season;
      from = std::clamp<Index>(from, 0, steps - 1);
      out_.frames(i, step) = frames[from];
      for (Index k = 0; k < kLocals; ++k)
        out_.locals(i, k * steps + step) = locals[k * steps + from];
    }
  }

  const Observer& observer_;
  const cpu::PackedLayer<float>& layer_;
  const Clock& clock_;
  Windows& out_;
  WindowReader reader_;
  std::unique_ptr<Engine> engine_;
  std::vector<double> periods_;
  std::vector<double> moved_;
  Array<float> blocks_;
  Index waiting_ = 0;
};

}  // namespace

Windows::Windows(Index count, Index features, Index horizon)
    : features(count, features),
      locals(count, kLocals * horizon),
      frames(count, horizon),
      truth(count, horizon),
      scales(count),
      lengths(count),
      floors(count) {}

double Windows::cost(Index i, Index step) const {
  constexpr double kMostCost = 3;
  return scales[i] > 0 ? std::min(frames(i, step).factor / scales[i], kMostCost) : 0;
}

Observer Observer::fit(Context& context, const Panel& panel, Index channel, const Shape& shape,
                       const std::vector<Index>& ahead, const Cutoffs& cutoffs, Index neurons,
                       std::uint64_t seed) {
  Observer observer{channel, shape, volatility_of(panel, channel, shape, cutoffs),
                    fit_inputs(panel, ahead, cutoffs)};
  observer.effects =
      fit_input_effects(context, panel, channel, shape, observer.inputs.ahead, cutoffs, seed);
  const Blueprint blueprint =
      draw_echo({seed, kReservoirUnits, 4, {{"leak", 0.5}, {"input_scale", 0.7}}, true}, {1, 1});
  observer.reservoir = blueprint.build(starting_settings(blueprint.knobs));
  observer.layer = draw_neurons(observer.importances(), neurons, 8, seed, 0);
  return observer;
}

std::vector<double> Observer::importances() const {
  std::vector<double> shares(reservoir->units(), 0.15);
  for (const double share : WindowReader::importances(shape)) shares.push_back(share);
  shares.insert(shares.end(), 2 * periods_of(shape).size(), 0.5);
  const auto add = [&](Index count, double total) {
    shares.insert(shares.end(), count, std::min(1.0, total / static_cast<double>(count + 1)));
  };
  add(inputs.fixed.width(), 5);
  add(inputs.past.width() * past_lags(*this), 5);
  return shares;
}

Windows Observer::observe(Context& context, const Timeline& timeline,
                          std::span<const Series> series, std::span<const Origin> origins,
                          const Cutoffs& cutoffs, const Cutoffs& limits) const {
  constexpr Index kGrain = 2 * Engine::kMostLanes;
  constexpr Index kRowsAtOnce = 2'000'000;  // of the series whose tracks are in memory
  Windows windows(std::ssize(origins), width(), shape.horizon);
  const cpu::PackedLayer<float> packed(layer);
  const Clock clock(timeline, std::ranges::min_element(series, {}, &Series::first)->first,
                    std::ranges::max_element(series, {}, &Series::end)->end() + shape.horizon);
  std::optional<EffectReader> reader;
  if (!effects.weights.empty()) reader.emplace(effects, inputs.ahead, shape);
  std::vector<std::optional<Filler>> fillers(context.threads());
  for (Index first = 0, end = 0; first < windows.count(); first = end) {
    std::vector<Index> members;
    for (Index rows = 0; end < windows.count(); ++end) {
      if (!members.empty() && members.back() == origins[end].series) continue;
      if (rows > kRowsAtOnce) break;
      rows += series[members.emplace_back(origins[end].series)].length();
    }
    context.report("reading windows",
                   static_cast<double>(first) / static_cast<double>(windows.count()));
    std::vector<Track> tracks(members.size());
    context.pool().run(std::ssize(members), [&](Index i, int /*worker*/) {
      tracks[i] =
          Track(*this, reader ? &*reader : nullptr, series[members[i]], cutoffs[members[i]]);
    });
    context.pool().run_ranges(end - first, kGrain, [&](Index from, Index count, int worker) {
      std::optional<Filler>& filler = fillers[worker];
      if (!filler) filler.emplace(*this, packed, clock, windows);
      for (Index i = first + from; i < first + from + count; ++i) {
        const auto [one, row] = origins[i];
        filler->add(i, series[one],
                    tracks[std::ranges::lower_bound(members, one) - members.begin()], row,
                    limits[one]);
      }
      filler->finish(first + from + count);
    });
  }
  return windows;
}

}  // namespace randlearn::forecasting
