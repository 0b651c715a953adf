#include "support.h"

#include <bit>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <random>

#include "backend/backend.h"

namespace randlearn::test {
namespace {

double neuron(Activation activation, std::span<const double> weights, double bias,
              std::span<const double> x) {
  double sum = bias;
  double square = 0;
  for (std::size_t k = 0; k < x.size(); ++k) {
    sum += weights[k] * x[k];
    square += std::pow(x[k] - weights[k], 2);
  }
  switch (activation) {
    case Activation::tanh:
      return std::tanh(sum);
    case Activation::sigmoid:
      return 1 / (1 + std::exp(-sum));
    case Activation::relu:
      return std::max(sum, 0.0);
    case Activation::cos:
      return std::cos(sum);
    case Activation::rbf:
      return std::exp(-bias * square);
    case Activation::linear:
      break;
  }
  return sum;
}

}  // namespace

Matrix normal_matrix(Index rows, Index cols, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  Matrix matrix(rows, cols);
  std::generate_n(matrix.data(), rows * cols, [&] { return normal(engine); });
  return matrix;
}

Dataset friedman(Index rows) {
  const Table table = generate_friedman(rows, {.inputs = 5});
  return {table.drop({"y"}), table.select({"y"})};
}

void need_gpu() {
  try {
    static_cast<void>(capacity_of(Context({{"device", "cuda"}})));
  } catch (const Error& error) {
    if (std::getenv("RANDLEARN_REQUIRE_GPU") != nullptr) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

Table table_of(const Matrix& matrix) {
  return Table::view(matrix.data(), matrix.rows(), matrix.cols());
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix c(a.rows(), b.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.rows(); ++j) {
      for (Index k = 0; k < a.cols(); ++k) c(i, j) += a(i, k) * b(j, k);
    }
  }
  return c;
}

Matrix transposed(const Matrix& a) {
  Matrix t(a.cols(), a.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.cols(); ++j) t(j, i) = a(i, j);
  }
  return t;
}

double distance(const Matrix& a, const Matrix& b) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) return HUGE_VAL;
  double largest = 0;
  for (Index i = 0; i < a.rows() * a.cols(); ++i) {
    const double gap = std::abs(a.data()[i] - b.data()[i]) / (1 + std::abs(b.data()[i]));
    largest = std::isnan(gap) ? HUGE_VAL : std::max(largest, gap);
  }
  return largest;
}

Layer mixed_layer(Index count, Index inputs) {
  const Index neurons = count * std::ssize(kActivationNames);
  Layer layer{{}, normal_matrix(neurons, inputs, 1), {}};
  for (const std::string_view name : kActivationNames) {
    layer.groups.push_back({find_activation(name).value(), count});
  }
  for (Index j = 0; j < neurons; ++j) {
    layer.biases.push_back(0.05 + 0.03 * static_cast<double>(j % 11));
  }
  return layer;
}

Matrix scalar_features(const Layer& layer, const Matrix& x) {
  Matrix features(x.rows(), layer.neurons());
  Index j = 0;
  for (const NeuronGroup& group : layer.groups) {
    for (const Index end = j + group.count; j < end; ++j) {
      for (Index i = 0; i < x.rows(); ++i) {
        features(i, j) = neuron(group.activation, layer.weights.row(j), layer.biases[j], x.row(i));
      }
    }
  }
  return features;
}

Matrix sketch_matrix(const Sketch& sketch) {
  if (sketch.sparse.empty()) return sketch.dense;
  Matrix matrix(sketch.outputs, sketch.inputs);
  for (Index i = 0; i < sketch.outputs; ++i) {
    for (const auto& [input, value] : sketch.sparse[i]) {
      if (sketch.signs.empty()) matrix(i, input) += value;
      for (Index j = 0; j < sketch.inputs && !sketch.signs.empty(); ++j) {
        const bool odd = std::popcount(static_cast<std::uint64_t>(input & j)) % 2 == 1;
        matrix(i, j) += (odd ? -value : value) * sketch.signs[j];
      }
    }
  }
  return matrix;
}

Matrix lower_part(Matrix a) {
  for (Index i = 0; i < a.rows(); ++i) std::fill(a.row(i).begin() + i + 1, a.row(i).end(), 0);
  return a;
}

ByteRows::ByteRows(Index count, Index features, bool extreme)
    : rows(count, round_up(features + 3, 16)),
      axes(Array<float>::zeros(2, round_up(features, 16))),
      grid{axes.row_range(0, 1), axes.row_range(1, 1), features, 1, 0.25} {
  std::fill_n(rows.data, count * rows.stride, NAN);
  rows.cols = features + 3;
  std::mt19937 engine(features);
  const auto whole = [&](int most) {
    return static_cast<float>(std::uniform_int_distribution(-most, most)(engine));
  };
  for (Index j = 0; j < features; ++j) {
    axes(0, j) = j % 2 == 0 ? 128 : 64;
    axes(1, j) = extreme ? 0 : whole(20);
  }
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < features; ++j)
      rows(i, j) = extreme ? (j % 3 == 0 ? 127 : -128) / axes(0, j) : whole(400) / 512;
    rows(i, features) = extreme ? 1 : 0.75F + whole(4) / 16;
    rows(i, features + 1) = whole(1 << 20) / (1 << 18);
    rows(i, features + 2) = extreme ? -16383 : whole(1);
  }
}

Matrix ByteRows::sums() const {
  Matrix columns(rows.cols, rows.rows);
  for (Index i = 0; i < rows.rows; ++i) {
    for (Index j = 0; j < rows.cols; ++j) {
      columns(j, i) = j < grid.features
                          ? std::rint(rows(i, j) * axes(0, j) + rows(i, grid.features) * axes(1, j))
                          : std::rint(rows(i, j) * 16384) / 16384;
      columns(j, i) *= std::sqrt(grid.factor);
    }
  }
  return lower_part(product(columns, columns));
}

Folder::Folder() {
  std::string pattern = std::filesystem::temp_directory_path() / "randlearn-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, const std::string& text) const {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

}  // namespace randlearn::test
