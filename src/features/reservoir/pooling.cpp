#include "features/reservoir/pooling.h"

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {
namespace {

// Appends a tree's nodes with each after its children, and the largest child first. Then few nodes
// wait with a part of their sum at any time.
void append_order(const Groups& groups, Index tree, std::vector<Index>& order) {
  const Index root = groups.starts[tree];
  const Index count = groups.starts[tree + 1] - root;
  std::vector<Index> sizes(count, 1);
  std::vector<Index> largest(count, -1);
  for (Index node = count - 1; node > 0; --node) {
    const Index parent = groups.parents[root + node] - root;
    sizes[parent] += sizes[node];
    if (largest[parent] < 0 || sizes[node] > sizes[largest[parent]]) largest[parent] = node;
  }
  // A subtree is a stretch of the order. `next` is where a node's next small child begins.
  std::vector<Index> begins(count, std::ssize(order));
  std::vector<Index> next(count);
  order.resize(order.size() + count);
  for (Index node = 0; node < count; ++node) {
    if (node > 0) {
      const Index parent = groups.parents[root + node] - root;
      begins[node] = node == largest[parent] ? begins[parent] : next[parent];
      if (node != largest[parent]) next[parent] += sizes[node];
    }
    next[node] = begins[node] + (largest[node] < 0 ? 0 : sizes[largest[node]]);
    order[begins[node] + sizes[node] - 1] = root + node;
  }
}

// For one lane: the nodes of which some children are done, and the sums of their states.
class Waiting {
 public:
  void add(Index parent, const double* state, Index units, Index turn) {
    if (nodes_.empty() || nodes_.back() != parent) {
      nodes_.push_back(parent);
      sums_.resize(sums_.size() + units);
    }
    double* sum = &*(sums_.end() - units);
    add_multiple(1.0, state, sum + turn, units - turn);
    add_multiple(1.0, state + units - turn, sum, turn);
  }

  void load(Index node, const Step& step, Index units) {
    if (nodes_.empty() || nodes_.back() != node) return step.engine->load(step.lane, nullptr);
    step.engine->load(step.lane, &*(sums_.end() - units));
    nodes_.pop_back();
    sums_.resize(sums_.size() - units);
  }

 private:
  std::vector<Index> nodes_;
  std::vector<double> sums_;
};

// Each node's place among its siblings.
std::vector<Index> sibling_ranks(const std::vector<Index>& parents) {
  std::vector<Index> children(parents.size());
  std::vector<Index> ranks(parents.size());
  for (std::size_t node = 0; node < parents.size(); ++node) {
    if (parents[node] >= 0) ranks[node] = children[parents[node]]++;
  }
  return ranks;
}

void pool_step(const Step& step, const Mapping& mapping, Index units, double* out) {
  const Piece& piece = *step.piece;
  for (const Mapping::Part part : mapping.parts) {
    if (part != Mapping::Part::last) {
      const double share =
          part == Mapping::Part::mean ? 1 / static_cast<double>(piece.end - piece.first) : 1;
      add_multiple(share, step.outputs, out, units);
    } else if (step.row + 1 == piece.end) {
      std::copy_n(step.outputs, units, out);
    }
    out += units;
  }
}

}  // namespace

Mapping::Mapping(std::string_view text, bool in_order) : ordered(in_order) {
  for (const std::string_view word : split(text, "+")) {
    const Part part = word == "mean" ? Part::mean : Part::last;
    parts.push_back(word == "sum" ? Part::sum : part);
    if ((parts.back() == Part::last && word != "last" && word != "root") ||
        std::count(parts.begin(), parts.end(), parts.back()) > 1) {
      fail<UsageError>(
          "`mapping` must be auto, or some of root (or last), mean and sum joined by +, not {}",
          quote(text));
    }
  }
}

Array<double> pool_states(Context& context, const Reservoir& reservoir, const Groups& groups,
                          const std::vector<Index>& chosen, const ReadDrives& read,
                          const Mapping& mapping, Index washout) {
  const Index units = reservoir.units();
  const bool trees = !groups.parents.empty();
  std::vector<Index> order;
  std::vector<Piece> pieces;
  for (const Index group : chosen) {
    const Index begin = trees ? std::ssize(order) : groups.starts[group];
    const Index end = begin + groups.starts[group + 1] - groups.starts[group];
    pieces.push_back({begin, std::min(begin + washout, end - 1), end, std::ssize(pieces)});
    if (trees) append_order(groups, group, order);
  }

  const std::vector<Index> ranks =
      mapping.ordered ? sibling_ranks(groups.parents) : std::vector<Index>();
  std::vector<Waiting> waiting;
  Sweep sweep(context, reservoir, pieces, [&](const Step& step) {
    read(trees ? order[step.row] : step.row, step.drives);
    if (trees) waiting[step.seat].load(order[step.row], step, units);
  });
  waiting.resize(sweep.seats());
  auto pooled = Array<double>::zeros(std::ssize(chosen), units * std::ssize(mapping.parts));
  sweep.finish("running", [&](const Step& step, Index /*position*/) {
    pool_step(step, mapping, units, pooled.row(step.piece->id));
    const Index parent = trees ? groups.parents[order[step.row]] : -1;
    if (parent < 0) return;
    waiting[step.seat].add(parent, step.outputs, units,
                           ranks.empty() ? 0 : ranks[order[step.row]] % units);
  });
  return pooled;
}

}  // namespace randlearn
