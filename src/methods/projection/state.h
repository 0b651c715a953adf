#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "features/projection/projector.h"
#include "randlearn/projection.h"

namespace randlearn {

struct ProjectionState {
  ProjectionState(ProjectionInfo described, Sketch sketch)
      : info(std::move(described)), projector(std::move(sketch)) {}

  ProjectionInfo info;
  Projector projector;
};

/// docs/model-file.md describes the format.
std::string encode_projection(const ProjectionState& state);
std::shared_ptr<const ProjectionState> decode_projection(std::string_view bytes,
                                                         const std::string& source);

}  // namespace randlearn
