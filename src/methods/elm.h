#pragma once

#include "features/draw_layer.h"
#include "fit/ridge_method.h"

namespace randlearn {

/// Draws the layer, adapts it if there is `plasticity`, and hands it to `fit`. If the plasticity is
/// tuned, that happens for each mean, and the lowest leave-one-out error wins.
Network fit_drawn_layer(Context& context, const EncodedTable& table, RowSampler& sampler,
                        const LayerOptions& options, const std::function<Network(RowMapPtr)>& fit);

/// The Extreme Learning Machine, and what its relatives share with it.
class Elm : public RidgeMethod {
 public:
  explicit Elm(OptionReader& read, bool summed = true);

  Network draw(Context& context, const Training& training) const override;
  [[nodiscard]] Index neurons() const override { return layer.neurons; }
  [[nodiscard]] std::shared_ptr<const TableMethod> miniature(const FitReport& report, double share,
                                                             Index rows) const override;

  LayerOptions layer;

 private:
  void check_precision() const;
};

/// These options and those of a sketch, for `MethodKind::without`.
std::vector<std::string_view> with_sketch_options(std::vector<std::string_view> options);

}  // namespace randlearn
