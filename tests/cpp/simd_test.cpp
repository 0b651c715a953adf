// Every SIMD target that this processor runs, against scalar references.

#include <hwy/targets.h>

#include <cmath>
#include <random>

#include "backend/cpu/byte_kernel.h"
#include "backend/cpu/convolution_kernel.h"
#include "backend/cpu/gram_kernel.h"
#include "backend/cpu/histogram_kernel.h"
#include "backend/cpu/layer_kernel.h"
#include "backend/cpu/sketch_kernel.h"
#include "data/values.h"
#include "features/stages.h"
#include "linalg/tridiagonal.h"
#include "loss/packed_rows.h"
#include "randlearn/reservoir.h"
#include "support.h"

namespace randlearn::test {
namespace {

class Simd : public testing::TestWithParam<std::int64_t> {
  void SetUp() override { choose(GetParam()); }
  void TearDown() override { choose(0); }

  static void choose(std::int64_t targets) {
    hwy::SetSupportedTargetsForTest(targets);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  }
};

INSTANTIATE_TEST_SUITE_P(Targets, Simd, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

template <class T>
Matrix kernel_features(const Layer& layer, const Matrix& x) {
  const std::vector<T> shift(layer.neurons());
  const T one = 1;
  const Array<T> out(x.rows(), layer.neurons());
  cpu::layer_features<T>(cpu::PackedLayer<T>(layer), converted<T>(view_of(x)), shift.data(),
                         {&one, x.rows(), 1, 0}, out);
  return matrix_of(out);
}

template <class T>
Matrix kernel_predict(const Layer& layer, const Matrix& coefficients, In<double> x) {
  const cpu::PackedLayer<T> packed(layer);
  Matrix out(x.rows, coefficients.rows());
  cpu::layer_predict<T>(packed, {packed, coefficients, std::vector<double>(coefficients.rows())},
                        converted<T>(x), view_of(out));
  return out;
}

TEST_P(Simd, IsTheTargetInUse) { EXPECT_EQ(cpu::simd_target(), hwy::TargetName(GetParam())); }

TEST_P(Simd, LayerMatchesScalarAtEveryRaggedSize) {
  for (const auto& [count, inputs, rows] :
       {std::array<Index, 3>{1, 1, 1}, {17, 3, 7}, {33, 8, 13}, {300, 5, 20}}) {
    const Layer layer = mixed_layer(count, inputs);
    const Matrix x = normal_matrix(rows, inputs, 2);
    const Matrix expected = scalar_features(layer, x);
    EXPECT_LT(distance(kernel_features<float>(layer, x), expected), 3e-6);
    EXPECT_LT(distance(kernel_features<double>(layer, x), expected), 1e-14);
    const Matrix coefficients = normal_matrix(3, layer.neurons(), 3);
    EXPECT_LT(distance(kernel_predict<float>(layer, coefficients, view_of(x)),
                       product(expected, coefficients)),
              1e-4);
    EXPECT_LT(distance(kernel_predict<double>(layer, coefficients, view_of(x)),
                       product(expected, coefficients)),
              1e-12);
  }
}

template <class T>
double gram_error(const Matrix& a, int threads) {
  ThreadPool pool(threads);
  Matrix sum(a.cols(), a.cols());
  const Array<T> rows = converted<T>(view_of(a));
  cpu::add_gram<T>(pool, rows.row_range(0, 1), view_of(sum));
  cpu::add_gram<T>(pool, rows.row_range(1, a.rows() - 1), view_of(sum));
  Matrix expected = product(transposed(a), transposed(a));
  for (Index i = 0; i < a.cols(); ++i) {
    for (Index j = i + 1; j < a.cols(); ++j) sum(i, j) = expected(i, j);
  }
  return distance(sum, expected);
}

TEST_P(Simd, GramMatchesThreeLoopsAtRaggedSizes) {
  for (const auto& [rows, cols] : {std::array<Index, 2>{2, 1}, {800, 29}, {35, 96}, {20, 203}}) {
    const Matrix a = normal_matrix(rows, cols, 4);
    EXPECT_LT(gram_error<float>(a, 3), 1e-4);
    EXPECT_LT(gram_error<double>(a, 1), 1e-12);
  }
}

Matrix byte_gram(const ByteRows& given, int threads, cpu::DotProducts dots) {
  ThreadPool pool(threads);
  Matrix sum(given.rows.cols, given.rows.cols);
  cpu::add_byte_gram(
      pool, given.rows.rows,
      [&](Index first, View<float> room) { return given.rows.row_range(first, room.rows); },
      given.grid, view_of(sum), dots);
  return lower_part(sum);
}

TEST_P(Simd, ByteGramHasTheBitsOfThreeLoops) {
  for (const auto& [rows, features] :
       {std::array<Index, 2>{1, 1}, {2053, 17}, {51, 96}, {7, 203}}) {
    for (const bool extreme : {false, true}) {
      const ByteRows given(rows, features, extreme);
      const Matrix expected = given.sums();
      EXPECT_EQ(distance(byte_gram(given, 3, cpu::DotProducts::if_any), expected), 0);
      EXPECT_EQ(distance(byte_gram(given, 1, cpu::DotProducts::none), expected), 0);
    }
  }
}

TEST_P(Simd, AValueBeyondItsBytesSpoilsTheSums) {
  for (const Index col : {4, 6}) {
    for (const float value : {20000.0F, -20000.0F, HUGE_VALF, NAN}) {
      const ByteRows given(9, 5, false);
      given.rows(8, col) = value;
      EXPECT_TRUE(std::isnan(byte_gram(given, 1, cpu::DotProducts::if_any)(0, 0))) << value;
    }
  }
}

// The largest entry of Qᵀ · A · x − T · Qᵀ · x, and of Q · Qᵀ · x − x.
template <class T>
double tridiagonal_error(Index n) {
  Context context({{"n_jobs", 2}});
  Matrix a = normal_matrix(n, n, 8);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) a(j, i) = a(i, j) /= std::sqrt(n);
  }
  const Matrix x = normal_matrix(1, n, 9);
  const Array<T> turned = converted<T>(view_of(x));
  const Array<T> image = converted<T>(view_of(product(x, a)));
  const Array<T> storage(n, n);
  std::fill_n(storage.data, n * n, NAN);
  const linalg::Tridiagonal<T> form(context, view_of(a), storage);
  form.to_basis(context, turned);
  form.to_basis(context, image);
  Matrix expected(1, n);
  for (Index i = 0; i < n; ++i) {
    expected(0, i) += form.diagonal()[i] * turned(0, i);
    if (i == 0) continue;
    expected(0, i) += form.beside()[i - 1] * turned(0, i - 1);
    expected(0, i - 1) += form.beside()[i - 1] * turned(0, i);
  }
  form.from_basis(context, turned);
  return std::max(distance(matrix_of(image), expected), distance(matrix_of(turned), x));
}

TEST_P(Simd, TheTridiagonalFormIsSimilarToItsMatrix) {
  for (const Index n : {1, 2, 70, 83, 290}) {
    EXPECT_LT(tridiagonal_error<float>(n), 2e-5) << n;
    EXPECT_LT(tridiagonal_error<double>(n), 1e-13) << n;
  }
}

TEST_P(Simd, SparseRowsGiveWhatDenseOnesDo) {
  const Layer layer = mixed_layer(70, 5);
  const cpu::PackedLayer<double> packed(layer);
  const std::vector<double> base = {0.5, -1, 0, 2, 0.25};
  Matrix x(3, 5);
  for (Index i = 0; i < 3; ++i) std::copy(base.begin(), base.end(), x.row(i).begin());
  SparseBlock<double> block{{0, 2, 2, 3}, {0, 4, 2}, {1, -3, 0.5}};
  x(0, 0) += 1;
  x(0, 4) -= 3;
  x(2, 2) += 0.5;
  for (Index i = 0; i < 3; ++i) block.squared_lengths.push_back(dot(&x(i, 0), &x(i, 0), 5));
  const std::vector<double> shift(layer.neurons());
  const double one = 1;
  Matrix out(3, layer.neurons());
  cpu::layer_features<double>(packed, cpu::SparseInputs<double>{block, packed.sums_at(base).data},
                              shift.data(), {&one, 3, 1, 0}, view_of(out));
  EXPECT_LT(distance(out, scalar_features(layer, x)), 1e-14);
}

TEST_P(Simd, ActivationsHoldFromTinyToHugeArguments) {
  Matrix x(4000, 1);
  for (Index i = 0; i < x.rows(); ++i) {
    x(i, 0) = static_cast<float>((i % 2 == 0 ? 1 : -1) *
                                 std::pow(10, -12 + static_cast<double>(i) / 200));
  }
  for (const Activation activation : {Activation::tanh, Activation::sigmoid, Activation::cos}) {
    Layer layer{{{activation, 1}}, Matrix(1, 1), {0}};
    layer.weights(0, 0) = 1;
    const Matrix expected = scalar_features(layer, x);
    const Matrix single = kernel_features<float>(layer, x);
    EXPECT_LT(distance(single, expected), 1e-6) << name_of(activation);
    EXPECT_LT(distance(kernel_features<double>(layer, x), expected), 1e-14) << name_of(activation);
    if (activation != Activation::tanh) continue;
    for (Index i = 0; i < x.rows(); ++i) {
      ASSERT_NEAR(single(i, 0) / expected(i, 0), 1, 1e-6) << x(i, 0);
    }
  }
}

TEST_P(Simd, ARowHasTheSameBitsInAnyBatch) {
  const Layer layer = mixed_layer(70, 6);
  const Matrix x = normal_matrix(15, 6, 4);
  const Matrix coefficients = normal_matrix(1, layer.neurons(), 5);
  const Matrix together = kernel_predict<float>(layer, coefficients, view_of(x));
  for (Index i = 0; i < x.rows(); ++i) {
    EXPECT_EQ(kernel_predict<float>(layer, coefficients, view_of(x).row_range(i, 1))(0, 0),
              together(i, 0));
  }
}

TEST_P(Simd, ReservoirsMatchTheirEquationInEveryLane) {
  const Table series = generate_narma10(340);
  const Table inputs = series.select({"u"}).in_sequences(std::vector<Index>(34, 10));
  for (const auto& [precision, tolerance] : {std::pair{"float64", 1e-14}, {"float32", 1e-5}}) {
    const Model model = fit({inputs, series.select({"y"})}, {{"method", "esn"},
                                                             {"n_neurons", 37},
                                                             {"precision", precision},
                                                             {"scaling", "none"},
                                                             {"leak", 0.5}});
    auto weights = reservoir_weights(model);
    const Matrix states = model.features(inputs);
    for (Index t = 0; t < states.rows(); ++t) {
      const std::vector<double> rest(37);
      const double* last = t % 10 == 0 ? rest.data() : states.row(t - 1).data();
      for (Index j = 0; j < 37; ++j) {
        const double sum = weights["biases"](0, j) +
                           weights["input_weights"](j, 0) * inputs[0].number(t) +
                           dot(weights["recurrent_weights"].row(j).data(), last, 37);
        ASSERT_NEAR(states(t, j), (last[j] + std::tanh(sum)) / 2, tolerance);
      }
    }
  }
}

TEST_P(Simd, StructuredSketchesMatchTheirMatrices) {
  ThreadPool pool(1);
  for (const SketchKind kind : {SketchKind::srht, SketchKind::fjlt, SketchKind::sparse_sign}) {
    for (const Index inputs : {1, 2, 37, 64, 300}) {
      const Sketch sketch = draw_sketch(pool, kind, inputs, (inputs + 2) / 3, 100, 6);
      const Matrix x = normal_matrix(21, inputs, 7);
      Matrix out(x.rows(), sketch.outputs);
      const Array<double> scratch(sketch.padded + sketch.outputs, cpu::kLineLanes<double>);
      cpu::structured_sketch<double>(sketch, view_of(x), view_of(out), scratch.data);
      EXPECT_LT(distance(out, product(x, sketch_matrix(sketch))), 1e-12) << inputs;
    }
  }
}

TEST_P(Simd, StagesMatchAWalkThroughTheirCuts) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::vector<Edges> edges = {
      {0}, {}, vector_of(kMostEdges, [](Index i) { return static_cast<float>(i) / 63 - 2; })};
  std::vector<Stage> stages;
  for (const Index leaves : {2, 3, 16, 17, 40, 128, 9, 5, 4, 100}) {
    stages.push_back(vector_of(leaves - 1, [&](Index k) {
      const std::uint16_t variable = random() % 4 == 0 ? 0 : 2;
      return Cut{static_cast<std::uint8_t>(random() % (k + 1)),
                 static_cast<std::uint8_t>(random() % edges[variable].size()), variable};
    }));
  }
  const auto map = Stages::compact({Variables({0, 1, 2}), edges}, stages);
  const Array<float> weights = converted<float>(view_of(normal_matrix(2, map->width(), 2)));
  std::vector<float> scratch(map->weighing_size(2));
  for (const Index rows : {1, 2, 65, 500}) {
    const Array<float> x = converted<float>(view_of(normal_matrix(rows, 3, rows)));
    x(0, 2) = edges[2][stages[5][0].bin];
    Matrix expected(rows, map->width());
    for (Index i = 0; i < rows * std::ssize(stages); ++i) {
      const Stage& stage = stages[i / rows];
      Index leaf = 0;
      for (const Cut& cut : stage) {
        if (leaf == Index{cut.leaf} && x(i % rows, cut.variable) > edges[cut.variable][cut.bin])
          leaf = &cut - stage.data() + 1;
      }
      expected(i % rows, map->first_leaf(i / rows) + leaf) = 1;
    }
    EXPECT_EQ(distance(matrix_of((*map)(x)), expected), 0);
    Matrix sums(rows, 2);
    map->weigh(x, weights, view_of(sums), scratch);
    EXPECT_LT(distance(sums, product(expected, matrix_of(weights))), 1e-5);
  }
}

