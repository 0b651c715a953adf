#include "model/ranking.h"

#include <algorithm>
#include <cmath>

namespace randlearn {
namespace {

void absorb(Ranking::Tier& tier, const Ranking::Tier& more) {
  tier.size += more.size;
  tier.actual += more.actual;
  tier.rate += (more.rate - tier.rate) * more.size / tier.size;
}

}  // namespace

void Ranking::add(Tier row) {
  if (std::ssize(tiers_) == 2 * most_) {
    settle();
    if (std::ssize(tiers_) > most_) tiers_ = groups(most_);
  }
  tiers_.push_back(row);
}

// Sorts the tiers and joins ties. Returns their total.
Ranking::Tier Ranking::settle() {
  std::ranges::sort(tiers_, {}, &Tier::rate);
  Tier total;
  std::size_t kept = 0;
  for (const Tier tier : tiers_) {
    absorb(total, tier);
    if (kept > 0 && tiers_[kept - 1].rate == tier.rate) {
      absorb(tiers_[kept - 1], tier);
    } else {
      tiers_[kept++] = tier;
    }
  }
  tiers_.resize(kept);
  return total;
}

std::vector<Ranking::Tier> Ranking::groups(Index count) {
  const double each = settle().size / static_cast<double>(count);
  std::vector<Tier> found;
  double below = 0;
  double last = -1;
  for (const Tier& tier : tiers_) {
    const double place = std::floor((below + tier.size / 2) / each);
    if (place > last) found.emplace_back();
    absorb(found.back(), tier);
    last = place;
    below += tier.size;
  }
  return found;
}

double Ranking::gini() {
  const Tier total = settle();
  double below = 0;
  double area = 0;
  for (const Tier& tier : tiers_) {
    area += tier.size / total.size * (below + tier.actual / 2);
    below += tier.actual;
  }
  return total.actual > 0 ? 1 - 2 * area / total.actual : NAN;
}

// The Gini coefficient of zeros and ones is that of the AUC, times the share of zeros.
double Ranking::auc() {
  const Tier total = settle();
  const double zeros = 1 - total.actual / total.size;
  return zeros > 1e-12 ? (1 + gini() / zeros) / 2 : NAN;
}

double Ranking::average_precision() {
  const Tier total = settle();
  Tier above;
  double sum = 0;
  for (std::size_t place = tiers_.size(); place-- > 0;) {
    absorb(above, tiers_[place]);
    sum += tiers_[place].actual * above.actual / above.size;
  }
  return std::isnan(auc()) ? NAN : sum / total.actual;
}

}  // namespace randlearn
