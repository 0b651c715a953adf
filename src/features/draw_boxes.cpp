#include "features/draw_boxes.h"

#include <cmath>
#include <numeric>

namespace randlearn {
namespace {

struct Split {
  double gain = 0;
  std::int32_t variable = 0;
  float threshold = 0;
};

// A region of a tree, numbered as `BoxNeuron::region` is.
struct Region {
  std::span<std::int32_t> rows;
  Split best = {};
  std::int32_t lower = 0;  // the first of its sides, once it is split
};

class Drawer {
 public:
  Drawer(const BoxRows& rows, const BoxRules& rules, Stream& stream)
      : x_(rows.variables),
        data_(rows),
        rules_(rules),
        stream_(stream),
        outputs_(rows.targets.cols),
        least_rows_(std::clamp<Index>(x_.rows / 200, 2, 10)),
        tries_(std::clamp<Index>(rules.candidates / x_.cols, 1, 6)),
        errors_(converted<float>(rows.targets)),
        active_(x_.rows, outputs_),
        signal_(x_.rows),
        shares_(rows.weights.begin(), rows.weights.end()),
        work_(3, x_.cols) {
    order_.resize(x_.rows);
    std::iota(order_.begin(), order_.end(), 0);
    std::fill_n(active_.data, x_.rows * outputs_, 1.0F);
    regions_ = {{order_}};
    if (!rows.loss) {
      take_off(1);
      return;
    }
    const std::vector<double> constant = rows.loss->constant(*rows.responses);
    sums_ = converted<double>(In<double>{constant.data(), x_.rows, outputs_, 0});
    follow_loss();
  }

  void add_tree(std::vector<BoxNeuron>& boxes, std::vector<double>& gains) {
    regions_ = {{pick_rows()}};
    examine(regions_[0]);
    const Index most = std::min(rules_.leaves - 1, rules_.count - std::ssize(boxes));
    for (Index added = 0; added < most; ++added) {
      const auto promise = [](const Region& region) {
        return region.lower > 0 ? 0 : region.best.gain;
      };
      const auto next = std::ranges::max_element(regions_, {}, promise);
      if (!(promise(*next) > 1e-9)) break;
      gains[next->best.variable] += next->best.gain;
      boxes.push_back(split(static_cast<std::int32_t>(next - regions_.begin())));
      if (added + 1 == most) break;
      examine(regions_[regions_.size() - 2]);
      examine(regions_.back());
    }
    take_off(rules_.rate);
    if (!data_.directions.empty()) add_monotone_steps(boxes, gains);
  }

 private:
  // One in each leaf of the tree as it was at some stage of its growth.
  void add_monotone_steps(std::vector<BoxNeuron>& boxes, std::vector<double>& gains) {
    const Index size = 1 + 2 * stream_.below(std::ssize(regions_) / 2 + 1);
    regions_.resize(size);
    for (Region& region : regions_) {
      if (region.lower == 0 || region.lower >= size) region = {region.rows};
    }
    for (std::int32_t index = 0; index < size && std::ssize(boxes) < rules_.count; ++index) {
      Region& region = regions_[index];
      if (region.lower > 0) continue;
      examine(region, true);
      if (!(region.best.gain > 1e-9)) continue;
      gains[region.best.variable] += region.best.gain;
      boxes.push_back(split(index));
    }
    take_off(rules_.rate);
  }

  // The errors become Newton's steps, and each is as active as its curvature, whose mean is 1. A
  // wide corner keeps those steps short.
  void follow_loss() {
    const Responses& rows = *data_.responses;
    LossPtr loss = data_.loss;
    if (const double width = width_of(*loss, rows, sums_, 1); width > 0)
      loss = loss->with_width(width);
    const Array<double> gradients(x_.rows, outputs_);
    const Array<double> curvatures(x_.rows, outputs_);
    std::vector<double> sums(outputs_);
    double mean = 1e-300;
    double square = 1e-300;
    for (Index row = 0; row < x_.rows; ++row) {
      for (Index k = 0; k < outputs_; ++k) sums[k] = sums_(row, k) + rows.offsets[row];
      loss->slope(rows.targets.row(row), sums, gradients.row(row), curvatures.row(row));
      mean += std::accumulate(curvatures.row(row), curvatures.row(row + 1), 0.0);
      square += dot(gradients.row(row), gradients.row(row), outputs_);
    }
    mean /= static_cast<double>(x_.rows * outputs_);
    largest_signal_ =
        static_cast<float>(8 * std::sqrt(square / static_cast<double>(x_.rows)) / mean);
    for (Index row = 0; row < x_.rows; ++row) {
      float sum = 0;
      for (Index k = 0; k < outputs_; ++k) {
        sum += active_(row, k) = static_cast<float>(std::max(curvatures(row, k) / mean, 0.02));
        errors_(row, k) = static_cast<float>(-gradients(row, k) / mean / active_(row, k));
      }
      shares_[row] = data_.weights[row] * sum / static_cast<float>(outputs_);
    }
  }

