#include "data/outcomes.h"

#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {
namespace {

constexpr double kUsualPower = 1.5;
constexpr double kUsualQuantile = 0.5;
// In deviations. A loss pulls no harder at a target beyond it, but its sum would lose its digits.
constexpr double kFarthest = 1e9;
constexpr std::size_t kMostQuantiles = 100;

std::vector<double> quantiles_of(const Setting& given) {
  if (given.as<double>()) return {given.real()};
  const std::string text = given.text();
  std::vector<double> shares;
  for (const std::string_view part : split(text, ",")) shares.push_back(parse_number(part).value());
  if (std::ranges::adjacent_find(shares, std::greater_equal()) != shares.end())
    fail<UsageError>("`quantile` must list each once, from the lowest up, not as {}", quote(text));
  if (shares.size() > kMostQuantiles)
    fail<UsageError>("`quantile` can list at most {}, not {}", kMostQuantiles, shares.size());
  return shares;
}

}  // namespace

LossRules LossRules::read(OptionReader& read, TargetRules& targets) {
  std::vector<std::string> names = loss_names();
  names.insert(names.begin(), "auto");
  LossInfo info{read(choice_of("loss", "--loss", std::move(names),
                               "What the readout minimises; docs/losses.md says which suits what. "
                               "auto is squared, but the method auto takes logistic for "
                               "classes."))
                    .text()};
  const double power =
      read(number(kUsualPower, "power", "--power", real(1, 2),
                  "For the tweedie loss, the power of the mean that the variance follows."))
          .real();
  OptionSpec spec = number(kUsualQuantile, "quantile", "--quantile", real(1e-4, 0.9999),
                           "For the quantile loss, the share of targets below the prediction.");
  spec.also = OptionSpec::Also::numbers;
  const std::vector<double> quantiles = quantiles_of(read(spec));
  spec = choice_of("monotone", "--monotone", {"none"},
                   "Columns in which the prediction can only rise (+1) or only fall (-1). Those of "
                   "an array in Python or C++ go by their position from 0.");
  spec.also = OptionSpec::Also::directions;
  LossRules rules{.monotone = read(spec).as<ClassWeights>().value_or(ClassWeights())};
  std::erase_if(rules.monotone, [](const auto& entry) { return entry.second == 0; });

  if (info.name == "tweedie") {
    info.power = power;
  } else if (power != kUsualPower) {
    fail<UsageError>("`power` applies only if `loss` is tweedie");
  }
  if (info.name == "quantile") {
    info.quantiles = quantiles;
    targets.repeats = std::ssize(quantiles);
  } else if (quantiles != std::vector{kUsualQuantile}) {
    fail<UsageError>("`quantile` applies only if `loss` is quantile");
  }
  if (info.name != "auto") rules.given = make_loss(info);
  if (info.name == "auto" || info.name == "squared") return rules;
  const bool classes = rules.given->link() == Loss::Link::logit;
  const Task task = classes ? Task::classification : Task::regression;
  if (targets.task.value_or(task) != task) {
    fail<UsageError>("the `loss` {} is for {}", info.name,
                     classes ? "classes, not for a regression"
                             : "numbers; for classes, use logistic or squared");
  }
  targets.task = task;
  targets.robust = rules.given->width_for(1, 1) > 0;
  return rules;
}

void LossRules::check_classes(const Targets& targets) const {
  if (monotone.empty() || targets.labels().size() <= 2) return;
  fail<UsageError>(
      "{}: `monotone` is for numbers or two classes, but there are {} classes, whose probabilities "
      "cannot all rise",
      targets.raw().place(-1, 0), targets.labels().size());
}

void check_exposure(const Loss& loss, const Table& inputs, const Table& exposure,
                    const RowSet& rows) {
  if (exposure.cols() == 0) return;
  if (loss.link() != Loss::Link::log) {
    fail<UsageError>(
        "`exposure` needs a model with a `loss` of poisson for counts, tweedie for amounts with "
        "zeros or gamma for amounts without");
  }
  if (exposure.cols() > 1 || exposure.rows() != inputs.rows()) {
    fail<UsageError>("expected one `exposure` for each of {} rows, but got a {} x {} table",
                     inputs.rows(), exposure.rows(), exposure.cols());
  }
  if (exposure[0].is_categorical())
    fail<DataError>("{}: an exposure must be a number", exposure.place(-1, 0));
  for (Index i = 0; i < rows.count; ++i) {
    const double value = exposure[0].number(rows[i]);
    if (value > 0 && std::isfinite(value)) continue;
    fail<DataError>(
        "{}: the exposure is {}, but must be above 0 under every `loss`; correct it, or remove "
        "the row",
        exposure.place(rows[i], 0), std::isnan(value) ? "missing" : format_number(value));
  }
}

void check_outcomes(const Loss& loss, const Dataset& data, const RowSet& rows) {
  check_exposure(loss, data.inputs, data.exposure, rows);
  if (loss.reports_squares() || rows.count == 0) return;
  if (data.targets.cols() != 1) {
    fail<UsageError>("the `loss` {} takes one target, not {}; fit a model for each", loss.info.name,
                     data.targets.cols());
  }
  require_numeric_targets(data.targets);
  for (Index i = 0; i < rows.count; ++i) {
    if (const std::string why = loss.refusal(data.targets[0].number(rows[i])); !why.empty())
      fail<DataError>("{}: {}", data.targets.place(rows[i], 0), why);
  }
}

Responses responses_of(const Loss& loss, const Targets& targets, const RowSet& rows, double unit) {
  const bool standard = loss.link() == Loss::Link::identity;
  Responses all{Matrix(rows.count, targets.outputs()), {}, {}};
  for (Index i = 0; i < rows.count; ++i) {
    for (Index k = 0; k < all.outputs(); ++k)
      all.targets(i, k) = standard
                              ? std::clamp(targets.standardised(rows[i], k), -kFarthest, kFarthest)
                              : targets.value(rows[i], k);
    all.offsets.push_back(std::log(targets.exposure(rows[i])));
    all.weights.push_back(rows.weight(i) / unit);
  }
  return all;
}

// Kish's effective share of the rows, for weights that are their distances from the mean, over that
// of normal ones.
double worth_of(const Loss& loss, const Targets& targets, const RowSet& rows) {
  if (loss.link() == Loss::Link::identity || targets.outputs() > 1) return 1;
  double sum = 0;
  double squares = 1e-300;
  for (Index i = 0; i < rows.count; ++i) {
    const double distance = std::abs(targets.standardised(rows[i], 0));
    sum += distance;
    squares += distance * distance;
  }
  return std::clamp(std::numbers::pi / 2 * sum * sum / squares / static_cast<double>(rows.count),
                    1e-3, 1.0);
}

TargetCode code_for(const Loss& loss, TargetCode code) {
  if (loss.link() == Loss::Link::identity) return code;
  std::ranges::fill(code.means, 0);
  std::ranges::fill(code.scales, 1);
  return code;
}

}  // namespace randlearn
