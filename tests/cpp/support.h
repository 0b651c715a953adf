#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "backend/bytes.h"
#include "backend/layer.h"
#include "core/array.h"
#include "randlearn/randlearn.h"
#include "random/sketch.h"

namespace randlearn::test {

/// Standard normal entries, from a generator other than the library's.
Matrix normal_matrix(Index rows, Index cols, std::uint64_t seed);

Dataset friedman(Index rows);

/// For `SetUp`: skips the test without a GPU, or with RANDLEARN_REQUIRE_GPU fails it.
void need_gpu();

/// Borrows the matrix.
Table table_of(const Matrix& matrix);

/// a · bᵀ by three loops.
Matrix product(const Matrix& a, const Matrix& b);
Matrix transposed(const Matrix& a);

/// The largest of |a − b| / (1 + |b|); infinite if the shapes differ or a value is NaN.
double distance(const Matrix& a, const Matrix& b);

/// `count` random neurons of each kind.
Layer mixed_layer(Index count, Index inputs);

/// The layer by its definition, with the standard library's functions.
Matrix scalar_features(const Layer& layer, const Matrix& x);

/// The sketch as a matrix, with the Hadamard transform by its definition.
Matrix sketch_matrix(const Sketch& sketch);

/// Rows of [features | root | two targets], padded as a design's are, with a grid for which no
/// product is rounded before the last step. With `extreme`, every byte is 127 or −128.
struct ByteRows {
  ByteRows(Index count, Index features, bool extreme);

  /// The lower triangle that `Backend::accumulate_bytes` must give, by plain loops.
  [[nodiscard]] Matrix sums() const;

  Array<float> rows;
  Array<float> axes;  ///< Gains and offsets.
  ByteGrid grid;
};

Matrix lower_part(Matrix a);

/// Whether `run` throws an `E` whose message has all the parts.
template <class E>
testing::AssertionResult refuses(const std::function<void()>& run,
                                 std::initializer_list<std::string> parts) {
  try {
    run();
  } catch (const E& error) {
    const std::string message = error.what();
    for (const std::string& part : parts) {
      if (message.find(part) == std::string::npos) {
        return testing::AssertionFailure() << message << "\nlacks: " << part;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// A folder that lasts for one test.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Returns the file's path.
  [[nodiscard]] std::string write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

}  // namespace randlearn::test
