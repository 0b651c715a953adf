#pragma once

#include <memory>
#include <string>

#include "backend/backend.h"

namespace randlearn {

/// What a device's shared library exports, as `randlearn_plugin`. It is built and shipped with the
/// library, so this is no stable interface.
struct Plugin {
  struct Status {
    std::string why_not;  ///< Empty if the device can be used.
    Capacity capacity = {};
  };

  Status (*probe)();
  std::unique_ptr<Backend<float>> (*make_float32)(Context&);
  std::unique_ptr<Backend<double>> (*make_float64)(Context&);
};

}  // namespace randlearn
