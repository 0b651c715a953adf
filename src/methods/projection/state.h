#pragma once

#include <optional>

#include "core/option_table.h"
#include "features/projection/projector.h"
#include "randlearn/projection.h"

namespace randlearn {

/// A way to make a projection.
class ProjectionMethod : public Configured {
 public:
  explicit ProjectionMethod(OptionReader& read);

  virtual Sketch sketch(Context& context, const Rows& rows, Shape shape) const = 0;

  std::optional<Index> components;
  std::optional<double> epsilon;  ///< The distortion that was asked for.
};

class SavedFile;

struct ProjectionState {
  ProjectionState(ProjectionInfo described, Sketch sketch)
      : info(std::move(described)), projector(std::move(sketch)) {}

  ProjectionInfo info;
  Projector projector;
};

/// docs/model-file.md describes the format.
Projection decode_projection(const SavedFile& saved);

}  // namespace randlearn
