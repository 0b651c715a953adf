#pragma once

#include <map>
#include <string>
#include <string_view>

#include "randlearn/matrix.h"

namespace randlearn {

using Tensors = std::map<std::string, Matrix>;

/// The part of the safetensors format that model files use: text metadata, and matrices of float64.
struct Safetensors {
  std::map<std::string, std::string> metadata;
  Tensors tensors;

  /// All of a tensor's values. Throws std::out_of_range if it is not there.
  [[nodiscard]] std::vector<double> values(const std::string& name) const {
    const Matrix& matrix = tensors.at(name);
    return {matrix.data(), matrix.data() + matrix.rows() * matrix.cols()};
  }

  [[nodiscard]] std::string to_bytes() const;

  /// Trusts no size in `bytes`. Throws a DataError with the cause, but not the place.
  static Safetensors from_bytes(std::string_view bytes);

  /// The CRC-32 of the content, whatever its layout in a file, as eight hexadecimal digits.
  [[nodiscard]] std::string checksum() const;
};

}  // namespace randlearn
