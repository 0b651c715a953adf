#include "features/draw_stage.h"

#include <cmath>

#include "data/values.h"

namespace randlearn {
namespace {

// A stage reads its rows' random numbers from one list, starting at any of so many places.
constexpr Index kUniformStarts = 4096;

constexpr double kMeritKept = 0.7;   // of a variable's, with each stage that may cut it
constexpr double kLeastMerit = 0.1;  // times the mean, so that every variable has another turn

// What a row's curvature adds to its chance of being picked, beside the mean gradient.
constexpr double kEvenChance = 1;

std::vector<std::uint16_t> varying(const Binning& binning, Index count) {
  std::vector<std::uint16_t> variables;
  for (Index j = 0; j < count; ++j) {
    if (!binning.edges()[j].empty()) variables.push_back(static_cast<std::uint16_t>(j));
  }
  return variables;
}

}  // namespace

StageDrawer::StageDrawer(const BinnedRows& binned, Index rows, Index outputs,
                         const StageShape& shape, Stream stream)
    : binned_(binned),
      shape_(shape),
      stream_(stream),
      rows_(rows),
      uniforms_(vector_of(rows + kUniformStarts,
                          [&](Index /*row*/) { return static_cast<float>(stream_.uniform()); })),
      merits_(binned.binning.width(), -1),
      usable_(varying(binned.binning, shape.usable)),
      signals_(rows, outputs == 1 ? 2 : 4),
      leaves_(rows),
      listed_(rows + cpu::kStageLanes) {
  shape_.variables = std::min(shape.variables, std::ssize(usable_));
  const Index places = round_up(shape_.variables, 2 * cpu::kQuad);
  coarse_.resize(places);
  directions_.resize(places);
  quads_ = Array<std::uint8_t>(places / cpu::kQuad, cpu::kQuad * rows);
  histograms_ = Array<float>(shape.leaves, places * cpu::kCoarseBins * signals_.cols);
}

// The chances follow the sizes in the stage before, which are nearly the same.
Index StageDrawer::pick_rows(In<float> pulls) {
  std::vector<int> channels = vector_of(pulls.rows, [&](Index k) {
    return static_cast<int>((1 + k % 3) * (pulls.rows > 3 && stream_.sign() < 0 ? -1 : 1));
  });
  stream_.shuffle_front(channels, pulls.rows);
  const float* uniforms = &uniforms_[stream_.below(kUniformStarts)];
  if (last_.lengths == 0)
    last_ = cpu::pick_rows({pulls, channels, uniforms, 0, 1}, signals_, listed_.data());
  last_ =
      cpu::pick_rows({pulls, channels, uniforms,
                      static_cast<float>(kEvenChance * last_.lengths / (last_.curvatures + 1e-30)),
                      static_cast<float>((1 + kEvenChance) * last_.lengths /
                                             (shape_.share * static_cast<double>(rows_)) +
                                         1e-30)},
                     signals_, listed_.data());
  std::ranges::fill(leaves_, cpu::kUnpicked);
  std::uint8_t* leaves = leaves_.data();
  for (const std::int32_t row : std::span(listed_).first(last_.count)) leaves[row] = 0;
  return last_.count;
}

// A variable that has not been tried comes first. A place that is left over repeats a variable
// with other cuts.
void StageDrawer::pick_variables() {
  double mean = 1e-30;
  for (const Index j : usable_) mean += std::max(merits_[j], 0.0) / std::ssize(usable_);
  std::vector<std::pair<double, std::uint16_t>> keys;
  for (const std::uint16_t j : usable_) {
    const double weight = merits_[j] < 0 ? 1e3 : std::sqrt(merits_[j] / mean + kLeastMerit);
    keys.emplace_back(-std::log(stream_.uniform()) / weight, j);
  }
  std::partial_sort(keys.begin(), keys.begin() + shape_.variables, keys.end());
  std::ranges::transform(keys, usable_.begin(), [](const auto& key) { return key.second; });
  for (Index place = 0; place < std::ssize(coarse_); ++place) {
    const Index j = usable_[place % shape_.variables];
    const Index edges = std::ssize(binned_.binning.edges()[j]);
    const int shift = 4 * edges <= kMostEdges ? 2 : static_cast<int>(2 * edges <= kMostEdges);
    coarse_[place] = {binned_.bins.row(j), shift, static_cast<std::uint8_t>(stream_.below(4))};
    directions_[place] = binned_.directions.empty() ? 0 : static_cast<float>(binned_.directions[j]);
    if (place < shape_.variables) merits_[j] = kMeritKept * std::max(merits_[j], 0.0);
  }
  for (Index quad = 0; quad < quads_.rows; ++quad) {
    cpu::pack_quad(std::span(coarse_).subspan(cpu::kQuad * quad).first<cpu::kQuad>(), rows_,
                   quads_.row(quad));
  }
}

void StageDrawer::examine(Index leaf) {
  open_[leaf].second = cpu::best_cut(
      open_[leaf].first, quads_.rows, signals_.cols,
      {static_cast<float>(shape_.penalty), static_cast<float>(shape_.least), directions_.data()});
}

// Only the lighter side is summed, and the other is what remains of the leaf's histogram.
Cut StageDrawer::make_cut(Index leaf, Index fresh, bool is_last) {
  const auto [whole, best] = open_[leaf];
  const Index place = best.cell / cpu::kQuadCells * cpu::kQuad + best.cell % cpu::kQuad;
  const Index lowest = best.cell % cpu::kQuadCells / cpu::kQuad;
  const auto curvature_to = [&, sums = whole, cell = best.cell](Index bin) {
    return sums[(cell + (bin - lowest) * cpu::kQuad + 1) * signals_.cols - 1];
  };
  // Among empty bins, the cut may lie anywhere.
  Index highest = lowest;
  while (highest + 2 < cpu::kCoarseBins &&
         curvature_to(highest + 1) - curvature_to(lowest) < 1e-3 * shape_.least)
    ++highest;
  const Index coarse = lowest + (highest > lowest ? stream_.below(highest - lowest + 1) : 0);
  const Index variable = usable_[place % shape_.variables];
  const Index bin = std::min((4 * coarse + 3 - coarse_[place].offset) >> coarse_[place].shift,
                             std::ssize(binned_.binning.edges()[variable]) - 1);
  const Cut cut{static_cast<std::uint8_t>(leaf), static_cast<std::uint8_t>(bin),
                static_cast<std::uint16_t>(variable)};
  merits_[variable] += best.gain;

  const bool upper = 2 * curvature_to(lowest) > curvature_to(cpu::kCoarseBins - 1);
  const Index count = cpu::cut_rows(cut, coarse_[place].bins, static_cast<std::uint8_t>(fresh),
                                    upper, leaves_, listed_.data());
  if (is_last) return cut;
  open_.push_back({histograms_.row(fresh), {}});
  cpu::sum_histogram(quads_, signals_, std::span(listed_).first(count), open_[fresh].first, whole);
  if (!upper) std::swap(open_[leaf], open_[fresh]);
  examine(leaf);
  examine(fresh);
  return cut;
}

Stage StageDrawer::draw(In<float> pulls) {
  Stage stage;
  if (usable_.empty()) return stage;
  const Index count = pick_rows(pulls);
  pick_variables();
  open_ = {{histograms_.row(0), {}}};
  cpu::sum_histogram(quads_, signals_, std::span(listed_).first(count), open_[0].first, nullptr);
  examine(0);
  for (Index fresh = 1; fresh < shape_.leaves; ++fresh) {
    const auto next =
        std::ranges::max_element(open_, {}, [](const auto& leaf) { return leaf.second.gain; });
    if (!(next->second.gain > 0)) break;
    stage.push_back(make_cut(next - open_.begin(), fresh, fresh + 1 == shape_.leaves));
  }
  for (std::uint8_t& leaf : leaves_) leaf %= cpu::kUnpicked;
  return stage;
}

}  // namespace randlearn
