#include "methods/recurrent/validation.h"

namespace randlearn {
namespace {

// Runs of equal length, spread evenly over the held rows. Each has a row before it.
std::vector<Piece> choose_runs(const std::vector<Piece>& held, const FreeRuns& runs) {
  const auto first_of = [](const Piece& piece) { return std::max(piece.first, piece.begin + 1); };
  Index longest = 0;
  for (const Piece& piece : held) longest = std::max(longest, piece.end - first_of(piece));
  const Index horizon = std::max<Index>(1, std::min(runs.horizon, longest));
  const auto places_in = [&](const Piece& piece) {
    return std::max<Index>(0, piece.end - horizon + 1 - first_of(piece));
  };
  Index places = 0;
  for (const Piece& piece : held) places += places_in(piece);
  const Index count = std::min(places, runs.origins);
  std::vector<Piece> chosen;
  Index passed = 0;
  for (const Piece& piece : held) {
    for (Index i = std::ssize(chosen); i < count; ++i) {
      const Index place = (2 * i + 1) * places / (2 * count) - passed;
      if (place >= places_in(piece)) break;
      const Index origin = first_of(piece) + place;
      chosen.push_back({origin, origin, origin + horizon, i, nullptr, false});
    }
    passed += places_in(piece);
  }
  return chosen;
}

// With the true outputs fed back so far.
Matrix states_before(Context& context, const SequenceData& data, const Recurrence& recurrence,
                     std::vector<Piece> held, const std::vector<Piece>& runs) {
  std::map<Index, Index> wanted;
  for (const Piece& run : runs) wanted[run.begin - 1] = run.id;
  for (Piece& piece : held) piece.first = std::max(piece.begin, piece.first - 1);
  Matrix states(std::ssize(runs), recurrence.reservoir->state_size());
  Sweep sweep(context, *recurrence.reservoir, held, data.feed(*recurrence.reservoir, false),
              recurrence.overlap);
  sweep.finish("validating", [&](const Step& step, Index /*position*/) {
    const auto found = wanted.find(step.row);
    if (found != wanted.end()) step.engine->store(step.lane, states.row(found->second).data());
  });
  return states;
}

double squared_error(const SequenceData& data, Index origin, In<double> outputs) {
  double sum = 0;
  double weight = 0;
  for (Index i = 0; i < outputs.rows; ++i) {
    weight += data.weight(origin + i) * static_cast<double>(outputs.cols);
    for (Index k = 0; k < outputs.cols; ++k)
      sum += data.weight(origin + i) * std::pow(outputs(i, k) - data.truth(origin + i, k), 2);
  }
  return weight > 0 ? sum / weight : 0;
}

}  // namespace

std::vector<double> score_free_runs(Context& context, const SequenceData& data,
                                    const Recurrence& recurrence, const std::vector<Piece>& held,
                                    const ReadoutStack& readouts, const FreeRuns& runs) {
  std::vector<double> errors(readouts.count);
  const std::vector<Piece> starts = choose_runs(held, runs);
  if (starts.empty()) return errors;
  const Matrix states = states_before(context, data, recurrence, held, starts);
  const Index origins = states.rows();
  const Index horizon = starts[0].end - starts[0].begin;
  std::vector<Piece> pieces;
  for (Index id = 0; id < readouts.count * origins; ++id) {
    pieces.push_back(starts[id % origins]);
    pieces.back().id = id;
    pieces.back().state = states.row(id % origins).data();
  }

  const Array<double> outputs(std::ssize(pieces) * horizon, readouts.outputs);
  const auto row_of = [&](const Step& step) {
    return step.piece->id * horizon + step.row - step.piece->begin;
  };
  Sweep sweep(context, *recurrence.reservoir, pieces, [&](const Step& step) {
    data.read(step.row, false, step.drives);
    for (Index k = 0; step.row > step.piece->begin && k < outputs.cols; ++k) {
      step.drives[recurrence.inputs() + k] =
          recurrence.feedback[k].encode(outputs(row_of(step) - 1, k));
    }
  });
  sweep.finish("running free", [&](const Step& step, Index /*position*/) {
    for (Index k = 0; k < outputs.cols; ++k) {
      const Index at = step.piece->id / origins * outputs.cols + k;
      const double sum = readouts.intercepts[at] +
                         recurrence.sum(readouts.coefficients.row(at), step.outputs, step.drives);
      outputs(row_of(step), k) = std::clamp(recurrence.activate(sum), recurrence.feedback[k].low,
                                            recurrence.feedback[k].high);
    }
  });
  for (const Piece& piece : pieces) {
    const In<double> own = outputs.row_range(piece.id * horizon, horizon);
    errors[piece.id / origins] +=
        (runs.loss ? runs.loss(piece.begin, own) : squared_error(data, piece.begin, own)) /
        static_cast<double>(origins);
  }
  return errors;
}

}  // namespace randlearn
