#include "fit/sums/messages.h"

#include "fit/row_source.h"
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
  SavedFile(message, "a message")
      .read(FileKind::message,
            [&](const Safetensors& file, const Options& /*options*/) { state = read(file, ""); });
  return state;
}

class RemoteSource final : public RowSource {
 public:
  RemoteSource(Survey survey, const Ask& ask) : survey_(std::move(survey)), ask_(ask) {}

  Survey& survey(const Method& /*method*/) override { return survey_; }

  std::shared_ptr<const Tally> run(Context& /*context*/, const Plan& plan,
                                   const Pass& pass) override {
    if (plan_.empty()) plan_ = sealed(plan, plan.method->given);
    auto answer = std::make_shared<const Tally>(opened(ask_(plan_, sealed(pass)), read_tally));
    check_tally(plan, pass, *answer);
    return answer;
  }

 private:
  Survey survey_;
  const Ask& ask_;
  std::string plan_;
};

}  // namespace

std::string survey(const Block& block, const Options& options, Index total, double reach) {
  const MethodPtr method = method_of(options);
  require_summed(*method, "a survey");
  const Index capacity = method->summing()->sample_capacity(block.data.inputs, false);
  const auto wanted = static_cast<double>(capacity);
  const double cut = reach * (wanted + 5 * std::sqrt(wanted)) / static_cast<double>(total);
  Survey found;
  found.add(block, *method, capacity, cut < 1 && method->forgetting == 1 ? cut : HUGE_VAL);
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
  SavedFile(plan, "the plan")
      .read(FileKind::message, [&](const Safetensors& file, const Options& options) {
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
  const MethodPtr method = method_of(options);
  RemoteSource source(open_survey(survey), ask);
  FitSession session(
      source.survey(*method).complete() ? options : Options(options).set("device", "cpu"), monitor);
  return model_of(fit_source(session.context, *method, source));
}

}  // namespace randlearn::messages
