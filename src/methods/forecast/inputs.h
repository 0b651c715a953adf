// The other columns of a panel, as numbers.
#pragma once

#include "data/encoder.h"
#include "data/panel/panel.h"

namespace randlearn::forecasting {

/// The rows that a fit may see: for each series, the first so many.
using Cutoffs = std::vector<Index>;

/// Encodes some of a panel's variables.
struct InputCode {
  struct Source {
    Index variable = 0;
    /// Whether it is measured from the series' own mean, as prices of unlike products must be.
    bool centred = false;
    bool logarithm = false;
    std::vector<std::int32_t> levels = {};  ///< From the panel's to the encoder's.
  };

  std::vector<Source> sources;
  Encoder encoder;

  [[nodiscard]] Index width() const { return encoder.width(); }
  [[nodiscard]] std::vector<std::string> names() const;

  /// Steps × `width`. Any mean is that of the `memory` rows before `known`.
  [[nodiscard]] Array<float> encode(const Series& series, Index known, Index memory) const;

  /// The first of those steps from `known` on at which that source is unlike all that it learnt
  /// from.
  [[nodiscard]] std::optional<Index> first_oddity(Index col, const Series& series, Index known,
                                                  Index memory) const;

  /// For inputs that do not change: one row.
  [[nodiscard]] std::vector<float> encode_fixed(const Series& series, Index known) const;
};

struct Inputs {
  InputCode fixed;
  InputCode past;   ///< Known only up to the origin of a forecast.
  InputCode ahead;  ///< Known for its steps too.
};

/// Whether the variable changes within any series.
bool varies(const Panel& panel, Index variable, const Cutoffs& cutoffs);

/// A lone series has too few rows to learn from any inputs but those that are known `ahead`.
Inputs fit_inputs(const Panel& panel, const std::vector<Index>& ahead, const Cutoffs& cutoffs);

}  // namespace randlearn::forecasting
