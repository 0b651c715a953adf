#include "fit/outlooks.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "data/roles.h"
#include "data/row_times.h"
#include "data/split.h"
#include "fit/honesty.h"
#include "model/novelty.h"
#include "model/score.h"
#include "random/stream.h"

namespace randlearn {
namespace {

using Study = Outlooks::Study;

constexpr Index kLeastRows = 60;
constexpr Index kFolds = 3;
constexpr double kShareOfBudget = 0.12;

// A sixth of the rows and neurons costs about a tenth of the fit, for all folds together.
Index miniature_rows(Index rows) { return std::min(rows, std::clamp<Index>(rows / 6, 400, 3000)); }

// The same columns, with the dates read once and for all.
Table with_seconds(const Encoder& encoder, const Table& table) {
  std::vector<Column> columns = table.columns();
  for (Index col = 0; col < table.cols(); ++col) {
    const ColumnCode& code = encoder.columns[col];
    Column& column = columns[col];
    if (code.dates && code.used) column = numbers_for(code, table, col).written_as({});
    // Fewer rows must not show a column in another light.
    if (!code.dates) column = column.read_as(Reading::as_is);
    if (!code.used) column = Column::numbers(column.name(), std::vector<double>(column.rows()));
  }
  return Table(std::move(columns));
}

// The last three sixths are each tested by a fit to all that came before.
std::optional<Study> time_study(const Training& training, const Encoder& encoder, Index wanted) {
  const Table& table = training.table.raw();
  const auto is_time = [](const ColumnCode& code) { return code.dates || is_time_name(code.name); };
  if (std::none_of(encoder.columns.begin(), encoder.columns.end(), is_time)) return std::nullopt;
  const std::optional<RowTimes> found = find_times(with_seconds(encoder, table));
  if (!found) return std::nullopt;
  Study study{found->columns};
  std::erase_if(study.inputs, [&](Index input) { return !encoder.columns[input].used; });
  if (study.inputs.empty()) return std::nullopt;
  const std::vector<double> times = times_for(encoder, study.inputs, table);
  const auto time = [&](Index i) { return times[training.rows[i]]; };
  Positions order;
  for (Index i = 0; i < training.rows.count; ++i) {
    if (!std::isnan(time(i))) order.push_back(i);
  }
  if (std::ssize(order) < kLeastRows) return std::nullopt;
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return time(a) < time(b); });
  study.last = time(order.back());
  for (const Index i : spread_sample(std::ssize(order), std::min(wanted, std::ssize(order)), 0))
    study.rows.push_back(order[i]);

  const Index count = std::ssize(study.rows);
  for (Index end = count; std::ssize(study.folds) < kFolds;) {
    Index cut = end - count / 6;
    while (cut > 0 && time(study.rows[cut - 1]) == time(study.rows[cut])) --cut;
    if (cut < count / 3) break;
    auto& [before, after] = study.folds.emplace_back(Positions(cut), Positions(end - cut));
    std::iota(before.begin(), before.end(), 0);
    std::iota(after.begin(), after.end(), cut);
    study.horizon += time(study.rows[end - 1]) - time(study.rows[cut - 1]);
    end = cut;
  }
  if (study.folds.empty()) return std::nullopt;
  study.horizon /= static_cast<double>(study.folds.size());
  return study;
}

// The positions of each value's rows.
std::vector<Positions> members_of(const Column& column, const RowSet& rows) {
  const Column names = column.to_categories();
  std::vector<Positions> members(names.levels().size());
  for (Index i = 0; i < rows.count; ++i) {
    if (!names.is_missing(rows[i])) members[names.code(rows[i])].push_back(i);
  }
  std::erase_if(members, [](const Positions& some) { return some.empty(); });
  return members;
}

// The share of the targets' variance that goes with the entity, less three standard errors.
double share_of_variance(const std::vector<Positions>& members, const Training& training) {
  const Targets& targets = training.targets;
  const Index outputs = std::min<Index>(targets.outputs(), 4);
  double squares = 0;
  double between = 0;
  double count = 0;
  for (const Positions& some : members) {
    count += static_cast<double>(some.size());
    for (Index k = 0; k < outputs; ++k) {
      double sum = 0;
      for (const Index i : some) {
        sum += targets.standardised(training.rows[i], k);
        squares += std::pow(targets.standardised(training.rows[i], k), 2);
      }
      between += sum * sum / static_cast<double>(some.size());
    }
  }
  const auto entities = static_cast<double>(members.size());
  return squares > 0 ? between / squares - (entities + 3 * std::sqrt(2 * entities)) / count : 0;
}