  // Rows that are forgiven in every output have nothing to teach, but a few keep a box in bounds.
  std::span<std::int32_t> pick_rows() {
    order_.clear();
    const Index offset = stream_.below(8);
    for (std::int32_t row = 0; row < x_.rows; ++row) {
      const float* active = active_.row(row);
      if (row % 8 == offset || *std::max_element(active, active + outputs_) > 0)
        order_.push_back(row);
    }
    const Index count = std::min(rules_.tree_rows, (7 * std::ssize(order_) + 9) / 10);
    stream_.shuffle_front(order_, count);
    return std::span(order_).first(count);
  }

  // Several outputs are seen along one random direction at a time.
  void write_signal(std::span<const std::int32_t> rows, bool monotone) {
    std::vector<float> direction(outputs_, 1);
    for (Index k = 1; k < outputs_ && !monotone; ++k)
      direction[k] = static_cast<float>(stream_.sign());
    for (const std::int32_t row : rows) {
      float sum = 0;
      for (Index k = 0; k < outputs_; ++k) sum += direction[k] * active_(row, k) * errors_(row, k);
      signal_[row] = data_.weights[row] * std::clamp(sum, -largest_signal_, largest_signal_);
    }
  }

  // A threshold lies between two of the rows, one of which is badly fitted.
  void draw_thresholds(std::span<const std::int32_t> rows, float* thresholds) {
    const auto any_row = [&] { return rows[stream_.below(std::ssize(rows))]; };
    for (Index first = 0; first < x_.cols; first += 4) {
      const std::int32_t bad = std::max({any_row(), any_row(), any_row()}, [&](auto a, auto b) {
        return std::abs(signal_[a]) < std::abs(signal_[b]);
      });
      const std::int32_t other = any_row();
      const auto share = static_cast<float>(stream_.uniform());
      for (Index k = first; k < std::min(first + 4, x_.cols); ++k)
        thresholds[k] = x_(bad, k) + share * (x_(other, k) - x_(bad, k));
    }
  }

  // Across a free variable, or else across a monotone one if the step goes its way.
  [[nodiscard]] bool may_step(Index variable, double rise, bool monotone) const {
    const int direction = data_.directions.empty() ? 0 : data_.directions[variable];
    return monotone ? direction * rise > 0 : direction == 0;
  }

  void examine(Region& region, bool monotone = false) {
    const auto size = static_cast<double>(region.rows.size());
    if (size < 2 * static_cast<double>(least_rows_)) return;
    write_signal(region.rows, monotone);
    double total = 0;
    double weight = 0;
    for (const std::int32_t row : region.rows) {
      total += signal_[row];
      weight += shares_[row];
    }
    const double least = (static_cast<double>(least_rows_) - 0.5) * weight / size;
    const Index width = x_.cols;
    float* __restrict thresholds = work_.row(0);
    float* __restrict sums = work_.row(1);
    float* __restrict weights = work_.row(2);
    for (Index attempt = 0; attempt < tries_; ++attempt) {
      draw_thresholds(region.rows, thresholds);
      std::fill_n(sums, width, 0.0F);
      std::fill_n(weights, width, 0.0F);
      for (const std::int32_t row : region.rows) {
        const float* __restrict values = x_.row(row);
        const float signal = signal_[row];
        const float share = shares_[row];
        for (Index k = 0; k < width; ++k) {
          const auto above = static_cast<float>(static_cast<int>(values[k] > thresholds[k]));
          sums[k] += above * signal;
          weights[k] += above * share;
        }
      }
      for (std::int32_t k = 0; k < width; ++k) {
        if (weights[k] < least || weight - weights[k] < least) continue;
        const double excess = sums[k] - total * weights[k] / weight;
        if (!may_step(k, excess, monotone)) continue;
        const double gain = excess * excess * weight / (weights[k] * (weight - weights[k]));
        if (gain > region.best.gain) region.best = {gain, k, thresholds[k]};
      }
    }
  }

