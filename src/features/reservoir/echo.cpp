#include "features/reservoir/echo.h"

#include <limits>

#include "core/tensor_checks.h"

namespace randlearn {
namespace {

template <class T>
using Stages = std::vector<cpu::PackedStage<T>>;

template <class T>
Stages<T> pack(const Wiring& wiring) {
  Stages<T> stages;
  Index first = 0;
  for (const Wiring::Stage& stage : wiring.stages) {
    stages.emplace_back(wiring, stage, first);
    first += stage.count;
  }
  return stages;
}

template <class T>
class EchoEngine final : public Engine {
 public:
  EchoEngine(const Stages<T>& stages, const Wiring& wiring, Index lanes)
      : stages_(stages),
        units_(wiring.units()),
        nodes_(Array<T>::zeros(units_ + wiring.drives + kSpare, lanes)),
        sums_(Array<T>::zeros(units_ + kSpare, lanes)),
        rows_(lanes, round_up(units_, 8) | 8) {}

  [[nodiscard]] Index lanes() const override { return nodes_.cols; }

  void load(Index lane, const double* state) override {
    for (Index j = 0; j < units_; ++j)
      nodes_(j, lane) = state != nullptr ? static_cast<T>(state[j]) : 0;
  }

  void store(Index lane, double* state) const override {
    for (Index j = 0; j < units_; ++j) state[j] = nodes_(j, lane);
  }

  void disturb(Index lane, const double* noise) override {
    for (Index j = 0; j < units_; ++j) nodes_(j, lane) += static_cast<T>(noise[j]);
  }

  In<double> advance(In<double> drives, bool wanted) override {
    transpose(drives, nodes_.row_range(units_, drives.cols));
    for (const cpu::PackedStage<T>& stage : stages_)
      cpu::advance_stage<T>(stage, nodes_, sums_.data);
    const View<double> rows = rows_.col_range(0, units_);
    if (!wanted) return rows;
    if (lanes() == 1) {
      std::copy_n(nodes_.data, units_, rows.data);
    } else if constexpr (std::is_same_v<T, double>) {
      cpu::transpose_fast<T>(nodes_.row_range(0, units_), rows);
    } else {
      const View<T> narrow{sums_.data, lanes(), units_, round_up(units_, 8) | 8};
      cpu::transpose_fast<T>(nodes_.row_range(0, units_), narrow);
      convert(narrow, rows);
    }
    return rows;
  }

  void write(std::span<const Index> rows, const Sink& sink) override {
    const auto* same = std::get_if<View<T>>(&sink);
    if (same != nullptr && lanes() > 1) {
      std::array<T*, cpu::kLineLanes<T>> targets{};
      for (Index k = 0; k < lanes(); ++k)
        targets[k] = rows[k] >= 0 ? same->row(rows[k]) : sums_.data;
      return cpu::scatter_lines<T>(nodes_.row_range(0, units_), targets.data());
    }
    for (Index k = 0; k < lanes(); ++k) {
      if (rows[k] < 0) continue;
      std::visit(
          [&](auto out) {
            transpose(nodes_.row_range(0, units_).col_range(k, 1), out.row_range(rows[k], 1));
          },
          sink);
    }
  }

 private:
  static constexpr Index kSpare = 16;

  const Stages<T>& stages_;
  Index units_;
  Array<T> nodes_;
  Array<T> sums_;
  Array<double> rows_;  // an odd number of cache lines long, so that they share no cache set
};

}  // namespace

EchoReservoir::EchoReservoir(Wiring wiring, bool single_precision) : wiring_(std::move(wiring)) {
  if (single_precision) {
    packed_ = pack<float>(wiring_);
  } else {
    packed_ = pack<double>(wiring_);
  }
}

Index EchoReservoir::memory_size() const {
  Index size = 0;
  Index first = 0;
  for (const Wiring::Stage& stage : wiring_.stages) {
    if (stage.leak < 1 || first == 0) size = first + stage.count;
    for (const auto& links : std::span(wiring_.links).subspan(first, stage.count)) {
      for (const Wiring::Link& link : links) {
        if (link.node >= first && link.node < units())
          size = std::max({size, first + stage.count, Index{link.node} + 1});
      }
    }
    first += stage.count;
  }
  return size;
}

double EchoReservoir::rounding() const {
  if (wiring_.stages.front().gate) return 0;
  return packed_.index() == 0 ? 16 * std::numeric_limits<float>::epsilon()
                              : 64 * std::numeric_limits<double>::epsilon();
}

std::unique_ptr<Engine> EchoReservoir::start(bool wide) const {
  const auto make = [&]<class T>(const Stages<T>& stages) -> std::unique_ptr<Engine> {
    return std::make_unique<EchoEngine<T>>(stages, wiring_, wide ? cpu::kLineLanes<T> : 1);
  };
  return std::visit(make, packed_);
}

Tensors EchoReservoir::tensors() const {
  Matrix stages(std::ssize(wiring_.stages), 3);
  for (Index i = 0; i < stages.rows(); ++i) {
    const auto [count, leak, gate] = wiring_.stages[i];
    set_row(stages, i, count, leak, gate);
  }
  Index count = 0;
  for (const auto& links : wiring_.links) count += std::ssize(links);
  Matrix links(count, 3);
  count = 0;
  for (Index unit = 0; unit < units(); ++unit) {
    for (const auto [node, weight] : wiring_.links[unit])
      set_row(links, count++, unit, node, weight);
  }
  return {{"stages", stages}, {"links", links}, {"biases", matrix_of(view_of(wiring_.biases))}};
}

Wiring EchoReservoir::read(const Tensors& tensors, Index drives) {
  const Matrix& biases = tensors.at("biases");
  Wiring wiring{.drives = drives,
                .biases = {biases.data(), biases.data() + biases.rows() * biases.cols()}};
  const Matrix& stages = tensor_of(tensors, "stages", 3);
  Index left = wiring.units();
  for (Index i = 0; i < stages.rows(); ++i) {
    wiring.stages.push_back(
        {position_below(stages(i, 0) - 1, left) + 1, stages(i, 1), stages(i, 2) != 0});
    left -= wiring.stages.back().count;
  }
  if (left != 0 || wiring.stages.empty())
    fail<DataError>("the file is damaged: its stages and units do not agree");
  wiring.links.resize(wiring.units());
  const Matrix& links = tensor_of(tensors, "links", 3);
  for (Index i = 0; i < links.rows(); ++i) {
    wiring.links[position_below(links(i, 0), wiring.units())].push_back(
        {position_below(links(i, 1), wiring.units() + drives), links(i, 2)});
  }
  return wiring;
}

Matrix dense_weights(const Wiring& wiring, Index first, Index count) {
  Matrix weights(wiring.units(), count);
  for (Index unit = 0; unit < wiring.units(); ++unit) {
    for (const auto [node, weight] : wiring.links[unit]) {
      if (node >= first && node < first + count) weights(unit, node - first) += weight;
    }
  }
  return weights;
}

}  // namespace randlearn