// Of the rows with the `bins` up to each coarse one, and of the others, by plain loops.
double best_gain(In<std::uint8_t> bins, In<float> signals, std::span<const std::int32_t> rows) {
  const auto worth = [&](Index variable, Index low, Index high) {
    std::vector<double> sums(signals.cols);
    for (const Index row : rows) {
      const Index bin = (bins.row(variable)[row] + 1) / 4;
      for (Index c = 0; c < signals.cols && bin >= low && bin <= high; ++c)
        sums[c] += signals(row, c);
    }
    const double squares = std::inner_product(sums.begin(), sums.end() - 1, sums.begin(), 0.0);
    return sums.back() < 5 ? -HUGE_VAL : squares / (sums.back() + 2);
  };
  double best = 0;
  for (Index i = 0; i < bins.rows * cpu::kCoarseBins; ++i) {
    const Index j = i % bins.rows;
    best = std::max(best, worth(j, 0, i / bins.rows) + worth(j, i / bins.rows + 1, 99));
  }
  return best - worth(0, 0, 99);
}

TEST_P(Simd, AHistogramFindsTheBestCutOfThePickedRows) {
  constexpr Index kRows = 320;
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  const Array<std::uint8_t> bins(8, kRows);
  std::generate_n(bins.data, 8 * kRows, [&] { return random() % (kMostEdges + 1); });
  const Array<std::uint8_t> quads(2, cpu::kQuad * kRows);
  const std::vector coarse = vector_of(8, [&](Index j) {
    return cpu::Coarsening{bins.row(j), 0, 1};
  });
  for (Index quad = 0; quad < 2; ++quad)
    cpu::pack_quad(std::span(coarse).subspan(4 * quad).first<4>(), kRows, quads.row(quad));
  const std::vector uniforms =
      vector_of(kRows, [&](Index /*row*/) { return static_cast<float>(random() % 100) / 100; });
  const std::vector<int> channels = {1, -3, 2};
  for (const Index outputs : {1, 3}) {
    const Array<float> pulls = converted<float>(view_of(normal_matrix(outputs, 2 * kRows, 3)));
    for (Index i = 1; i < outputs * 2 * kRows; i += 2) pulls.data[i] = 1;
    const Array<float> signals(kRows, outputs + 1);
    std::vector<std::int32_t> rows(kRows + cpu::kStageLanes);
    rows.resize(
        cpu::pick_rows({pulls, channels, uniforms.data(), 0.5, 3}, signals, rows.data()).count);
    for (Index i = 0; i < kRows; ++i) {
      double squares = 0;
      for (Index k = 0; k < outputs; ++k) squares += std::pow(pulls(k, 2 * i), 2);
      const double chance = std::min(1.0, (std::sqrt(squares) + 0.5) / 3);
      ASSERT_EQ(std::ranges::count(rows, i), chance > uniforms[i] ? 1 : 0);
      EXPECT_NEAR(signals(i, 0), chance > uniforms[i] ? pulls(0, 2 * i) / chance : 0, 1e-5);
    }
    std::vector<float> sums(2 * cpu::kQuadCells * signals.cols);
    cpu::sum_histogram(quads, signals, rows, sums.data(), nullptr);
    const std::array<float, 8> free{};
    EXPECT_NEAR(cpu::best_cut(sums.data(), 2, signals.cols, {2, 5, free.data()}).gain,
                best_gain(bins, signals, rows), 1e-3);
  }
}

