#include "features/stages.h"

#include <numeric>

#include "core/tensor_checks.h"

namespace randlearn {
namespace {

constexpr Index kRowsAtOnce = Binning::kTile;

constexpr Index kLeaf = Cut::kMostLeaves;

// A cut is one number in a file: its leaf, its bin and its variable are digits to this base. The
// first cut of a stage has the leaf `kOpening` in place of 0.
constexpr Index kBase = 256;
constexpr Index kOpening = 255;
constexpr Index kMostVariables = Index{UINT16_MAX} + 1;

}  // namespace

Stages::Stages(Binning binning, std::vector<Stage> stages)
    : binning_(std::move(binning)), stages_(std::move(stages)), firsts_{0} {
  for (const Stage& stage : stages_) {
    firsts_.push_back(firsts_.back() + std::ssize(stage) + 1);
    nodes_.resize(firsts_.back());
    Node* nodes = &nodes_[firsts_.end()[-2]];
    std::uint8_t root = 0;
    std::array<std::uint8_t*, Cut::kMostLeaves> ways{&root};  // into each leaf
    for (std::size_t k = 0; k < stage.size(); ++k) {
      const Cut cut = stage[k];
      *ways[cut.leaf] = static_cast<std::uint8_t>(k);
      nodes[k] = {
          cut.variable,
          cut.bin,
          {static_cast<std::uint8_t>(kLeaf + cut.leaf), static_cast<std::uint8_t>(kLeaf + k + 1)}};
      ways[cut.leaf] = nodes[k].next.data();
      ways[k + 1] = &nodes[k].next[1];
    }
  }
}

std::shared_ptr<const Stages> Stages::compact(const Binning& binning, std::vector<Stage> stages) {
  std::vector<std::array<std::uint8_t, kMostEdges>> places(binning.width());
  for (const Stage& stage : stages) {
    for (const Cut& cut : stage) places[cut.variable][cut.bin] = 1;
  }
  std::vector<Edges> edges;
  std::vector<Index> kept;
  std::vector<std::uint16_t> numbers(binning.width());
  for (Index j = 0; j < binning.width(); ++j) {
    Edges own;
    for (Index bin = 0; bin < kMostEdges; ++bin) {
      if (places[j][bin] == 0) continue;
      places[j][bin] = static_cast<std::uint8_t>(own.size());
      own.push_back(binning.edges()[j][bin]);
    }
    if (own.empty()) continue;
    numbers[j] = static_cast<std::uint16_t>(kept.size());
    kept.push_back(j);
    edges.push_back(std::move(own));
  }
  for (Stage& stage : stages) {
    for (Cut& cut : stage) cut = {cut.leaf, places[cut.variable][cut.bin], numbers[cut.variable]};
  }
  return std::make_shared<const Stages>(Binning(binning.variables().subset(kept), std::move(edges)),
                                        std::move(stages));
}

// A byte for each variable and for the leaf, of each row.
Index Stages::scratch_size() const {
  return binning_.scratch_size() + (binning_.width() + 1) * kRowsAtOnce / Index{sizeof(float)};
}

Index Stages::weighing_size(Index outputs) const { return scratch_size() + outputs * kRowsAtOnce; }

// For a tile of rows, calls `visit(first feature, count of leaves, each row's leaf)`.
template <class Visit>
void Stages::for_stages(In<float> x, std::span<float> scratch, const Visit& visit) const {
  const Index lanes = round_up(x.rows, cpu::kStageLanes);
  const View<std::uint8_t> bins{reinterpret_cast<std::uint8_t*>(&scratch[binning_.scratch_size()]),
                                binning_.width(), lanes, lanes};
  std::uint8_t* leaves = bins.row(bins.rows);
  binning_.apply(x, bins, scratch);
  for (std::size_t s = 0; s < stages_.size(); ++s) {
    cpu::find_leaves(stages_[s], bins, leaves);
    visit(firsts_[s], firsts_[s + 1] - firsts_[s], leaves);
  }
}

void Stages::apply(In<float> x, View<float> out, std::span<float> scratch) const {
  for (Index i = 0; i < x.rows; ++i) std::fill_n(out.row(i), width(), 0.0F);
  for (Index row = 0; row < x.rows; row += kRowsAtOnce) {
    const In<float> some = x.row_range(row, std::min(kRowsAtOnce, x.rows - row));
    for_stages(some, scratch, [&](Index first, Index /*count*/, const std::uint8_t* leaves) {
      for (Index i = 0; i < some.rows; ++i) out(row + i, first + leaves[i]) = 1;
    });
  }
}

// Takes one step in each stage that has not reached a leaf, again and again, so that no step waits
// for another and none has a branch. The sums are taken in the same order as for many rows.
void Stages::weigh_row(In<float> x, In<float> weights, double* out,
                       std::span<float> scratch) const {
  constexpr Index kWalks = 256;
  auto* bins = reinterpret_cast<std::uint8_t*>(&scratch[binning_.scratch_size()]);
  binning_.apply(x, {bins, binning_.width(), 1, 1}, scratch);
  const std::span<float> sums = scratch.subspan(scratch_size(), weights.rows);
  std::ranges::fill(sums, 0.0F);
  const Node* nodes = nodes_.data();
  for (Index first = 0; first < std::ssize(stages_); first += kWalks) {
    const Index count = std::min(kWalks, std::ssize(stages_) - first);
    const Index* starts = &firsts_[first];
    std::array<std::uint16_t, kWalks> places{};
    std::array<std::uint16_t, kWalks> walking{};
    std::iota(walking.begin(), walking.begin() + count, 0);
    for (Index left = count; left > 0;) {
      for (const std::uint16_t w : std::span(walking).first(std::exchange(left, 0))) {
        const Node& node = nodes[starts[w] + places[w]];
        const std::uint8_t next = node.next[bins[node.variable] > node.bin ? 1 : 0];
        places[w] = next;
        walking[left] = w;
        left += next < kLeaf ? 1 : 0;
      }
    }
    for (Index k = 0; k < weights.rows; ++k) {
      float sum = sums[k];
      for (Index w = 0; w < count; ++w) sum += weights(k, starts[w] + places[w] - kLeaf);
      sums[k] = sum;
    }
  }
  std::ranges::copy(sums, out);
}

void Stages::weigh(In<float> x, In<float> weights, View<double> out,
                   std::span<float> scratch) const {
  if (x.rows == 1) return weigh_row(x, weights, out.data, scratch);
  for (Index row = 0; row < x.rows; row += kRowsAtOnce) {
    const Index rows = std::min(kRowsAtOnce, x.rows - row);
    const Index lanes = round_up(rows, cpu::kStageLanes);
    const View<float> sums{&scratch[scratch_size()], weights.rows, lanes, lanes};
    std::fill_n(sums.data, sums.rows * lanes, 0.0F);
    for_stages(x.row_range(row, rows), scratch,
               [&](Index first, Index count, const std::uint8_t* leaves) {
                 for (Index k = 0; k < sums.rows; ++k)
                   cpu::add_leaves({&weights(k, first), weights.row(k) + width()}, count, leaves,
                                   {sums.row(k), sums.row(k + 1)});
               });
    transpose(sums.col_range(0, rows), out.row_range(row, rows));
  }
}

void Stages::write(Safetensors& file, const std::string& prefix) const {
  binning_.variables().write(file, prefix);
  std::vector<double> counts;
  std::vector<double> edges;
  for (const Edges& own : binning_.edges()) {
    counts.push_back(static_cast<double>(own.size()));
    edges.insert(edges.end(), own.begin(), own.end());
  }
  std::vector<double> cuts;
  for (const Stage& stage : stages_) {
    for (const Cut& cut : stage) {
      const Index leaf = &cut == stage.data() ? kOpening : cut.leaf;
      cuts.push_back(static_cast<double>(leaf + kBase * (cut.bin + kBase * cut.variable)));
    }
  }
  file.tensors[prefix + "edge_counts"] = matrix_of(view_of(counts));
  file.tensors[prefix + "edges"] = matrix_of(view_of(edges));
  file.tensors[prefix + "cuts"] = matrix_of(view_of(cuts));
}

MapPtr read_stages(const MapSource& source) {
  Variables variables = Variables::read(source.file, source.prefix, source.encoder.width());
  const std::vector<double> all = source.file.values(source.prefix + "edges");
  std::vector<Edges> edges;
  auto next = all.begin();
  for (const double value : source.file.values(source.prefix + "edge_counts")) {
    const Index count = position_below(value, std::min(kMostEdges, all.end() - next) + 1);
    edges.emplace_back(next, next + count);
    next += count;
  }
  require_agreement(std::ssize(edges) == variables.width() && variables.width() <= kMostVariables,
                    "the edges and the variables");
  std::vector<Stage> stages;
  for (const double value : source.file.values(source.prefix + "cuts")) {
    const Index digits = position_below(value, kBase * kBase * variables.width());
    const bool opens = digits % kBase == kOpening;
    const Cut cut{static_cast<std::uint8_t>(opens ? 0 : digits % kBase),
                  static_cast<std::uint8_t>(digits / kBase % kBase),
                  static_cast<std::uint16_t>(digits / kBase / kBase)};
    if (opens) stages.emplace_back();
    require_agreement(!stages.empty() && cut.leaf <= stages.back().size() &&
                          std::ssize(stages.back()) + 1 < Cut::kMostLeaves &&
                          cut.bin < edges[cut.variable].size(),
                      "a cut and its stage");
    stages.back().push_back(cut);
  }
  return std::make_shared<const Stages>(Binning(std::move(variables), std::move(edges)),
                                        std::move(stages));
}

}  // namespace randlearn
