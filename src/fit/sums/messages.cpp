#include "fit/sums/messages.h"

#include "core/option_access.h"
#include "fit/internal_fit.h"
#include "fit/sums/state_file.h"

namespace randlearn::messages {
namespace {

template <class State>
std::string sealed(const State& state, const Options& options = {}) {
  Safetensors file;
  write_state(file, "", state);
  return seal(std::move(file), options, FileKind::message);
}

template <class State>
State opened(std::string_view message, State (*read)(const Safetensors&, const std::string&)) {
  State state;
  unseal(message, "a message", FileKind::message,
         [&](const Safetensors& file, const Options& /*options*/) { state = read(file, ""); });
  return state;
}

}  // namespace

std::string survey(const Block& block, const Options& options, Index total, double reach) {
  const Index capacity = sample_capacity(options, block.data.inputs);
  const auto wanted = static_cast<double>(capacity);
  const double cut = reach * (wanted + 5 * std::sqrt(wanted)) / static_cast<double>(total);
  Survey found;
  found.add(block, options, capacity,
            cut < 1 && real_option(options, "forgetting") == 1.0 ? cut : HUGE_VAL);
  return sealed(found);
}

Survey open_survey(std::string_view message) { return opened(message, read_survey); }

std::string merge_surveys(std::span<const std::string_view> surveys) {
  Survey all;
  for (const std::string_view message : surveys) all.merge(open_survey(message));
  return sealed(all);
}

std::string tally(std::string_view plan, std::string_view pass, const Block& block,
                  const Options& machine) {
  Plan known;
  unseal(plan, "the plan", FileKind::message, [&](const Safetensors& file, const Options& options) {
    known = read_plan(file, "", options);
  });
  FitSession session(machine, {});
  return sealed(tally_block(session.context, known, opened(pass, read_pass), block));
}

std::string merge_tallies(std::string_view pass, std::span<const std::string_view> tallies) {
  const Pass question = opened(pass, read_pass);
  FitSession session({{"n_jobs", 1}}, {});
  Tally all;
  for (const std::string_view message : tallies)
    all.merge(session.context, question, opened(message, read_tally));
  return sealed(all);
}

Model fit(std::string_view survey, const Options& options, const Monitor& monitor, const Ask& ask) {
  Survey found = open_survey(survey);
  FitSession session(found.complete() ? options : Options(options).set("device", "cpu"), monitor);
  if (found.complete()) return model_of(fit_surveyed(session.context, found, options));
  const Plan plan = make_plan(session.context, found, options, false);
  const std::string message = sealed(plan, plan.options());
  return model_of(solve_by_passes(session.context, plan, found, options, [&](const Pass& pass) {
    auto answer = std::make_shared<const Tally>(opened(ask(message, sealed(pass)), read_tally));
    check_tally(plan, pass, *answer);
    return answer;
  }));
}

}  // namespace randlearn::messages
