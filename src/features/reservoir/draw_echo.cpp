#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <set>

#include "core/fail.h"
#include "features/reservoir/blueprint.h"
#include "features/reservoir/echo.h"
#include "features/reservoir/spectral.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr std::array<const char*, 4> kOwnMatrices = {"recurrent_weights", "input_weights",
                                                     "feedback_weights", "biases"};
constexpr Index kMostInputLinks = 24;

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

void scale(SparseSquare& matrix, double factor) {
  for (Row& row : matrix) {
    for (Wiring::Link& link : row) link.weight *= factor;
  }
}

// Links from `count` different nodes among the `total` that start at `first`, with weights uniform
// within ±`size`.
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

// A matrix of spectral radius 1, with at most `links` entries in a row.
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

// Weights that one knob scales.
struct Part {
  std::string knob;
  Index first;  // unit
  SparseSquare links;
  std::vector<double> biases = {};
};

struct Plan {
  Wiring wiring;  // of zeros
  Index leaky_stages = 0;
  std::vector<Part> parts;

  [[nodiscard]] Wiring scaled(const Settings& settings) const {
    Wiring result = wiring;
    for (Index i = 0; i < leaky_stages; ++i) result.stages[i].leak = settings.at("leak");
    for (const Part& part : parts) {
      const double factor = settings.contains(part.knob) ? settings.at(part.knob) : 1;
      for (Index i = 0; i < std::ssize(part.links); ++i) {
        for (const auto [node, weight] : part.links[i])
          result.links[part.first + i].push_back({node, factor * weight});
      }
      for (Index i = 0; i < std::ssize(part.biases); ++i)
        result.biases[part.first + i] = factor * part.biases[i];
    }
    return result;
  }
};

const Matrix* own(const ReservoirShape& shape, const char* name) {
  const auto found = shape.own.find(name);
  return found != shape.own.end() ? &found->second : nullptr;
}

Index units_of(const ReservoirShape& shape) {
  for (const char* name : kOwnMatrices) {
    const Matrix* matrix = own(shape, name);
    if (matrix != nullptr)
      return name == kOwnMatrices.back() ? matrix->rows() * matrix->cols() : matrix->rows();
  }
  return shape.units;
}

SparseSquare links_of(const Matrix& matrix, std::string_view name, Index units, Index first,
                      Index count) {
  if (matrix.rows() != units || matrix.cols() != count) {
    fail<UsageError>(
        "`{}` is {} x {}, but must be {} x {}: a row for each unit, and a column for each value "
        "that it takes in",
        name, matrix.rows(), matrix.cols(), units, count);
  }
  SparseSquare links(units);
  for (Index i = 0; i < units; ++i) {
    for (Index j = 0; j < count; ++j) {
      if (!std::isfinite(matrix(i, j)))
        fail<UsageError>("`{}`, row {}, column {}: the value is not finite", name, i, j);
      if (matrix(i, j) != 0)
        links[i].push_back({static_cast<std::int32_t>(first + j), matrix(i, j)});
    }
  }
  return links;
}

class Drawer {
 public:
  Drawer(const ReservoirShape& shape, const Sockets& sockets)
      : shape_(shape),
        sockets_(sockets),
        seed_(shape.seed),
        units_(units_of(shape)),
        links_(shape.links) {
    plan_.wiring = {.drives = sockets.inputs + sockets.feedback,
                    .biases = std::vector<double>(units_),
                    .links = SparseSquare(units_)};
  }