  // The threshold moves to the middle of its gap. The ramp's width follows the side whose rows lie
  // nearer, so that neither the units nor a long tail matter.
  BoxNeuron split(std::int32_t index) {
    Region& region = regions_[index];
    Split& best = region.best;
    const auto value = [&](std::int32_t row) { return x_(row, best.variable); };
    const std::span<std::int32_t> rows = region.rows;
    const auto middle = std::partition(
        rows.begin(), rows.end(), [&](std::int32_t row) { return value(row) <= best.threshold; });
    const std::array<std::span<std::int32_t>, 2> sides = {
        {{rows.begin(), middle}, {middle, rows.end()}}};
    std::array<float, 2> nearest = {-HUGE_VALF, -HUGE_VALF};
    std::array<double, 2> means{};
    for (int side = 0; side < 2; ++side) {
      for (const std::int32_t row : sides[side]) {
        nearest[side] = std::max(nearest[side], side == 0 ? value(row) : -value(row));
        means[side] += value(row);
      }
      means[side] /= static_cast<double>(std::max<std::size_t>(sides[side].size(), 1));
    }
    if (!sides[0].empty() && !sides[1].empty()) best.threshold = (nearest[0] - nearest[1]) / 2;
    const double distance = std::min(best.threshold - means[0], means[1] - best.threshold);
    const double width = distance * rules_.softness * stream_.log_uniform(0.4, 2.5);
    const BoxNeuron box{index, best.variable, best.threshold,
                        static_cast<float>(1 / std::max(width, 1e-4))};
    region.lower = static_cast<std::int32_t>(regions_.size());
    regions_.push_back({sides[0]});
    regions_.push_back({sides[1]});
    return box;
  }

  // Takes a share of each leaf's mean error off all the rows in it.
  void take_off(double rate) {
    const bool linked = data_.loss && data_.loss->link() != Loss::Link::identity;
    const double largest_step = linked ? 3 * rate : HUGE_VAL;
    const Array<float> steps = Array<float>::zeros(std::ssize(regions_), outputs_);
    for (Index index = 0; index < std::ssize(regions_); ++index) {
      for (Index k = 0; k < outputs_ && regions_[index].lower == 0; ++k) {
        double sum = 0;
        double weight = 1;
        for (const std::int32_t row : regions_[index].rows) {
          sum += data_.weights[row] * active_(row, k) * errors_(row, k);
          weight += data_.weights[row] * std::max(active_(row, k), 0.25F);
        }
        steps(index, k) = static_cast<float>(rate * sum / weight);
      }
    }
    for (Index row = 0; row < x_.rows; ++row) {
      Index index = 0;
      while (regions_[index].lower > 0) {
        const Region& region = regions_[index];
        index = region.lower + (x_(row, region.best.variable) > region.best.threshold ? 1 : 0);
      }
      for (Index k = 0; k < outputs_; ++k) {
        if (data_.loss) {
          sums_(row, k) += std::clamp<double>(steps(index, k), -largest_step, largest_step);
          continue;
        }
        const float error = errors_(row, k) -= steps(index, k);
        active_(row, k) = data_.censoring.forgives(k, data_.targets(row, k), error) ? 0 : 1;
      }
    }
    if (data_.loss) follow_loss();
  }

  View<const float> x_;
  const BoxRows& data_;
  const BoxRules& rules_;
  Stream& stream_;
  Index outputs_;
  Index least_rows_;
  Index tries_;
  Array<float> errors_;
  Array<float> active_;  // 0 where the error is forgiven
  Array<double> sums_;   // under a loss
  std::vector<float> signal_;
  float largest_signal_ = 5;
  std::vector<float> shares_;  // of the rows, in the gain of a step
  Array<float> work_;
  std::vector<std::int32_t> order_;
  std::vector<Region> regions_;
};

}  // namespace

std::vector<BoxNeuron> draw_boxes(const Context& context, const BoxRows& rows,
                                  const BoxRules& rules, Stream& stream,
                                  std::vector<double>& gains) {
  std::vector<BoxNeuron> boxes;
  gains.assign(rows.variables.cols, 0);
  if (rows.variables.cols == 0) return boxes;
  Drawer drawer(rows, rules, stream);
  for (int barren = 0; barren < 4 && std::ssize(boxes) < rules.count;) {
    context.report("drawing", static_cast<double>(boxes.size()) / static_cast<double>(rules.count));
    const std::size_t before = boxes.size();
    drawer.add_tree(boxes, gains);
    barren = boxes.size() > before ? 0 : barren + 1;
  }
  return boxes;
}

}  // namespace randlearn
