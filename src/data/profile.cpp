#include "data/profile.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/fail.h"
#include "core/text.h"
#include "data/values.h"

namespace randlearn {
namespace {

constexpr Index kProfiledRows = 256;
constexpr Index kCheckedRows = 64;
// The least factor between units that is told from a change in the rows themselves: 60, with room
// for the noise of a small batch.
constexpr double kLeastFactor = 30;

// Calls `visit` for some evenly spread values that are finite and not zero, while it returns true.
template <class Visit>
void for_some(const Column& column, const RowSet& rows, Index most, const Visit& visit) {
  const Index count = std::min(most, rows.count);
  for (Index i = 0; i < count; ++i) {
    const double value = column.number(rows[i * rows.count / count]);
    if (std::isfinite(value) && value != 0 && !visit(value)) return;
  }
}

// The size of some values, as a profile without a range.
Profile sizes_of(const Column& column, const RowSet& rows, Index most) {
  std::vector<double> sizes;
  for_some(column, rows, most,
           [&](double value) { return sizes.emplace_back(std::abs(value)) > 0; });
  if (sizes.empty()) return {};
  std::sort(sizes.begin(), sizes.end());
  const std::size_t tenth = sizes.size() / 10;
  return {.small = sizes[tenth],
          .usual = sizes[sizes.size() / 2],
          .large = sizes[sizes.size() - 1 - tenth]};
}

// Of the values that are checked, once they are divided by `factor`.
double share_within(const Column& column, double factor, double low, double high) {
  double within = 0;
  double all = 0;
  for_some(column, {column.rows()}, kCheckedRows, [&](double value) {
    within += value / factor >= low && value / factor <= high ? 1 : 0;
    return ++all > 0;
  });
  return within / std::max(all, 1.0);
}

// This is all that the rows of a clean batch cost.
bool has_usual_values(const Profile& profile, const Column& column) {
  Index left = std::min(column.rows(), kCheckedRows) / 10 + 1;
  for_some(column, {column.rows()}, kCheckedRows,
           [&](double value) { return value < profile.low || value > profile.high || --left > 0; });
  return left == 0;
}

// By how much a size lies outside the profile's middle, as a logarithm.
double misfit(const Profile& profile, double size) {
  return std::max({0.0, std::log(profile.small / size), std::log(size / profile.large)});
}

// One side has per cent signs and the other has none, so it holds fractions or bare per cents.
// Returns `conversion` or 1, or nothing if both would do.
std::optional<double> percent_factor(const Profile& profile, const Column& column,
                                     double conversion) {
  constexpr double kLargestFraction = 1.5;
  constexpr double kClearly = 1;
  const Profile sizes = sizes_of(column, {column.rows()}, kCheckedRows);
  if (sizes.usual == 0) return 1;
  const bool fitted_on_fractions =
      conversion < 1 && std::max(-profile.low, profile.high) <= kLargestFraction;
  if (profile.usual == 0) return fitted_on_fractions ? conversion : 1;
  const double lead = misfit(profile, sizes.usual) - misfit(profile, sizes.usual * conversion);
  if (fitted_on_fractions) return lead < -2 * kClearly && column.rows() >= 10 ? 1 : conversion;
  if (std::abs(lead) >= kClearly) return lead > 0 ? conversion : 1;
  if (conversion > 1 && sizes.large > kLargestFraction) return 1;
  return std::nullopt;
}

}  // namespace

// With long tails, a new row can pass the old extreme by much without being odd.
Profile profile_of(const Column& column, const RowSet& rows, const Moments& moments) {
  constexpr double kNormalLength = 8;  // in deviations, of the range of a light-tailed column
  Profile profile = sizes_of(column, rows, kProfiledRows);
  const double length = moments.high - moments.low;
  const double tails = moments.deviation > 0 ? length / moments.deviation / kNormalLength : 1;
  profile.low = moments.low;
  profile.high = moments.high;
  profile.reach = std::min(1.5 * length * std::pow(std::clamp(tails, 1.0, 8.0), 2), 1e300);
  const bool counts = moments.low == 0 && moments.high == std::floor(moments.high);
  if (counts && tails > 1) profile.reach = std::max(profile.reach, 10.0);  // of a rare event
  if (rows.count < 30) profile.reach *= 3;
  profile.unit = column.notation().unit;
  return profile;
}

std::optional<double> other_unit(const Profile& profile, const Column& column) {
  if (profile.usual == 0 || column.notation().vouched || has_usual_values(profile, column))
    return std::nullopt;
  // Where all values are of one size, as timestamps are, a single row can tell.
  if (profile.low > 0 && profile.high < 1.5 * profile.low) {
    for (const double factor : {1e2, 1e3, 1e6, 1e9, 1e-2, 1e-3, 1e-6, 1e-9}) {
      if (share_within(column, factor, profile.low / 1.5, profile.high * 1.5) == 1) return factor;
    }
  }
  const Profile sizes = sizes_of(column, {column.rows()}, kCheckedRows);
  if (!(sizes.small < sizes.usual && sizes.usual < sizes.large)) return std::nullopt;
  const double factor = sizes.usual / profile.usual;
  const double change = std::max(factor, 1 / factor);
  const double most = column.name().empty() ? 1e4 : 1e10;  // beyond which nobody's units lie
  const bool apart = factor > 1 ? sizes.usual > 3 * std::max(-profile.low, profile.high)
                                : 3 * sizes.usual < std::max(profile.low, -profile.high);
  // A count that has run on is as large, but keeps its narrow spread.
  const bool alike = 5 * (sizes.large - sizes.small) >= factor * (profile.large - profile.small);
  const double margin = (profile.high - profile.low) / 4;
  if (change < kLeastFactor || change > most || !apart || !alike ||
      share_within(column, factor, profile.low - margin, profile.high + margin) < 0.8)
    return std::nullopt;
  return factor;
}

Column in_unit_of(const Profile& profile, const Column& column, const Table& table, Index col) {
  const std::string& unit = column.notation().unit;
  if (folded(unit) == folded(profile.unit) || column.notation().vouched) return column;
  if (!unit.empty() && !profile.unit.empty()) {
    fail<DataError>("{}: it is in {}, but the model was fitted on {}; {}", table.place(-1, col),
                    quote(unit), quote(profile.unit),
                    way_out(table, "convert it with `multiply`", "convert it"));
  }
  if (unit != "%" && profile.unit != "%") return column;
  const std::optional<double> factor = percent_factor(profile, column, unit == "%" ? 0.01 : 100);
  if (!factor) {
    fail<DataError>(
        "{}: it may hold fractions or per cents, and the model was fitted on {:.4g}{} to {:.4g}{}; "
        "{}",
        table.place(-1, col), profile.low, profile.unit, profile.high, profile.unit,
        way_out(table, "convert it with `multiply`, by 1 if need be", "write it as in training"));
  }
  if (*factor == 1) return column;
  const auto scaled = [&](double value) { return *factor < 1 ? value / 100 : value * 100; };
  return Column::numbers(column.name(), numbers_in(column, scaled));
}

void require_same_unit(const Profile& profile, const Column& column, const Table& table,
                       Index col) {
  const std::optional<double> factor = other_unit(profile, column);
  if (!factor) return;
  const double change = std::abs(std::log10(*factor));
  const bool is_round = std::abs(std::remainder(change, 1)) < 0.15;
  fail<DataError>(
      "{}: it seems to be in another unit, since its values are about {:.0f} times {} than the "
      "{:.6g} to {:.6g} that the model was fitted on; {}",
      table.place(-1, col), std::pow(10, is_round ? std::round(change) : change),
      *factor > 1 ? "larger" : "smaller", profile.low, profile.high,
      way_out(table, "convert it with `multiply`", "convert it"));
}

}  // namespace randlearn
