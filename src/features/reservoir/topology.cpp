#include "features/reservoir/topology.h"

#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <set>

namespace randlearn {
namespace {

using Row = std::vector<Wiring::Link>;

Row mix(const Row& a, double of_a, const Row& b, double of_b) {
  std::map<std::int32_t, double> sums;
  for (const auto [node, weight] : a) sums[node] += of_a * weight;
  for (const auto [node, weight] : b) sums[node] += of_b * weight;
  Row row;
  for (const auto& [node, weight] : sums) row.push_back({node, weight});
  return row;
}

// Each round rotates random pairs of rows, which doubles their entries.
void rotate_pairs(SparseSquare& matrix, Index links, Stream stream) {
  std::vector<Index> order(matrix.size());
  std::iota(order.begin(), order.end(), 0);
  for (Index entries = 2; entries <= links; entries *= 2) {
    stream.shuffle_front(order, std::ssize(order));
    for (std::size_t i = 0; i + 1 < order.size(); i += 2) {
      const double angle = stream.uniform(0, 2 * std::numbers::pi);
      Row& a = matrix[order[i]];
      Row& b = matrix[order[i + 1]];
      Row turned = mix(a, std::cos(angle), b, std::sin(angle));
      b = mix(a, -std::sin(angle), b, std::cos(angle));
      a = std::move(turned);
    }
  }
}

}  // namespace

Row draw_links(Stream& stream, Index first, Index total, Index count, double size) {
  std::set<Index> chosen;  // by Floyd's method
  for (Index last = total - std::min(count, total); last < total; ++last) {
    if (!chosen.insert(stream.below(last + 1)).second) chosen.insert(last);
  }
  Row links;
  for (const Index node : chosen)
    links.push_back({static_cast<std::int32_t>(first + node), stream.uniform(-size, size)});
  return links;
}

SparseSquare draw_topology(Topology topology, Index units, Index links, std::uint64_t seed,
                           Index layer) {
  SparseSquare matrix(units);
  for (Index unit = 0; unit < units; ++unit) {
    Stream stream(seed, Purpose::links, unit, layer);
    matrix[unit] = topology == Topology::random
                       ? draw_links(stream, 0, units, links, 1)
                       : Row{{static_cast<std::int32_t>((unit + units - 1) % units), 1}};
  }
  if (topology == Topology::orthogonal)
    rotate_pairs(matrix, links, Stream(seed, Purpose::links, 0, layer));
  // Every unit has a link, so there is a cycle, and the radius is not 0.
  if (topology == Topology::random) scale(matrix, 1 / spectral_radius(matrix));
  return matrix;
}

void scale(SparseSquare& matrix, double factor) {
  for (Row& row : matrix) {
    for (Wiring::Link& link : row) link.weight *= factor;
  }
}

}  // namespace randlearn
