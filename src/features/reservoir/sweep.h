#pragma once

#include <functional>
#include <string_view>

#include "core/context.h"
#include "features/reservoir/reservoir.h"

namespace randlearn {

/// Rows that one lane runs through in order. Those before `first` only warm it up.
struct Piece {
  Index begin;
  Index first;
  Index end;
  Index id = 0;                   ///< The caller's own.
  const double* state = nullptr;  ///< Before `begin`. Null for rest.
  bool fresh = true;              ///< False if `begin` is not where its sequence starts.
};

/// A piece for each sequence, whose position is its `id`.
std::vector<Piece> whole_sequences(const std::vector<Index>& starts);

/// Without those that only warm up.
Index rows_of(const std::vector<Piece>& pieces);

/// One row of one piece.
struct Step {
  const Piece* piece;
  Index row;
  Engine* engine;
  Index lane;
  Index seat;  ///< The same for all rows of a piece, and different for pieces that run together.
  double* drives;
  const double* outputs;  ///< Of the units, once the step is taken.
};

/// Runs pieces through a reservoir, across the threads and the SIMD lanes.
class Sweep {
 public:
  /// Called on any thread. A piece's rows come in order, each fed and then visited.
  using Feed = std::function<void(const Step&)>;
  using Visit = std::function<void(const Step&, Index position)>;

  /// If the reservoir forgets its start within `overlap` steps, long pieces are cut into parts that
  /// run side by side, each from rest and so many rows early. 0 keeps them whole.
  Sweep(Context& context, const Reservoir& reservoir, const std::vector<Piece>& pieces, Feed feed,
        Index overlap = 0);
  ~Sweep();

  [[nodiscard]] Index seats() const;
  [[nodiscard]] Index rows_left() const;

  /// From now on, each step's outputs go to its row of the sink. A visit sees them only if they
  /// are `still_wanted`.
  void write_to(const Sink& sink, bool still_wanted);

  /// Visits the next `count` rows. Each gets a position below `count`, the same in every sweep of
  /// these pieces with as many threads.
  void take(Index count, const Visit& visit);

  /// Visits all that are left, and reports the progress.
  void finish(std::string_view stage, const Visit& visit);

  /// At the end: whether the states agreed to rounding wherever two parts of a piece meet.
  [[nodiscard]] bool agreed() const;

 private:
  struct Part;
  class Runner;

  void cut(const Piece& piece, Index count, Index overlap);

  Context& context_;
  const Reservoir& reservoir_;
  Feed feed_;
  std::vector<Part> parts_;
  std::vector<Runner> runners_;
};

/// How soon two runs on the same drives meet, from rest and from a random state.
struct Settling {
  Index washout = 0;                 ///< To five digits; or the steps that were tried.
  Index overlap = 0;                 ///< To rounding, with a margin; or 0 if they did not meet.
  std::vector<double> outputs = {};  ///< Of the units where they met, if they did.
};

/// `drives(step, out)` writes the drives of a step.
Settling measure_settling(const Reservoir& reservoir, Index most_steps,
                          const std::function<void(Index, double*)>& drives);

}  // namespace randlearn
