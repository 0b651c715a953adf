#include "randlearn/fit.h"

#include "core/fail.h"
#include "core/text.h"
#include "fit/row_source.h"

namespace randlearn {
namespace {

class ArraySource final : public RowSource {
 public:
  explicit ArraySource(const Dataset& data) : all_{data} {}

  const Dataset* whole() override { return &all_.data; }

  Survey& survey(const Method& method) override {
    if (survey_.rows == 0)
      survey_.add(all_, method, method.summing()->sample_capacity(all_.data.inputs, false));
    return survey_;
  }

  std::shared_ptr<const Tally> run(Context& context, const Plan& plan, const Pass& pass) override {
    return std::make_shared<const Tally>(tally_block(context, plan, pass, all_));
  }

 private:
  Block all_;
  Survey survey_;
};

void check_layout(const Dataset& data, const Method& method) {
  if (data.groups.cols() > 0) method.refuse_groups();
  if (data.groups.cols() > 1 ||
      (data.groups.cols() == 1 && data.groups.rows() != data.inputs.rows())) {
    fail<UsageError>("expected one group for each of {} rows, but got a {} x {} table",
                     data.inputs.rows(), data.groups.rows(), data.groups.cols());
  }
  method.refuse_sequences(data.inputs);
  check_exposure(*method.loss.or_squared(), data.inputs, data.exposure, {});
}

ModelParts fit_at_hand(Context& context, const Method& method, const Dataset& data,
                       Circumstances given) {
  check_layout(data, method);
  given.groups = data.groups;
  ModelParts parts = method.fit(context, data, given);
  parts.info.options = saved_options(method.given);
  return parts;
}

// A lone sequence cannot be split, and its start would be a poor sample of it.
bool is_worth_summing(const Block& all, const Method& method) {
  const Groups* groups = all.data.inputs.groups();
  return why_not_summed(method, all.data.groups.cols() > 0).empty() &&
         all.rows() > method.summing()->sample_capacity(all.data.inputs, false) &&
         (method.takes == Takes::rows || (groups != nullptr && groups->count() > 1));
}

// A copy of so few values costs next to nothing beside their fit.
void keep_rows(const Block& all, const Method& method, std::optional<Learning>& rest) {
  constexpr Index kMostCells = 2'000'000;
  const Table& inputs = all.data.inputs;
  if (!why_not_summed(method).empty() || method.anytime ||
      all.rows() * (inputs.cols() + 1) > kMostCells)
    return;
  rest = {method.shared()};
  rest->survey.add(all, method,
                   std::max(all.rows(), method.summing()->sample_capacity(inputs, true)));
}

}  // namespace

ModelParts fit_surveyed(Context& context, const Method& method, Survey& survey,
                        const Circumstances& given) {
  const Dataset sample = survey.sampled_rows();
  ModelParts parts = fit_at_hand(context, method, sample, given);
  std::vector<std::string>& warnings = parts.info.report.warnings;
  for (std::string& warning : survey.warnings()) warnings.push_back(std::move(warning));
  if (!survey.complete()) {
    warnings.push_back(
        fmt::format("{}: memory holds only a random {} of the {} rows, so {} has used those; for "
                    "all, {}",
                    sample.inputs.place(), survey.sample.size(), survey.rows, method.name(),
                    why_not_summed(method, sample.groups.cols() > 0)));
  }
  return parts;
}

ModelParts fit_source(Context& context, const Method& method, RowSource& source,
                      const Circumstances& given, std::optional<Learning>* rest) try {
  if (const Dataset* data = source.whole()) {
    if (!is_worth_summing({*data}, method)) {
      ModelParts parts = fit_at_hand(context, method, *data, given);
      if (rest != nullptr) keep_rows({*data}, method, *rest);
      return parts;
    }
    check_layout(*data, method);
  }
  Survey& survey = source.survey(method);
  if (survey.complete() || !why_not_summed(method, survey.sample.rows().groups.cols() > 0).empty())
    return fit_surveyed(context, method, survey, given);

  const std::shared_ptr<const Plan> plan = source.plan(context, method);
  std::optional<Sums> sums;
  ModelParts parts =
      solve_plan(context, method, *plan, survey,
                 {.run = [&](const Pass& pass) { return source.run(context, *plan, pass); },
                  .first = first_pass(*plan, survey.rows),
                  .kept = rest != nullptr ? &sums : nullptr});
  if (sums) *rest = {method.shared(), std::move(survey), plan, std::move(*sums)};
  return parts;
} catch (const std::bad_alloc&) {
  fail<Error>(
      "there is not enough memory for this fit; lower `n_neurons` or `cache_mb`, or set "
      "`sketch_size`");
}

Model fit_data(const Dataset& data, const Options& options, const Monitor& monitor,
               const Circumstances& given, std::optional<Learning>* rest) {
  const MethodPtr method = method_of(options);
  FitSession session(options, monitor);
  ArraySource source(data);
  return model_of(fit_source(session.context, *method, source, given, rest));
}

Model fit(const Dataset& data, const Options& options, const Monitor& monitor) {
  return fit_data(data, options, monitor, {});
}

Model grow(const Model& model, const Dataset& data, const Options& changes,
           const Monitor& monitor) {
  const Options options = changed(model.info().options, changes);
  for (const std::string& name :
       {method_kind(model.info().options).name, method_kind(options).name}) {
    if (!method_of({{"method", name}})->grows)
      fail<UsageError>("only a `method` of {} can grow, not {}",
                       one_of(methods_that([](const Method& method) { return method.grows; })),
                       name);
  }
  return fit_data(data, options, monitor, {.start = &state_of(model)});
}

}  // namespace randlearn