TEST_P(Simd, ACutMovesAllRowsAndListsThePickedOnes) {
  constexpr Index kRows = 192;
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const auto bins =
      vector_of(kRows, [&](Index /*row*/) { return static_cast<std::uint8_t>(random()); });
  for (const bool upper : {false, true}) {
    std::vector leaves = vector_of(kRows, [&](Index /*row*/) {
      return static_cast<std::uint8_t>(random() % 2 + random() % 2 * cpu::kUnpicked);
    });
    std::vector expected = leaves;
    std::vector<std::int32_t> side;
    for (std::int32_t i = 0; i < kRows; ++i) {
      if (leaves[i] % cpu::kUnpicked == 1 && bins[i] > 140) expected[i] += 4;
      if (expected[i] == (upper ? 5 : 1)) side.push_back(i);
    }
    std::vector<std::int32_t> rows(kRows + cpu::kStageLanes);
    rows.resize(cpu::cut_rows({1, 140, 0}, bins.data(), 5, upper, leaves, rows.data()));
    EXPECT_EQ(leaves, expected);
    EXPECT_EQ(rows, side);
  }
}

Matrix tamed(const cpu::Bank& bank, Matrix features) {
  using enum cpu::Bank::Pooling;
  for (Index j = 0; j < features.cols() && bank.pooling != shares; ++j) {
    const Index statistic = bank.pooling == moments ? j / 4 % 3 : 1;
    if (bank.pooling == moments && statistic > 0)
      features(0, j) /= features(0, j - 4 * statistic) + cpu::Bank::kLeastShare;
    if (statistic == 1) features(0, j) = std::sqrt(features(0, j));
  }
  return features;
}

