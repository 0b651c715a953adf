#include "core/fail.h"
#include "model/sum_members.h"

namespace randlearn {

RowPredictor::RowPredictor(const Model& model)
    : state_(model.state_),
      encoded_(std::vector<float>(state_->encoder.width()),
               std::vector<double>(state_->encoder.width())),
      outputs_(state_->outputs()),
      sums_(state_->outputs()),
      scratch_(
          std::visit([](const auto& kernels) { return scratch_size(kernels); }, state_->kernels)) {
  require_readout(*state_);
  if (state_->map_as<SequenceMap>() != nullptr)
    fail<UsageError>("a reservoir has a state, so it needs a Stepper");
}

std::span<const double> RowPredictor::operator()(std::span<const double> row) {
  const auto run = [&]<class T>(const MemberKernels<T>& kernels) {
    auto& encoded = std::get<std::vector<T>>(encoded_);
    state_->encoder.encode(row, encoded.data());
    sum_members(*state_, kernels, In<T>(view_of(encoded)), view_of(outputs_), view_of(sums_),
                scratch_);
  };
  std::visit(run, state_->kernels);
  require_finite_outputs(outputs_);
  respond(*state_, view_of(outputs_));
  require_finite_outputs(outputs_);
  return outputs_;
}

}  // namespace randlearn
