#include "randlearn/learner.h"

#include "core/file.h"
#include "fit/sums/state_file.h"

namespace randlearn {

struct Learner::State : Learning {};

Learner::Learner(const Options& options) : state_(new State{{method_of(options)}}) {
  require_one_pass(*state_->method, "a Learner");
}

Learner::Learner(Learner&& other) noexcept = default;
Learner& Learner::operator=(Learner&& other) noexcept = default;
Learner::~Learner() = default;

void Learner::partial_fit(const Dataset& chunk, const Monitor& monitor) {
  FitSession session(state_->method->given, monitor);
  state_->add(session.context, {chunk, rows(), chunk.inputs.groups() == nullptr});
}

Index Learner::rows() const { return state_->survey.rows; }

Model Learner::model(const Monitor& monitor) {
  FitSession session(state_->method->given, monitor);
  return model_of(state_->solve(session.context));
}

void Learner::save(const std::string& path) {
  const Model solved = model();
  write_file(path, encode_learning(*state_, &state_of(solved)));
}

Learner Learner::load(const std::string& path, const Options& machine) {
  Learner learner;
  static_cast<Learning&>(*learner.state_) = decode_learning(SavedFile::load(path));
  learner.state_->method = method_of(with_machine(learner.state_->method->given, machine));
  return learner;
}

}  // namespace randlearn