// A column names entities if it has many values of a few rows each, and either is called so or has
// a bearing on the target. The one with the most bearing is taken.
std::optional<Index> entity_column(const Training& training, const Encoder& encoder) {
  const Table& table = training.table.raw();
  std::optional<Index> best;
  double most = 0;
  for (Index col = 0; col < table.cols(); ++col) {
    const bool named = is_entity_name(table[col].name());
    const std::size_t least = named ? 8 : 20;
    if (encoder.columns[col].dates ||
        (!named && (!table[col].is_categorical() || table[col].levels().size() < least)))
      continue;
    const std::vector<Positions> members = members_of(table[col], training.rows);
    Index largest = 0;
    Index accompanied = 0;
    for (const Positions& some : members) {
      largest = std::max(largest, std::ssize(some));
      accompanied += some.size() > 1 ? std::ssize(some) : 0;
    }
    if (members.size() < least || 4 * largest > training.rows.count ||
        2 * accompanied < training.rows.count)
      continue;
    const double share = share_of_variance(members, training);
    const double claim = named ? 2 + share : share;
    if (claim > most) std::tie(best, most) = std::pair(col, claim);
  }
  return best;
}

// The miniature keeps as many entities as it can give a few rows each.
std::optional<Study> entity_study(const Training& training, const Encoder& encoder, Index wanted) {
  constexpr Index kEntityFolds = 4;
  constexpr Index kLeastMembers = 4;
  const std::optional<Index> col = entity_column(training, encoder);
  if (!col) return std::nullopt;
  const std::vector<Positions> members = members_of(training.table.raw()[*col], training.rows);
  std::vector<Index> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  Stream stream(0, Purpose::refits, 1);
  stream.shuffle_front(order, std::ssize(order));
  Study study{{*col}};
  study.folds.resize(kEntityFolds);
  for (Index rank = 0; rank < std::ssize(order) && std::ssize(study.rows) < wanted * 5 / 4;
       ++rank) {
    const Positions& some = members[order[rank]];
    const Index size = std::ssize(some);
    const Index kept = std::min(size, std::max(kLeastMembers, size * wanted / training.rows.count));
    for (const Index i : spread_sample(size, kept, rank)) {
      for (Index fold = 0; fold < kEntityFolds; ++fold) {
        auto& [fitted, tested] = study.folds[fold];
        (fold == rank % kEntityFolds ? tested : fitted).push_back(std::ssize(study.rows));
      }
      study.rows.push_back(some[i]);
    }
  }
  return study;
}

// What a study's fits made of their own rows, and of those that they were tested on.
struct Outcomes {
  std::vector<double> actual;
  std::vector<double> predicted;
  std::vector<double> weights;

  void add(const Matrix& values, const Matrix& outputs, const std::vector<double>& more) {
    actual.insert(actual.end(), values.data(), values.data() + values.rows() * values.cols());
    predicted.insert(predicted.end(), outputs.data(),
                     outputs.data() + values.rows() * values.cols());
    weights.insert(weights.end(), more.begin(), more.end());
  }

  // Of `count` outputs, from the `first` on. Neighbouring rows err alike, so they count in runs.
  [[nodiscard]] Score score(Index first, Index count, bool classes) const {
    const Index rows = std::ssize(weights);
    const Index outputs = std::ssize(actual) / rows;
    return score_rows({actual.data() + first, rows, count, outputs},
                      {predicted.data() + first, rows, count, outputs}, weights, classes,
                      rows / 24 + 1);
  }

  [[nodiscard]] Score score(const Loss& loss) const {
    const std::size_t outputs = actual.size() / weights.size();
    RunningScore running(false, std::ssize(weights) / 24 + 1);
    for (std::size_t i = 0; i < weights.size(); ++i)
      running.add_loss(
          loss.deviance({&actual[i * outputs], outputs}, {&predicted[i * outputs], outputs}), 0,
          weights[i]);
    return running.finish();
  }
};

struct Finding {
  Outlook outlook;
  Novelty::Excess excess = {};
};

// A loss within the noise of the miniature's test counts only in part.
double beyond_noise(double loss, double noise) {
  return loss > 0 ? loss * loss * loss / (loss * loss + noise * noise) : 0;
}

// A deviance grows with the square of the errors, and the pinball loss with their size.
Finding finding_by_loss(const Outcomes& own, const Outcomes& tested, const FitReport& report,
                        const Loss& loss, Index outputs) {
  const Score score = tested.score(loss);
  const double usual = report.loo_error.value();
  const double error =
      usual + beyond_noise(score.error - own.score(loss).error, score.standard_error / 2);
  const double excess = std::pow(error / usual, loss.info.quantiles.empty() ? 1 : 2) - 1;
  return {
      {.rows = std::ssize(tested.weights), .error = error, .standard_error = score.standard_error},
      Novelty::Excess(outputs, usual > 0 ? excess : 0)};
}

Finding finding_of(const Outcomes& own, const Outcomes& tested, const FitReport& report,
                   const Targets& targets) {
  const bool classes = targets.task() == Task::classification;
  Finding found{{.rows = std::ssize(tested.weights), .error = report.loo_error.value()}};
  for (Index k = 0; k < targets.outputs(); ++k) {
    const Score score = tested.score(k, 1, false);
    found.excess.push_back(beyond_noise(score.error - own.score(k, 1, false).error,
                                        std::sqrt(score.error) * score.standard_error));
    found.outlook.error += found.excess.back() / static_cast<double>(targets.outputs());
  }
  const Score score = tested.score(0, targets.outputs(), classes);
  found.outlook.standard_error = score.standard_error;
  if (classes) {
    const double loss =
        own.score(0, targets.outputs(), true).accuracy.value() - score.accuracy.value();
    found.outlook.accuracy =
        std::max(0.0, report.loo_accuracy.value() - beyond_noise(loss, score.standard_error / 2));
  }
  return found;
}