  Blueprint draw() {
    const Index layers = shape_.layers;
    const Index input_units = with_static_ ? std::max<Index>(1, units_ / 15) : 0;
    const Index state_units = with_static_ ? units_ * 6 / 10 : 0;
    const Index recurrent = units_ - input_units - state_units;
    if (recurrent < layers || (with_static_ && state_units == 0)) {
      fail<UsageError>("{} units are too few for the layers of this model; raise `n_neurons`",
                       units_);
    }
    if (layers > 1 && !shape_.own.empty())
      fail<UsageError>("your own weights make one layer, so `n_layers` must be 1");
    for (Index layer = 0; layer < layers; ++layer)
      add_recurrent(layer, recurrent * (layer + 1) / layers - next_);
    plan_.leaky_stages = layers;
    blueprint_.add(shape_, sockets_.trees ? Knob{"leak", 1} : Knob{"leak", 1, 0.01, 1, 2.5});
    if (with_static_) add_static(recurrent, input_units, state_units);
    const bool single = shape_.single_precision;
    blueprint_.build = [plan = std::move(plan_), single](const Settings& settings) {
      return std::make_shared<const EchoReservoir>(plan.scaled(settings), single);
    };
    return std::move(blueprint_);
  }

 private:
  void add(Part part, const Knob& knob) {
    if (std::ranges::count(blueprint_.knobs, knob.name, &Knob::name) == 0)
      blueprint_.add(shape_, knob);
    plan_.parts.push_back(std::move(part));
  }

  // Links from `total` nodes whose variances add up to about `variance`. A sum has a third.
  [[nodiscard]] SparseSquare incoming(Index count, Index first, Index total, Index most,
                                      Index variance, Purpose purpose) const {
    SparseSquare links(count);
    const double size =
        std::sqrt(static_cast<double>(total) /
                  static_cast<double>(std::max<Index>(1, std::min(most, total) * variance)));
    for (Index i = 0; i < count; ++i) {
      Stream stream(seed_, purpose, next_ + i);
      links[i] = draw_links(stream, first, total, most, size);
    }
    return links;
  }

  [[nodiscard]] SparseSquare from_inputs(Index count) const {
    return incoming(count, units_, sockets_.inputs, kMostInputLinks, sockets_.columns,
                    Purpose::weights);
  }

  [[nodiscard]] std::vector<double> biases(Index count) const {
    std::vector<double> values(count);
    for (Index i = 0; i < count; ++i)
      values[i] = Stream(seed_, Purpose::biases, next_ + i).uniform(-1, 1);
    return values;
  }

  void add_own_links(Index layer, Index count) {
    const Matrix* given = own(shape_, "recurrent_weights");
    if (given == nullptr) {
      SparseSquare links = draw_topology(shape_.topology, count, links_, seed_, layer);
      for (auto& row : links) {
        for (Wiring::Link& link : row) link.node += static_cast<std::int32_t>(next_);
      }
      return add({"spectral_radius", next_, std::move(links)},
                 {"spectral_radius", sockets_.trees || with_static_ ? 0.5 : 0.9, 0.02, 2, 1.4});
    }
    SparseSquare links = links_of(*given, "recurrent_weights", units_, 0, units_);
    if (shape_.fixed.contains("spectral_radius")) {
      const double wanted = shape_.fixed.at("spectral_radius");
      const double radius = spectral_radius(links);
      if (!(radius > 1e-8 * spectral_norm(links))) {
        fail<UsageError>(
            "`recurrent_weights` has a spectral radius of 0, so no factor makes it {}; set "
            "`spectral_radius` to auto",
            wanted);
      }
      scale(links, 1 / radius);
      return add({"spectral_radius", 0, std::move(links)}, {"spectral_radius", wanted});
    }
    plan_.parts.push_back({"", 0, std::move(links)});
  }

  // The user's matrix keeps its size, unless the knob's option has a value.
  void add_drives(const char* name, const Knob& knob, Index first, Index total,
                  SparseSquare drawn) {
    if (const Matrix* given = own(shape_, name)) {
      add({knob.name, 0, links_of(*given, name, units_, first, total)}, {knob.name, 1});
    } else if (total > 0) {
      add({knob.name, 0, std::move(drawn)}, knob);
    }
  }

