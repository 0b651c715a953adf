#include "fit/files/method_facts.h"

#include "core/option_access.h"
#include "core/option_table.h"
#include "fit/files/settings.h"
#include "fit/sums/plan.h"

namespace randlearn::files {

MethodFacts::MethodFacts(const Options& options)
    : name(word_option(options, "method")),
      why_not_summed(randlearn::why_not_summed(options)),
      sequences(!trees && is_among(name, reservoir_methods())),
      classifies(word_option(options, "task") == "classification"),
      validates_in_time(word_option(options, "validation") == "time"),
      feeds_back(flag_option(options, "feedback")),
      tunes_alpha(!real_option(options, "alpha")) {}

Options options_of_fit(Options options) {
  if (!options.is_set("method")) options.set("method", "auto");
  word_of("`method`", word_option(options, "method"), model_methods());
  refuse_idle_options(options);
  return options;
}

Options options_of_plan(Options options) {
  if (word_option(options, "method") == "elm") options.set("solver", "exact");
  // Classes can be balanced, since the plan counts them.
  require_one_pass(Options(options).set("class_weight", {}), "a plan");
  return options;
}

}  // namespace randlearn::files
