#pragma once

#include "fit/table_method.h"

namespace randlearn {

class RidgeMethod;

/// One of the networks of a method that may have several.
struct Entrant {
  std::shared_ptr<const RidgeMethod> method;
  Network network = {};
  Array<float> left_out = {};  ///< Takes the place of the network's leave-one-out rows.
  std::string failure = {};

  /// Runs `work`, and returns whether it went well. A fault of the options or of the device would
  /// hit every entrant, and is thrown on.
  bool survives(const std::function<void()>& work);
};

/// A map that is drawn, with a ridge readout. A subclass only says how to draw it, and gets
/// sketches, the precision ladder, files of any size, checkpoints, `partial_fit` and Dask.
class RidgeMethod : public TableMethod {
 public:
  /// One that is not `summed` needs all rows at hand, as to choose its features by them.
  explicit RidgeMethod(OptionReader& read, bool summed = true);

  /// The rows may be a sample. A draw that was judged by its readout may come with that.
  virtual Network draw(Context& context, const Training& training) const = 0;

  Network fit_network(Context& context, const Training& training, const Circumstances& given,
                      FitReport& report) const override;
  /// In sums/table_summing.cpp.
  [[nodiscard]] std::shared_ptr<const Summing> summing() const final;
  void require_room(Context& context, const FitShape& shape) const final;

  /// The networks that it is made of, yet to be fitted, and how they become one.
  [[nodiscard]] virtual std::vector<Entrant> entrants() const;
  virtual Network join(Context& /*context*/, const Training& /*training*/,
                       std::vector<Entrant>& entrants, FitReport& /*report*/) const {
    return std::move(entrants[0].network);
  }

  enum class Solver { automatic, exact, cg };

  RidgeOptions ridge;
  Solver solver = Solver::exact;

 private:
  bool summed_;
};

}  // namespace randlearn
