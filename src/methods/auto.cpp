#include <cmath>

#include "core/fail.h"
#include "core/machine.h"
#include "fit/table_method.h"
#include "methods/list.h"
#include "methods/search/all_rows.h"
#include "methods/search/recipe.h"
#include "methods/search/search.h"

namespace randlearn {
namespace {

class Auto final : public TableMethod {
 public:
  explicit Auto(OptionReader& read) : TableMethod(read) {
    takes_groups = anytime = bounded = encoder_rules.effects = true;
    time_budget = read(number_or("none", "time_budget", "--time-budget", real(1e-9, 1e9),
                                 "The seconds that the fit may take. With none, the work depends "
                                 "only on the data and the seed."))
                      .as<double>();
    const Setting size = read(number_or("none", "max_size_mb", "--max-size-mb", real(1e-9, 1e9),
                                        "The most megabytes that the model's file may have."));
    in_time = read(choice_of("validation", "--validation", {"random", "time"},
                             "Which rows are held out: some at random, by group if there are "
                             "groups, or with time the last ones."))
                  .text() == "time";
    OptionSpec recipe = choice_of("recipe", "--recipe", {"none"},
                                  "The steps that an earlier fit reported, to make its model "
                                  "again. Any time budget is then ignored.");
    recipe.also = OptionSpec::Also::text;
    search_ = {seed, time_budget, size.as<double>(), read(recipe).as<std::string>(), in_time};
    if (search_.most_mb) effect_bytes = std::lround(0.4e6 * *search_.most_mb);
    const Precision precision = read_precision(read);
    if (precision == Precision::float64) {
      fail<UsageError>(
          "`precision` cannot be float64 for the `method` auto, whose features are in float32; the "
          "`method` elm has it");
    }
    if (precision == Precision::int8) search_.precision = precision;
    read_sample_rows(read);
    read_loss(read);
    if (precision == Precision::int8 && loss.reweights()) {
      fail<UsageError>(
          "a `precision` of int8 is for the squared `loss` without `monotone`; leave it out");
    }
  }

  Network fit_network(Context& context, const Training& training, const Circumstances& given,
                      FitReport& report) const override {
    if (given.groups.cols() > 0 && in_time)
      fail<UsageError>(
          "rows are held out by group or by time, so `validation` cannot be time with groups");
    SearchOptions own = search_;
    if (own.budget && given.share < 1) own.budget = std::max(1e-3, *own.budget * given.share);
    const bool classes = training.targets.task() == Task::classification;
    own.loss = classes && !loss.given ? make_loss({"logistic"}) : loss.or_squared();
    own.ridges = !loss.reweights();
    return search_members(context, training, own, given, report);
  }

  [[nodiscard]] std::shared_ptr<const Summing> summing() const override {
    return search_summing(*this);
  }

  [[nodiscard]] Index neurons() const override { return 1000; }

  // The encoded rows, and two members at a time.
  void require_room(Context& context, const FitShape& shape) const override {
    const auto rows = static_cast<double>(shape.rows);
    const auto inputs = static_cast<double>(shape.inputs);
    const double side = std::min(rows, 1500.0);
    const double needed = 4 * rows * (inputs + static_cast<double>(shape.outputs) + 8) +
                          side * (70 * side + 40 * inputs);
    require_memory(needed, "the `method` auto", "use fewer rows or columns, or the `method` elm");
    cut_cache(context, needed);
  }

  [[nodiscard]] std::shared_ptr<const TableMethod> miniature(const FitReport& report, double share,
                                                             Index rows) const override {
    Recipe recipe = Recipe::parse(report.recipe, report.rows);
    recipe.folds = 1;
    for (RecipeStep& step : recipe.steps) {
      const Index width = step.width;
      if (step.family != Family::linear) step.width = shrunk(width, share, 24);
      // Fewer stages must each go further.
      step.rate = std::max(step.rate,
                           std::min(0.3, step.rate * std::sqrt(static_cast<double>(width) /
                                                               static_cast<double>(step.width))));
      step.rows = shrunk(step.rows, share, 200);
    }
    return with<TableMethod>({{"recipe", recipe.text(rows)},
                              {"time_budget", {}},
                              {"max_size_mb", {}},
                              {"validation", "random"}});
  }

  [[nodiscard]] Figures figures(const ModelInfo& info) const override {
    return {{"recipe", info.report.recipe}};
  }

 private:
  SearchOptions search_;
};

}  // namespace

MethodKind auto_method() { return {"auto", maker<Auto>()}; }

}  // namespace randlearn
