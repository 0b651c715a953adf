#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace randlearn {

using Index = std::int64_t;

/// A dense matrix of doubles, stored row after row without padding.
class Matrix {
 public:
  Matrix() = default;
  /// Filled with zeros.
  Matrix(Index rows, Index cols) : rows_(rows), cols_(cols), values_(rows * cols) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] double* data() { return values_.data(); }
  [[nodiscard]] const double* data() const { return values_.data(); }

  double& operator()(Index row, Index col) { return values_[row * cols_ + col]; }
  double operator()(Index row, Index col) const { return values_[row * cols_ + col]; }

  [[nodiscard]] std::span<double> row(Index row) {
    return std::span(values_).subspan(row * cols_, cols_);
  }
  [[nodiscard]] std::span<const double> row(Index row) const {
    return std::span(values_).subspan(row * cols_, cols_);
  }

  bool operator==(const Matrix&) const = default;

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  std::vector<double> values_;
};

}  // namespace randlearn
