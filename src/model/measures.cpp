#include "model/measures.h"

#include <fmt/format.h>

#include <cmath>

#include "core/text.h"

namespace randlearn {

Measures::Measures(const ModelInfo& info)
    : loss_(make_loss(info.loss)), below_(info.loss.quantiles.size()) {
  constexpr Index kMostTiers = 1 << 19;
  const Index classes = std::ssize(info.labels);
  if (classes > 2) {
    rankings_.assign(classes, Ranking(std::max<Index>(256, kMostTiers / classes)));
  } else if (classes == 2 || loss_->link() == Loss::Link::log) {
    rankings_.emplace_back(kMostTiers);
  }
}

void Measures::add_class(Index label, std::span<const double> probabilities, double weight) {
  constexpr double kLeastProbability = 1e-15;
  weight_ += weight;
  log_losses_ -=
      weight * std::log(std::max(label < 0 ? 0 : probabilities[label], kLeastProbability));
  Index c = std::ssize(probabilities) - std::ssize(rankings_);
  for (Ranking& ranking : rankings_) {
    ranking.add({probabilities[c], weight, c == label ? weight : 0});
    ++c;
  }
}

void Measures::add_values(Loss::Values actual, Loss::Values predicted, double weight,
                          double exposure) {
  if (loss_->reports_squares()) return;
  weight_ += weight;
  std::vector<double> baseline = loss_->info.baseline;
  for (double& value : baseline) value *= exposure;
  losses_.add_loss(loss_->deviance(actual, predicted), loss_->deviance(actual, baseline), weight);
  for (std::size_t k = 0; k < below_.size(); ++k)
    below_[k] += actual[k] <= predicted[k] ? weight : 0;
  for (Ranking& ranking : rankings_)
    ranking.add({predicted[0] / exposure, weight * exposure, weight * actual[0]});
}

std::optional<Score> Measures::score() {
  return loss_->reports_squares() ? std::nullopt : std::optional(losses_.finish());
}

// With several classes, each that occurs is ranked against the rest, and counts the same.
std::map<std::string, double> Measures::finish() {
  std::map<std::string, double> found;
  if (const std::optional<Score> own = score()) {
    const std::string name = error_name(loss_->info);
    found = {{name, own->error}, {"baseline_" + name, own->baseline_error}};
    for (std::size_t k = 0; k < below_.size(); ++k)
      found["coverage_" + format_number(loss_->info.quantiles[k])] = below_[k] / weight_;
    if (!rankings_.empty()) found["gini"] = rankings_[0].gini();
  } else if (!rankings_.empty()) {
    double ranked = 0;
    for (Ranking& ranking : rankings_) {
      const double auc = ranking.auc();
      if (std::isnan(auc)) continue;
      ++ranked;
      found["auc"] += auc;
      found["average_precision"] += ranking.average_precision();
    }
    for (auto& [name, sum] : found) sum /= ranked;
    found["log_loss"] = log_losses_ / weight_;
  }
  std::erase_if(found, [](const auto& entry) { return !std::isfinite(entry.second); });
  return found;
}

const char* error_name(const LossInfo& loss) {
  return loss.quantiles.empty() ? "deviance" : "pinball_loss";
}

std::string targets_text(const ModelInfo& info) {
  if (!contains(info.targets, "")) return fmt::format("{}", fmt::join(info.targets, ", "));
  return info.targets.size() == 1 ? "the target" : fmt::format("{} targets", info.targets.size());
}

std::vector<std::string> output_names(const ModelInfo& info) {
  std::vector<std::string> names = info.targets;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (names[k].empty())
      names[k] = names.size() == 1 ? "prediction" : fmt::format("prediction_{}", k + 1);
  }
  if (info.loss.quantiles.size() < 2) return names;
  names.resize(info.loss.quantiles.size(), std::string(names[0]));
  for (std::size_t k = 0; k < names.size(); ++k)
    names[k] += "_q" + format_number(info.loss.quantiles[k]);
  return names;
}

}  // namespace randlearn