// By the definition: each kernel has taps of 2 and −1, and its output is a third of their sum.
Matrix plain_pooling(const cpu::Bank& bank, const cpu::Stride& series) {
  using enum cpu::Bank::Pooling;
  Matrix features(1, bank.width());
  const auto count = static_cast<double>(series.count);
  for (Index t = 0; t < series.count; ++t) {
    std::vector<double> outputs = vector_of(cpu::Bank::kKernels, [&](Index k) {
      double sum = 0;
      for (Index j = 0; j < cpu::kTaps; ++j)
        sum += (std::ranges::count(bank.taps[k], j) > 0 ? 2.0 : -1.0) *
               series.first[t + j * series.dilation];
      return sum / 3 * (bank.pooling == contest ? 1 + static_cast<double>(k) / 1024 : 1);
    });
    if (bank.pooling == contest) {
      const auto [low, high] = std::ranges::minmax_element(outputs);
      features(0, high - outputs.begin()) += std::max(*high, 0.0) / count;
      features(0, cpu::Bank::kKernels + (low - outputs.begin())) -= std::min(*low, 0.0) / count;
      continue;
    }
    for (Index i = 0; i < cpu::Bank::kKernels * 4; ++i) {
      const double excess = outputs[i / 4] - bank.biases[i / 4][i % 4];
      if (excess <= 0) continue;
      const Index at = bank.pooling == moments ? i / 4 * 12 + i % 4 : i;
      features(0, at) += 1 / count;
      if (bank.pooling == shares) continue;
      features(0, at + 4) += excess / count;
      features(0, at + 8) += ((static_cast<double>(t) + 0.5) / count - 0.5) / count;
    }
  }
  return tamed(bank, std::move(features));
}

