#include "methods/recurrent/step_problem.h"

#include "core/fail.h"
#include "readout/matrix_problem.h"

namespace randlearn {
namespace {

constexpr Index kMostSettlingSteps = 1000;

double mean_weight_of(const SequenceData& data, const std::vector<Piece>& pieces) {
  if (!data.weighted()) return 1;
  double total = 0;
  for (const Piece& piece : pieces) {
    for (Index row = piece.first; row < piece.end; ++row) total += data.weight(row);
  }
  if (total == 0)
    fail<DataError>("{}: no step that is left to train on has any weight",
                    data.inputs->table().place());
  return total / static_cast<double>(rows_of(pieces));
}

Sweep* start_sweep(std::optional<Sweep>& sweep, Context& context, const SequenceData& data,
                   const Recurrence& recurrence, const std::vector<Piece>& pieces) {
  return &sweep.emplace(context, *recurrence.reservoir, pieces,
                        data.feed(*recurrence.reservoir, true), recurrence.overlap);
}

Problem::Facts facts_of(Context& context, const SequenceData& data, const Candidate& candidate,
                        const std::vector<Piece>& pieces) {
  const Recurrence& recurrence = candidate.recurrence;
  Problem::Facts facts{
      .rows = rows_of(pieces), .shift = candidate.typical, .scales = data.targets->scales()};
  facts.shift.resize(recurrence.step_features());
  facts.magnitude = 1 + dot(facts.shift.data(), facts.shift.data(), facts.features());
  // Only the dual form, which holds all rows anyway, needs the weights apart from the design.
  if (data.weighted() && facts.rows <= facts.features() + 1) {
    const double mean = mean_weight_of(data, pieces);
    facts.weights.resize(facts.rows);
    std::optional<Sweep> sweep;
    start_sweep(sweep, context, data, recurrence, pieces)
        ->take(facts.rows, [&](const Step& step, Index position) {
          facts.weights[position] = data.weight(step.row) / mean;
        });
  }
  return facts;
}

}  // namespace

Index washout_limit(const SequenceData& data) {
  if (const auto given = data.options.washout) return *given;
  return data.per_step ? data.groups().starts.back() / data.groups().count() / 10 : 0;
}

Candidate::Candidate(const SequenceData& data, std::shared_ptr<const Reservoir> reservoir)
    : recurrence(data.recurrence), washout(washout_limit(data)) {
  recurrence.reservoir = std::move(reservoir);
  if (data.has_trees()) return;
  const Index steps = data.groups().starts.back();
  Settling settling = measure_settling(
      *recurrence.reservoir, kMostSettlingSteps,
      [&](Index step, double* drives) { data.read(step % steps, step % steps == 0, drives); });
  recurrence.overlap = settling.overlap;
  typical = std::move(settling.outputs);
  if (!data.options.washout) washout = std::min(washout, settling.washout);
}

StepProblem::StepProblem(Context& context, const SequenceData& data, const Candidate& candidate,
                         std::vector<Piece> pieces)
    : Problem(facts_of(context, data, candidate, pieces)),
      data_(data),
      recurrence_(candidate.recurrence),
      pieces_(std::move(pieces)),
      mean_weight_(mean_weight_of(data, pieces_)) {}

template <class T>
void StepProblem::write_row(const Step& step, T* out) const {
  if (step.row == stored_row_) step.engine->store(step.lane, stored_state_);
  const double root = std::sqrt(data_.weight(step.row) / mean_weight_);
  const double* shift = facts().shift.data();
  const Index units = recurrence_.reservoir->units();
  out = write_shifted(step.outputs, shift, units, root, out);
  out = write_shifted(step.drives, shift + units, facts().features() - units, root, out);
  *out++ = static_cast<T>(root);
  for (Index k = 0; k < facts().outputs(); ++k)
    out[k] = root > 0 ? static_cast<T>(root * data_.targets->standardised(step.row, k)) : 0;
}

template <class T>
DesignPtr<T> StepProblem::design_of(Backend<T>& backend) const {
  typename Design<T>::Shape shape{facts().rows, facts().features(), facts().outputs(), 0};
  shape.block_rows = facts().weights.empty()
                         ? even_blocks(shape.rows, backend.block_rows(shape.cols()))
                         : shape.rows;
  const auto fill = [this, &backend, shape, sweep = std::make_shared<std::optional<Sweep>>()](
                        Index first, View<T> block) {
    // A design that keeps its leading blocks asks for the others alone.
    if (!*sweep || shape.rows - (*sweep)->rows_left() != first) {
      start_sweep(*sweep, backend.context(), data_, recurrence_, pieces_);
      for (Index done = 0; done < first; done += shape.block_rows)
        (*sweep)->take(shape.block_rows, [](const Step& /*step*/, Index /*position*/) {});
    }
    (*sweep)->take(block.rows,
                   [&](const Step& step, Index position) { write_row(step, block.row(position)); });
    if ((*sweep)->rows_left() == 0) agreed_ = agreed_ && (*sweep)->agreed();
  };
  return std::make_shared<Design<T>>(backend, shape, fill);
}

DesignPtr<float> StepProblem::design(Backend<float>& backend,
                                     const Positions& /*positions*/) const {
  return design_of(backend);
}
DesignPtr<double> StepProblem::design(Backend<double>& backend,
                                      const Positions& /*positions*/) const {
  return design_of(backend);
}

}  // namespace randlearn