  void add_biases(Index count) {
    if (const Matrix* given = own(shape_, "biases")) {
      Matrix column(given->rows() * given->cols(), 1);
      std::copy_n(given->data(), column.rows(), column.data());
      links_of(column, "biases", units_, 0, 1);
      add({"bias_scale", 0, {}, {column.data(), column.data() + units_}}, {"bias_scale", 1});
    } else {
      add({"bias_scale", next_, {}, biases(count)},
          !shape_.own.empty() ? Knob{"bias_scale", 0}
                              : Knob{"bias_scale", sockets_.trees ? 1 : 0.3, 0.01, 5, 2.5});
    }
  }

  void add_recurrent(Index layer, Index count) {
    if (layer == 0) {
      const Index fed = sockets_.feedback;
      add_drives("input_weights", {"input_scale", with_static_ ? 0.03 : 0.3, 0.003, 30, 3}, units_,
                 sockets_.inputs, from_inputs(count));
      add_drives(
          "feedback_weights", {"feedback_scale", 0.3, 0.003, 10, 3}, units_ + sockets_.inputs, fed,
          incoming(count, units_ + sockets_.inputs, fed, kMostInputLinks, fed, Purpose::feedback));
    } else {
      const Index below = plan_.wiring.stages.back().count;
      plan_.parts.push_back(
          {"", next_, incoming(count, next_ - below, below, links_, below, Purpose::weights)});
    }
    add_own_links(layer, count);
    add_biases(count);
    end_stage(count);
  }

  void add_static(Index recurrent, Index input_units, Index state_units) {
    add({"input_layer_scale", next_, from_inputs(input_units), biases(input_units)},
        {"input_layer_scale", 1.5, 0.1, 20, 2.5});
    end_stage(input_units);
    add({"", next_, incoming(state_units, 0, recurrent, links_, recurrent, Purpose::weights),
         biases(state_units)},
        {"state_layer_scale", 0.5, 0.03, 10, 2});
    end_stage(state_units);
  }

  void end_stage(Index count) {
    plan_.wiring.stages.push_back({count});
    next_ += count;
  }

  const ReservoirShape& shape_;
  Sockets sockets_;
  std::uint64_t seed_;
  Index units_;
  Index links_;
  bool with_static_ = shape_.static_layers;
  Index next_ = 0;  // the first unit of the stage in hand
  Plan plan_;
  Blueprint blueprint_;
};

}  // namespace

Blueprint draw_echo(const ReservoirShape& shape, const Sockets& sockets) {
  return Drawer(shape, sockets).draw();
}

// Bertschinger and Natschläger's network. A variance of 8 / links² is near the edge of chaos.
Blueprint draw_gates(const ReservoirShape& shape, const Sockets& sockets) {
  const Index units = shape.units;
  const Index links = std::min(units, shape.links);
  const double deviation = shape.weight_scale * std::sqrt(8) / static_cast<double>(links);
  Part recurrent{"", 0, SparseSquare(units), std::vector<double>(units, 0.4)};
  Part input{"input_scale", 0, SparseSquare(units)};
  for (Index unit = 0; unit < units; ++unit) {
    Stream stream(shape.seed, Purpose::links, unit);
    recurrent.links[unit] = draw_links(stream, 0, units, links, 1);
    for (Wiring::Link& link : recurrent.links[unit]) link.weight = deviation * stream.normal();
    if (sockets.inputs > 0)
      input.links[unit] = {{static_cast<std::int32_t>(units + unit % sockets.inputs), 1}};
  }
  const Plan plan{{sockets.inputs,
                   {{.count = units, .gate = true}},
                   std::vector<double>(units),
                   SparseSquare(units)},
                  0,
                  {recurrent, input}};
  Blueprint blueprint{.build = [plan](const Settings& settings) {
    return std::make_shared<const EchoReservoir>(plan.scaled(settings), false);
  }};
  blueprint.add(shape, {"input_scale", 1, 0.05, 20, 2});
  return blueprint;
}

}  // namespace randlearn
