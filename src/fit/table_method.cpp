#include "fit/table_method.h"

#include "core/fail.h"
#include "core/text.h"
#include "data/fading.h"
#include "data/row_times.h"
#include "fit/honesty.h"
#include "fit/outlooks.h"

namespace randlearn {
namespace {

// A duration may be called "time" and a car has a "year", so such numbers are taken for the rows'
// times only if the rows follow them, forwards or backwards.
void put_in_time_order(const Table& inputs, RowSet& rows) {
  const std::optional<RowTimes> times = find_times(inputs);
  if (!times) return;
  const std::vector<double>& values = times->values;
  const std::string name = folded(inputs[times->columns[0]].name());
  const bool doubtful = !times->dated && (name == "time" || name == "year") && !(values[0] > 1e8);
  if (!doubtful || std::is_sorted(values.rbegin(), values.rend()))
    rows = rows.subset(time_order(inputs, *times, rows));
}

// An earlier model's neurons mean something only with its own encoder.
void keep_encoder(ModelParts& parts, const ModelParts& start, const Table& inputs) {
  const auto same = [](const ColumnCode& a, const ColumnCode& b) {
    return a.levels == b.levels && std::abs(a.centre - b.centre) * a.scale <= 1e-6;
  };
  if (parts.encoder.scaling != start.encoder.scaling)
    fail<UsageError>("`scaling` cannot change while a model grows; it was {}",
                     to_string(start.info.options["scaling"]));
  const std::vector<ColumnCode>& old = start.encoder.columns;
  const std::vector<ColumnCode>& now = parts.encoder.columns;
  if (parts.info.report.rows != start.info.report.rows ||
      !std::is_permutation(old.begin(), old.end(), now.begin(), now.end(), same)) {
    parts.info.report.warnings.push_back(
        fmt::format("{}: these are not the {} rows that the model was fitted on; it keeps its "
                    "encoder and its neurons, but the readout is fitted to these rows alone",
                    inputs.place(), start.info.report.rows));
  }
  parts.encoder = start.encoder;
}

}  // namespace

TableMethod::TableMethod(OptionReader& read) : Method(read) {
  targets = TargetRules::read(read);
  read_device(read);
  OptionSpec cache = number_or("auto", "cache_mb", "--cache-mb", whole(0, 1e9),
                               "Megabytes for features kept between passes. The rest is "
                               "recomputed. auto is 512, or on a GPU half its free memory.");
  cache.saved = false;
  read(cache);
}

void TableMethod::read_loss(OptionReader& read) {
  loss = LossRules::read(read, targets);
  encoder_rules.monotone = loss.monotone;
}

ModelParts TableMethod::fit(Context& context, const Dataset& all,
                            const Circumstances& given) const {
  const Dataset data =
      faded(all, forgetting, [&](Index row) { return all.targets.rows() - 1 - row; });
  RowSet rows = weighted_rows(data.weights, data.inputs.rows());
  ModelParts parts;
  FitReport& report = parts.info.report;
  const Index weighted = rows.count;
  if (const std::string note = drop_untargeted(data.targets, rows); !note.empty())
    report.warnings.push_back(note);
  report.rows_without_target = weighted - rows.count;
  check_targets(data.inputs, data.targets, rows);
  check_outcomes(*loss.or_squared(), data, rows);
  if (rows.count < 2) refuse_few_rows(data.inputs, rows);
  if (in_time) put_in_time_order(data.inputs, rows);

  const Targets coded(context.pool(), data.targets, targets, rows, data.exposure);
  loss.check_classes(coded);
  parts.encoder = fit_encoder(context.pool(), data.inputs, rows, encoder_rules, report.warnings);
  report.rows = rows.count;
  if (given.start != nullptr) keep_encoder(parts, *given.start, data.inputs);
  require_room(context, {rows.count, parts.encoder.width(), coded.outputs()});
  describe(parts.info, data.targets, coded);
  fit_encoded(context, data, coded, std::move(rows), given, parts);
  return parts;
}

void TableMethod::fit_encoded(Context& context, const Dataset& data, const Targets& coded,
                              RowSet rows, const Circumstances& given, ModelParts& parts) const {
  FitReport& report = parts.info.report;
  report.rows = rows.count;
  report.weighted = is_weighted(rows);
  if (!in_time && data.groups.cols() == 0)
    hold_copies_together(context, {parts.encoder, data.inputs}, coded, *this, rows, report);
  const EncodedTable table = fit_effects(context, parts.encoder, data.inputs, coded, rows,
                                         effect_rules(data.groups), report.warnings);
  RowSampler sampler(table, rows);
  const Training training{table, coded, rows, sampler};
  const Outlooks outlooks(training, parts.encoder, *this, data.groups.cols() > 0);
  Circumstances own = given;
  own.share = outlooks.share_of_budget_left();
  Network network = fit_honestly(context, training, own, report);
  adopt_network(context, parts, training, *this, std::move(network));
  outlooks.measure(context, given.since, parts);
}

}  // namespace randlearn
