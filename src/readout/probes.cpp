#include "readout/probes.h"

#include <cmath>
#include <numeric>

#include "random/stream.h"

namespace randlearn {

Matrix draw_probes(Index size, std::uint64_t seed) {
  constexpr Index kProbes = 47;  // with one output, they fill three vectors
  Matrix probes(kProbes, size);
  for (Index i = 0; i < kProbes; ++i) {
    Stream stream(seed, Purpose::probes, i);
    std::uint32_t bits = 0;
    for (Index j = 0; j < size; ++j) {
      bits = j % 32 == 0 ? stream.bits() : bits >> 1;
      probes(i, j) = (static_cast<double>(bits & 1) * 2 - 1) / std::sqrt(kProbes);
    }
  }
  return probes;
}

Positions sensitive_rows(std::span<const double> leverages, std::span<const double> squares) {
  const double total = std::accumulate(squares.begin(), squares.end(), 0.0);
  Positions rows;
  for (Index i = 0; i < std::ssize(squares); ++i) {
    if (!(leverages[i] < 0.25) || leverages[i] * squares[i] > 5e-4 * total) rows.push_back(i);
  }
  return rows;
}

void correct_leverages(std::span<double> leverages, const Positions& sensitive,
                       std::span<const double> exact) {
  double surplus = 0;
  for (std::size_t i = 0; i < sensitive.size(); ++i)
    surplus += std::exchange(leverages[sensitive[i]], 0) - exact[i];
  const double rest = std::accumulate(leverages.begin(), leverages.end(), 0.0);
  const double factor = rest > 0 ? std::clamp(1 + surplus / rest, 0.8, 1.25) : 1;
  for (double& leverage : leverages) leverage *= factor;
  for (std::size_t i = 0; i < sensitive.size(); ++i) leverages[sensitive[i]] = exact[i];
}

}  // namespace randlearn
