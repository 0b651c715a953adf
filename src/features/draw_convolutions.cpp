#include "features/draw_convolutions.h"

#include <cmath>
#include <numeric>

#include "data/values.h"
#include "features/convolutions.h"
#include "random/stream.h"

namespace randlearn {
namespace {

using cpu::Bank;
using Part = Convolutions::Part;

constexpr Index kDilations = 32;

// Up to so many features and steps in all are kept. Of more cases, a few are enough to draw on.
constexpr Index kMostKeptValues = 30'000'000;
constexpr Index kDrawingCases = 256;

// Shares of the banks. The leave-one-out errors of 18 training sets were flat around these.
constexpr double kStretchedShare = 0.5;
constexpr double kDifferencedShare = 0.3;
constexpr double kPaddedShare = 0.6;
constexpr double kMomentsShare = 0.15;
constexpr double kContestShare = 0.35;

constexpr double kBorrowedVariance = 0.03;
constexpr double kLevelsShare = 0.005;  // of the variance of all features

// Cases of unequal lengths may be one shape at different speeds, or stretches of one process.
ConvolutionShape shape_of(const Encoder& encoder, In<float> x) {
  const Index steps = encoder.columns[0].steps;
  std::vector<Index> lengths(x.rows, 1);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index at = 0; at < x.cols; at += steps + 1)
      lengths[i] = std::max(lengths[i], std::lround(x(i, at) * static_cast<double>(steps)));
  }
  std::ranges::sort(lengths);
  const Index usual = lengths[x.rows / 2];
  return {std::ssize(encoder.columns), steps, lengths[0] < lengths.back() ? usual : 0,
          std::max<Index>(1, (usual - 1) / (cpu::kTaps - 1))};
}

// Few channels are likelier than many.
std::vector<Index> draw_channels(Index count, Stream& stream) {
  std::vector<Index> all = vector_of(count, [](Index c) { return c + 1; });
  const auto most = static_cast<double>(std::min(count, Signal::kMostChannels));
  const auto size = static_cast<Index>(stream.log_uniform(1, most + 1 - 1e-9));
  stream.shuffle_front(all, size);
  all.resize(size);
  for (Index c = 1; c < size; ++c) all[c] *= stream.sign() < 0 ? -1 : 1;
  return all;
}

// The choices of one bank after another follow sequences of low discrepancy, so that even a few
// banks have every kind.
Part draw_part(const ConvolutionShape& shape, Index number, std::uint64_t seed) {
  Stream stream(seed, Purpose::convolutions, number);
  Stream starts(seed, Purpose::convolutions, 0, 1);
  const auto next = [&](double pace) {
    return std::fmod(starts.uniform() + pace * static_cast<double>(number), 1);
  };
  const double level = std::floor(kDilations * next(0.6180339887)) / (kDilations - 1);
  Part part;
  part.signal = {.stretched = next(0.4142135624) < kStretchedShare && shape.usual > 0,
                 .differenced = next(0.7320508076) < kDifferencedShare,
                 .dilation = static_cast<Index>(std::pow(shape.reach + 0.5, level)),
                 .padded = next(0.3166247904) < kPaddedShare,
                 .channels = draw_channels(shape.channels, stream)};
  const double kind = next(0.1231056256);
  if (kind < kMomentsShare) part.bank.pooling = Bank::Pooling::moments;
  if (kind > 1 - kContestShare) part.bank.pooling = Bank::Pooling::contest;
  std::array<std::uint8_t, cpu::kTaps> taps = {0, 1, 2, 3, 4, 5, 6, 7, 8};
  for (auto* own = part.bank.taps.begin(); own != part.bank.taps.end();) {
    stream.shuffle_front(taps, 3);
    std::partial_sort_copy(taps.begin(), taps.begin() + 3, own->begin(), own->end());
    if (std::find(part.bank.taps.begin(), own, *own) == own) ++own;
  }
  return part;
}

// Each lies between two outputs at random positions. It is a little above them, so that rounding
// does not decide about outputs that are all alike.
void draw_biases(Bank& bank, const cpu::Stride& series, Stream stream) {
  constexpr float kAboveTies = 1e-4F;
  for (Index k = 0; k < Bank::kKernels; ++k) {
    std::array<float, 2 * Bank::kBiases> outputs{};
    for (float& output : outputs) {
      const float* first = series.first + stream.below(series.count);
      for (Index j = 0; j < cpu::kTaps; ++j) output -= first[j * series.dilation] / 3;
      for (const Index j : bank.taps[k]) output += first[j * series.dilation];
    }
    std::ranges::sort(outputs);
    for (Index b = 0; b < Bank::kBiases; ++b)
      bank.biases[k][b] = (outputs[2 * b] + outputs[2 * b + 1]) / 2 + kAboveTies;
  }
}