struct Examiner {
  Context& context;
  const Training& training;
  const Encoder& encoder;
  const TableMethod& method;
  const FitReport& report;
  LossPtr loss;
  Clock::time_point since;

  [[nodiscard]] std::optional<Finding> run(const Study& study) const {
    const RowSet picked = training.rows.subset(study.rows);
    const Table inputs = with_seconds(encoder, take_rows(training.table.raw(), picked.indices));
    TargetCode code = training.targets.code();
    code.factors.clear();  // which the weights have already
    RowSet rows{picked.count, {}, picked.weights};
    const Targets targets(take_rows(training.targets.raw(), picked.indices), std::move(code), rows,
                          take_rows(training.targets.raw_exposure(), picked.indices));
    const double share = static_cast<double>(rows.count) / static_cast<double>(training.rows.count);
    const auto small = method.miniature(report, share, rows.count);
    const double budget = method.time_budget.value_or(HUGE_VAL);
    Outcomes own;
    Outcomes tested;
    for (Index fold = 0; fold < std::ssize(study.folds); ++fold) {
      if (!tested.weights.empty() && seconds_since(since) > budget) break;
      const Context::Part part(context, "testing on other kinds of rows", fold,
                               std::ssize(study.folds));
      context.report("", 0);
      RowSet test = rows.subset(study.folds[fold].second);
      const std::optional<Trial> trial =
          try_on(context, inputs, targets, rows.subset(study.folds[fold].first), test, *small);
      if (!trial) continue;
      Matrix actual(test.count, targets.outputs());
      for (Index i = 0; i < actual.rows() * actual.cols(); ++i)
        actual.data()[i] = targets.value(test[i / actual.cols()], i % actual.cols());
      test.weights.resize(test.count, 1);
      tested.add(actual, trial->outputs, test.weights);
      own.add(trial->own.actual, trial->own.predicted, trial->own.weights);
    }
    if (tested.weights.empty()) return std::nullopt;
    Finding found = loss->reports_squares()
                        ? finding_of(own, tested, report, targets)
                        : finding_by_loss(own, tested, report, *loss, targets.outputs());
    found.outlook.column = inputs[study.inputs[0]].name();
    return std::isfinite(found.outlook.error) ? std::optional(found) : std::nullopt;
  }

  // A layer with few rows for each neuron can swing far more wildly than its miniature does. So if
  // that loses much, the study is done again at full size.
  [[nodiscard]] std::optional<Finding> examine(const std::optional<Study>& study,
                                               decltype(time_study)* design) const {
    std::optional<Finding> found = study ? run(*study) : std::nullopt;
    const Index rows = training.rows.count;
    const bool may_swing =
        !method.bounded && report.sample_rows == 0 && rows < 10 * method.neurons();
    if (!found || !may_swing || std::ssize(study->rows) == rows ||
        found->outlook.error < 1.5 * report.loo_error.value())
      return found;
    const std::optional<Study> whole = design(training, encoder, rows);
    std::optional<Finding> again = whole ? run(*whole) : std::nullopt;
    return again ? again : found;
  }
};

}  // namespace

Outlooks::Outlooks(const Training& training, const Encoder& encoder, const TableMethod& method,
                   bool grouped)
    : training_(training), encoder_(encoder), method_(method) {
  if (training.rows.count < kLeastRows || !method.scores || training.table.is_sparse() ||
      encoder.takes_series() ||
      !std::ranges::equal(encoder.columns, training.table.raw().columns(), {}, &ColumnCode::name,
                          &Column::name))
    return;
  const Index wanted = miniature_rows(training.rows.count);
  if (!method.in_time) later_ = time_study(training, encoder, wanted);
  if (!grouped) entity_ = entity_study(training, encoder, wanted);
}

double Outlooks::share_of_budget_left() const {
  return 1 - kShareOfBudget * ((later_ ? 1 : 0) + (entity_ ? 1 : 0));
}

void Outlooks::measure(Context& context, Clock::time_point since, ModelParts& parts) const try {
  FitReport& report = parts.info.report;
  if (!report.loo_error) return;
  const Examiner examiner{context, training_, encoder_, method_, report, make_loss(parts.info.loss),
                          since};
  auto novelty = std::make_shared<Novelty>();
  if (const std::optional<Finding> found = examiner.examine(later_, time_study)) {
    report.later_rows = found->outlook;
    novelty->set_time(later_->inputs, later_->last, later_->horizon, found->excess);
  }
  if (const std::optional<Finding> found = examiner.examine(entity_, entity_study)) {
    report.new_entity = found->outlook;
    const Index col = entity_->inputs[0];
    novelty->set_entity(col, training_.table.raw()[col], training_.rows, found->excess);
  }
  if (parts.spread && (report.later_rows || report.new_entity)) parts.novelty = std::move(novelty);
} catch (const FinishEarly&) {
  if (!method_.anytime) throw;
}

}  // namespace randlearn
