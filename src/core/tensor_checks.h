#pragma once

// For readers of a model file. Its checksum guards against accidents only, so they trust no size or
// position in it.

#include <cmath>

#include "core/fail.h"
#include "core/safetensors.h"

namespace randlearn {

inline void require_agreement(bool holds, std::string_view what) {
  if (!holds) fail<DataError>("the file is damaged: {} do not agree", what);
}

inline const Matrix& tensor_of(const Tensors& tensors, const std::string& name, Index cols) {
  const Matrix& matrix = tensors.at(name);
  if (matrix.cols() != cols)
    fail<DataError>("the file is damaged: {} and the rest of the model do not agree", name);
  return matrix;
}

inline std::int32_t position_below(double value, Index count) {
  if (!(value >= 0 && value < static_cast<double>(std::min<Index>(count, INT32_MAX))) ||
      value != std::floor(value)) {
    fail<DataError>("the file is damaged: it refers to a part that it lacks");
  }
  return static_cast<std::int32_t>(value);
}

}  // namespace randlearn
