#include "randlearn/learner.h"

#include "core/file.h"
#include "core/option_table.h"
#include "fit/internal_fit.h"
#include "fit/sums/state_file.h"

namespace randlearn {

struct Learner::State : Learning {};

Learner::Learner(const Options& options) : state_(new State{{options}}) {
  require_one_pass(options, "a Learner");
}

Learner::Learner(Learner&& other) noexcept = default;
Learner& Learner::operator=(Learner&& other) noexcept = default;
Learner::~Learner() = default;

void Learner::partial_fit(const Dataset& chunk, const Monitor& monitor) {
  FitSession session(state_->options, monitor);
  state_->add(session.context, {chunk, rows(), chunk.inputs.groups() == nullptr});
}

Index Learner::rows() const { return state_->survey.rows; }

Model Learner::model(const Monitor& monitor) {
  FitSession session(state_->options, monitor);
  return model_of(state_->solve(session.context));
}

void Learner::save(const std::string& path) {
  const Model solved = model();
  write_file(path, encode_learning(*state_, &state_of(solved)));
}

Learner Learner::load(const std::string& path, const Options& machine) {
  Learner learner;
  static_cast<Learning&>(*learner.state_) = decode_learning(read_file(path), input_name(path));
  learner.state_->options = with_machine(learner.state_->options, machine);
  return learner;
}

}  // namespace randlearn
