#include "methods/search/step_fitter.h"

#include "data/values.h"

namespace randlearn {
namespace {

double bytes_of(const Member& member) {
  constexpr Index kNames = 700;
  Safetensors file;
  member.map->write(file, "");
  Index values = member.limits.rows() * (member.map->width() + Member::kLimits);
  for (const auto& [name, tensor] : file.tensors) values += tensor.rows() * tensor.cols();
  return static_cast<double>(kNames + 8 * values);
}

}  // namespace

FittedStep StepFitter::prepare(ThreadPool& pool, const RecipeStep& step) {
  sample_.reach(pool, step.rows);
  if (step.family == Family::stages && !binned_.contains(step.rows))
    binned_[step.rows] = bin_rows(pool, sample_, step.rows);
  return {step, numbers_[step.family]++};
}

void StepFitter::fit(Context& context, FittedStep& candidate, const GoesOn& goes_on) {
  RecipeStep& step = candidate.step;
  const Index folds = std::ssize(sample_.folds());
  std::vector<Stream> streams = vector_of(folds, [&](Index fold) {
    return Stream(seed_, Purpose::families, 8 * candidate.number + fold,
                  traits_of(step.family).stream);
  });
  if (step.family == Family::stages) {
    adopt(candidate,
          fit_stages(context.pool(), sample_, binned_.at(step.rows), step, streams, goes_on));
  } else if (step.family == Family::guide && sample_.inputs() > 0) {
    guides_ = vector_of(
        folds, [&](Index fold) { return find_guide(context, sample_, fold, step, streams[fold]); });
  } else {
    const bool guided = traits_of(step.family).guided && !guides_.empty();
    const std::vector<RowMapPtr> maps = vector_of(folds, [&](Index fold) {
      return draw_map(context, sample_, fold, step, guided ? &guides_[fold] : nullptr,
                      streams[fold]);
    });
    adopt(candidate, {maps, fit_readouts(context, sample_, maps, step, precision_)});
  }
  candidate.done = true;
}

void StepFitter::adopt(FittedStep& candidate, StepMembers made) const {
  const Family family = candidate.step.family;
  blending_.calibrate(family, made.fitted);
  candidate.penalty = made.fitted.readouts[0].penalty;
  candidate.held = {family, std::move(made.fitted.held_out)};
  const View<float> values = candidate.held.values;
  for (Index k = 0; k < values.cols; ++k) {
    const auto [low, high] = blending_.bounds(family, k);
    for (Index i = 0; i < values.rows; ++i)
      values(i, k) = static_cast<float>(std::clamp<double>(values(i, k), low, high));
  }
  blending_.judge(candidate.held);
  for (std::size_t fold = 0; fold < made.maps.size(); ++fold) {
    Readout& readout = made.fitted.readouts[fold];
    Member member{made.maps[fold], std::move(readout.coefficients),
                  Matrix(values.cols, Member::kLimits)};
    for (Index k = 0; k < values.cols; ++k) {
      const auto [low, high] = blending_.bounds(family, k);
      set_row(member.limits, k, readout.intercepts[k], low, high);
    }
    candidate.bytes += bytes_of(member);
    candidate.members.push_back(std::move(member));
  }
}

}  // namespace randlearn
