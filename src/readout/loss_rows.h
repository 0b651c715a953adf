#pragma once

#include <variant>

#include "loss/loss.h"
#include "readout/problem.h"

namespace randlearn {

/// A loss and its gradient, summed over some rows. Those of different rows add up.
struct Slope {
  double value = 0;
  Matrix gradient;  ///< outputs × (features, and then the intercept), as a solution is.
  /// Under a log link, the weighted sums of the targets and of their predictions.
  double actual = 0;
  double predicted = 0;

  void add(const Slope& other, double factor = 1);

  /// As one matrix, with `kExtra` more columns, which adds up likewise.
  static constexpr Index kExtra = 3;
  [[nodiscard]] Matrix packed() const;
  static Slope unpacked(const Matrix& packed);
};

/// Some rows of a problem, to which a loss is put again and again. The features are computed on the
/// context's device, and kept there as far as the cache allows; the loss is taken on the host.
class LossRows {
 public:
  /// The problem must outlive it. `responses` are those of the `positions`.
  LossRows(Context& context, const Problem& problem, const Positions& positions,
           Responses responses, bool single, bool keep = true);

  [[nodiscard]] const Responses& responses() const { return responses_; }

  /// O(rows · features · outputs), with each row read once.
  Slope slope(const Loss& loss, const Matrix& solution);

  /// Of the last `slope`: each row's sums without its offset, and its weight times its curvature.
  [[nodiscard]] const Matrix& sums() const { return sums_; }
  [[nodiscard]] const std::vector<double>& curvatures() const { return curvatures_; }

  /// The lower triangle of the Gram matrix of [features | 1] under those curvatures, as estimated
  /// from about `most` rows that are picked in proportion to theirs.
  [[nodiscard]] Array<double> curvature(Index most) const;

 private:
  template <class T>
  struct Held {
    std::unique_ptr<Backend<T>> backend;
    DesignPtr<T> design;
  };

  template <class T>
  Slope slope_of(Design<T>& design, const Loss& loss, const Matrix& solution);
  template <class T>
  void pull(const Loss& loss, const Matrix& solution, Index first, In<T> roots, View<T> products,
            Slope& sum);

  std::variant<Held<float>, Held<double>> held_;
  Responses responses_;
  Matrix sums_;
  std::vector<double> curvatures_;
};

}  // namespace randlearn