// A kind is a statistic at about one dilation, whatever the channels. That of the levels is 0.
std::vector<Index> kinds_of(const ConvolutionShape& shape, const std::vector<Part>& parts) {
  std::vector<Index> kinds(Convolutions::levels(shape.channels));
  for (const auto& [signal, bank] : parts) {
    for (Index j = 0; j < bank.width(); ++j) {
      Index statistic = bank.pooling == Bank::Pooling::contest ? 3 : 0;
      if (bank.pooling == Bank::Pooling::moments) statistic = j / Bank::kBiases % 3;
      const auto octave = static_cast<Index>(std::log2(signal.dilation));
      kinds.push_back(1 + statistic + 4 * (Index{signal.differenced} + 2 * octave));
    }
  }
  return kinds;
}

// One over each feature's deviation. One that hardly varies among these cases may among others, so
// it gets a part of the variance that is usual for its kind.
std::vector<float> scales_of(ThreadPool& pool, In<float> features,
                             const std::vector<Index>& kinds) {
  std::vector<float> variances(features.cols);
  const float share = 1 / static_cast<float>(features.rows);
  pool.run_ranges(features.cols, 512, [&](Index first, Index count, int /*worker*/) {
    std::vector<float> means(count);
    for (Index i = 0; i < features.rows; ++i)
      add_multiple(share, &features(i, first), means.data(), count);
    for (Index i = 0; i < features.rows; ++i) {
      for (Index j = 0; j < count; ++j) {
        const float distance = features(i, first + j) - means[j];
        variances[first + j] += share * distance * distance;
      }
    }
  });
  std::vector<std::pair<double, double>> usual(std::ranges::max(kinds) + 1);
  for (Index j = 0; j < features.cols; ++j) {
    usual[kinds[j]].first += variances[j];
    ++usual[kinds[j]].second;
  }
  return vector_of(features.cols, [&](Index j) {
    if (kinds[j] == 0) {
      const double weight = 1 + kLevelsShare * static_cast<double>(features.cols) / usual[0].second;
      return static_cast<float>(std::sqrt(weight / (variances[j] + 1e-2)));
    }
    const auto [sum, count] = usual[kinds[j]];
    return static_cast<float>(1 /
                              std::sqrt(variances[j] + kBorrowedVariance * sum / count + 1e-10));
  });
}

}  // namespace

DrawnConvolutions draw_convolutions(ThreadPool& pool, const EncodedTable& table,
                                    const RowSet& cases, Index count, std::uint64_t seed) {
  const bool keeps = cases.count * (count + table.width()) <= kMostKeptValues;
  const Array<float> x(keeps ? cases.count : std::min(cases.count, kDrawingCases), table.width());
  table.read<float>(keeps ? cases : cases.subset(spread_sample(cases.count, x.rows, seed)), 0, x);
  const ConvolutionShape shape = shape_of(table.encoder(), x);
  std::vector<Part> parts;
  Index width = Convolutions::levels(shape.channels);
  while (width < count)
    width += parts.emplace_back(draw_part(shape, std::ssize(parts), seed)).bank.width();
  const Index lenders = std::min(x.rows, std::ssize(parts));
  const std::vector<Index> picks = spread_sample(x.rows, lenders, seed);
  pool.run(lenders, [&](Index i, int /*worker*/) {
    std::vector<float> scratch(CaseSignals::scratch_size(shape));
    CaseSignals signals(shape, x.row(picks[i]), scratch);
    for (Index p = i; p < std::ssize(parts); p += lenders) {
      draw_biases(parts[p].bank, signals.stride_of(parts[p].signal),
                  Stream(seed, Purpose::convolutions, p, 2));
    }
  });
  // Neighbours with the same signal share its sums.
  std::ranges::stable_sort(parts, {}, [](const Part& part) {
    const Signal& own = part.signal;
    return std::tuple(own.stretched, own.differenced, own.dilation, own.padded);
  });
  const Convolutions unscaled(shape, parts, std::vector<float>(count, 1));
  Array<float> features(x.rows, count);
  pool.run_ranges(x.rows, unscaled.rows_in_task(), [&](Index first, Index some, int /*worker*/) {
    std::vector<float> scratch(unscaled.scratch_size());
    unscaled.apply(x.row_range(first, some), features.row_range(first, some), scratch);
  });
  std::vector<float> scales = scales_of(pool, features, kinds_of(shape, parts));
  pool.run(keeps ? x.rows : 0, [&](Index i, int /*worker*/) {
    std::transform(scales.begin(), scales.end(), features.row(i), features.row(i),
                   std::multiplies());
  });
  return {std::make_shared<const Convolutions>(shape, std::move(parts), std::move(scales)),
          keeps ? std::move(features) : Array<float>()};
}

}  // namespace randlearn