TEST_P(Simd, ConvolutionsMatchAPlainLoopAtEveryRaggedLength) {
  using enum cpu::Bank::Pooling;
  const Array<float> values = converted<float>(view_of(normal_matrix(1, 400, 5)));
  cpu::Bank bank;
  for (std::uint8_t k = 0; k < cpu::Bank::kKernels; ++k) {
    bank.taps[k] = {static_cast<std::uint8_t>(k % 3), static_cast<std::uint8_t>(3 + k / 3),
                    static_cast<std::uint8_t>(6 + k % 2 * 2)};
    std::copy_n(values.data + Index{4} * k, 4, bank.biases[k].begin());
  }
  for (const auto pooling : {shares, moments, contest}) {
    bank.pooling = pooling;
    for (const Index count : {1, 3, 15, 16, 17, 32, 101}) {
      const cpu::Stride series{values.data + 1, 1 + count % 7, count};
      std::vector<float> thirds(count + cpu::kStepLanes);
      const Array<float> features(1, bank.width());
      cpu::sum_taps(series, thirds.data());
      cpu::pool_bank(bank, series, thirds.data(), features.data);
      EXPECT_LT(distance(matrix_of(features), plain_pooling(bank, series)), 1e-4) << count;
    }
  }
}

TEST_P(Simd, TheSlopesOfManyRowsAreThoseOfEach) {
  constexpr Index kRows = 37;
  for (const auto& [info, count] :
       std::vector<std::pair<LossInfo, Index>>{{{.name = "squared"}, 2},
                                               {{.name = "logistic"}, 1},
                                               {{.name = "logistic"}, 4},
                                               {{.name = "poisson", .power = 1}, 1},
                                               {{.name = "tweedie", .power = 1.4}, 1},
                                               {{.name = "gamma", .power = 2}, 1}}) {
    const Index outputs = count;  // Clang's lambdas cannot capture a binding
    const LossPtr loss = make_loss(info);
    Responses rows{Matrix(kRows, outputs), std::vector<double>(kRows),
                   std::vector<double>(kRows, 1)};
    for (Index i = 0; i < kRows * outputs; ++i) {
      const double code = i / outputs % std::max<Index>(outputs, 2) == i % outputs ? 1 : -1;
      rows.targets.data()[i] = loss->link() == Loss::Link::log ? 1.5 + code : code;
    }
    const Matrix sums = normal_matrix(kRows, outputs, 4);
    Matrix expected(2 * outputs, kRows);
    double total = 0;
    for (Index i = 0; i < kRows; ++i) {
      std::vector<double> slopes(2 * outputs);
      total += loss->slope(rows.targets.row(i), sums.row(i), slopes.data(), &slopes[outputs]);
      for (Index k = 0; k < 2 * outputs; ++k) expected(k, i) = slopes[k];
    }
    const PackedRows packed(*loss, rows, std::vector<double>(outputs), 0, kRows);
    const Array<float> across = converted<float>(view_of(transposed(sums)));
    Matrix found(2 * outputs, kRows);
    packed.slopes(*loss, across, nullptr,
                  [&](Index /*first*/, In<float> gradients, In<float> curvatures) {
                    convert(gradients, view_of(found).row_range(0, outputs));
                    convert(curvatures, view_of(found).row_range(outputs, outputs));
                  });
    EXPECT_LT(distance(found, expected), 1e-5) << info.name;
    EXPECT_NEAR(packed.objective(*loss, across), total, 1e-5 * total) << info.name;
  }
}

}  // namespace
}  // namespace randlearn::test
