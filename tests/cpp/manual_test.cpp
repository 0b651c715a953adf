// A program that follows the manual of the first release keeps working. That manual names the
// public headers as its reference, so this file uses all that they declared, and nothing else. A
// change that needs an edit here breaks users.

#include <gtest/gtest.h>
#include <randlearn/randlearn.h>

#include <cerrno>
#include <cmath>
#include <fstream>
#include <sstream>

#include "support.h"

namespace {

namespace rl = randlearn;
using rl::Index;
using Names = std::vector<std::string>;
using Numbers = std::vector<double>;

// Compiles only if the fields exist and can be read as these types.
template <class... Types>
void has_fields(const std::type_identity_t<Types>&... /*fields*/) {}

rl::Dataset split_off_y(const rl::Table& table) { return {table.drop({"y"}), table.select({"y"})}; }

TEST(Manual, ReadsFitsAndPredicts) {
  const rl::test::Folder folder;
  std::ostringstream text;
  text << "area,price\n";
  for (int area = 0; area < 100; ++area)
    text << area * 37 % 101 << ',' << area * 37 % 101 * 3 << '\n';

  const randlearn::Table table = randlearn::read_table(folder.write("houses.csv", text.str()));
  const randlearn::Model model =
      randlearn::fit({table.drop({"price"}), table.select({"price"})}, {{"n_neurons", 500}});
  const randlearn::Matrix prices = model.predict(table);
  EXPECT_NEAR(prices(1, 0), 111, 1);
}

TEST(Manual, ReadOptionsAndTheReport) {
  const rl::test::Folder folder;
  const rl::ReadOptions options{.missing = {"gone"},
                                .categorical = {"zone"},
                                .numeric = {"size"},
                                .format = "csv",
                                .charset = "windows-1250",
                                .delimiter = ';',
                                .decimal = ',',
                                .header = true,
                                .skip = 1,
                                .date_order = "dmy"};
  rl::ReadReport report;
  const std::string path = folder.write("a.csv", "title\nzone;size\n7;1,5\n8;gone\n");
  const rl::Table table = rl::read_table(path, options, &report, rl::Monitor());
  EXPECT_EQ(table[0].levels(), (Names{"7", "8"}));
  EXPECT_EQ(table[1].number(0), 1.5);
  EXPECT_TRUE(table[1].is_missing(1));
  EXPECT_EQ(table.source(), path);
  EXPECT_EQ(table.lines()[1], 4);
  EXPECT_NE(table.place(1, 1).find("line 4"), std::string::npos);
  EXPECT_EQ(std::tie(report.format, report.delimiter, report.decimal, report.skip),
            std::tuple("csv", ';', ',', 1));
  EXPECT_TRUE(report.header && !report.compressed);
  has_fields<std::string, std::string, Names>(report.charset, report.target, report.warnings);
}

TEST(Manual, TablesAndMatrices) {
  rl::Matrix matrix(2, 2);
  matrix(1, 0) = 3;
  matrix.row(1)[1] = 4;
  EXPECT_NE(matrix, rl::Matrix());
  const std::array<float, 4> floats = {0, 0, 3, 4};
  const std::array<std::int32_t, 2> columns = {0, 1};
  const std::array<std::int64_t, 3> starts = {0, 0, 2};
  for (const rl::Table& table :
       {rl::Table::view(matrix.data(), matrix.rows(), matrix.cols()),
        rl::Table::view(floats.data(), 2, 2),
        rl::Table::sparse(
            rl::SparseRows<double>{matrix.data() + 2, columns.data(), starts.data(), 2, 2}),
        rl::Table::sparse(rl::SparseRows<float>{&floats[2], columns.data(), starts.data(), 2, 2}),
        rl::Table({rl::Column::view("a", matrix.data(), 2, 2),
                   rl::Column::view("b", &floats[1], 2, 2)})}) {
    EXPECT_EQ(std::tuple(table.rows(), table.cols(), table[1].number(1)), std::tuple(2, 2, 4));
  }

  const rl::Column run = rl::Column::categories("Run", {0, 0, 1}, {"p", "q"}, rl::LabelType::text);
  const rl::Table table({run, rl::Column::numbers("x", {5, 2, 5})}, "source", {2, 3, 4});
  EXPECT_EQ(table.names(), (Names{"Run", "x"}));
  EXPECT_EQ(table.find("run"), 0);
  EXPECT_TRUE(run.is_categorical() && run.code(2) == 1 && run.rows() == 3 && run.name() == "Run");
  EXPECT_EQ(table.columns()[1].to_categories().label_type(), rl::LabelType::number);
  for (const rl::Reading reading :
       {rl::Reading::as_is, rl::Reading::automatic, rl::Reading::day_first,
        rl::Reading::month_first, rl::Reading::year_first, rl::Reading::seconds}) {
    EXPECT_EQ(table[1].read_as(reading).reading(), reading);
  }
  const rl::Groups groups{.starts = {0, 2, 3}, .parents = {}, .column = "Run", .ids = {"p", "q"}};
  for (const rl::Table& grouped :
       {table.with_groups(groups), table.in_sequences({2, 1}), table.in_sequences_by("Run")}) {
    EXPECT_EQ(grouped.groups()->starts, groups.starts);
    EXPECT_EQ(grouped.groups()->count(), 2);
  }
  has_fields<rl::LabelType, rl::Task>(rl::LabelType::boolean, rl::Task::none);
}

TEST(Manual, ModelsAndTheirReports) {
  const rl::test::Folder folder;
  const rl::Dataset data = split_off_y(rl::generate_friedman(
      200, rl::FriedmanOptions{.inputs = 5, .noise = 0.5, .seed = 1, .first_row = 0}));
  const rl::Options machine{{"n_jobs", 1}, {"device", "cpu"}};
  const rl::Model fitted = rl::fit(data, {{"n_neurons", 40}}, rl::progress_bar());
  fitted.save(folder.path() / "model");
  const rl::Model model =
      rl::Model::from_bytes(rl::Model::load(folder.path() / "model").to_bytes());

  const rl::Matrix outputs = model.predict(data.inputs, machine, {});
  const rl::Matrix features = model.features(data.inputs, machine, {});
  double sum = model.intercepts()[0];
  for (Index j = 0; j < 40; ++j) sum += model.coefficients()(0, j) * features(0, j);
  EXPECT_NEAR(sum, outputs(0, 0), 1e-3);
  Numbers row;
  for (const rl::Column& column : data.inputs.columns()) row.push_back(column.number(0));
  EXPECT_NEAR(rl::RowPredictor(model)(row)[0], outputs(0, 0), 1e-9);
  EXPECT_TRUE(model.check_inputs(data.inputs).empty());

  const std::map<std::string, double> scores = rl::evaluate(model, data, machine, {});
  for (const char* name : {"mse", "rmse", "mae", "r2"}) EXPECT_GT(scores.at(name), 0);
  const rl::Intervals bounds = rl::predict_interval(model, data.inputs, 0.9, machine, {});
  EXPECT_TRUE(bounds.lower(0, 0) < bounds.values(0, 0) && bounds.values(0, 0) < bounds.upper(0, 0));
  EXPECT_EQ(rl::importances(model, data.inputs, machine, {}).size(), 5);

  const rl::ModelInfo& info = fitted.info();
  EXPECT_EQ(std::tie(info.task, info.targets, info.neurons, info.report.rows),
            std::tuple(rl::Task::regression, Names{"y"}, 40, 200));
  EXPECT_EQ(info.options["n_neurons"], rl::OptionValue(40));
  using Real = std::optional<double>;
  using Count = std::optional<Index>;
  using Text = std::string;
  has_fields<Names, rl::LabelType, bool, Text>(info.labels, info.label_type, info.per_sequence,
                                               info.sequence_column);
  const rl::InputInfo& input = info.inputs.at(0);
  has_fields<Text, bool, bool, Names, bool>(input.name, input.categorical, input.used, input.levels,
                                            input.date);
  const rl::FileHabits& file = info.file;
  has_fields<Names, Names, bool>(file.columns, file.missing, file.decimal_comma);
  const rl::FitReport& r = info.report;
  has_fields<Index, Index, Index, Index, Index, double, bool, bool>(
      r.rows_without_target, r.loo_rows, r.sample_rows, r.sequences, r.validation_rows, r.alpha,
      r.alpha_at_edge, r.ordered);
  has_fields<Real, Real, Real, Real, Real, Real, Real>(r.loo_error, r.loo_accuracy,
                                                       r.plasticity_mean, r.cost, r.epsilon,
                                                       r.validation_error, r.validation_accuracy);
  has_fields<Count, Count, Count, Names, std::map<Text, double>>(r.sketch_size, r.support_vectors,
                                                                 r.washout, r.warnings, r.settings);
  has_fields<Text, Text, Text, Text, Text>(r.precision, r.solver, r.recipe, r.stopped_by,
                                           r.mapping);
  has_fields<std::vector<rl::MemberInfo>, std::vector<rl::MemberInfo>, std::vector<rl::PathStep>,
             std::vector<rl::SearchPoint>, std::vector<rl::LeftOutRow>>(
      r.members, r.dropped_members, r.path, r.search, r.left_out);
  has_fields<rl::MemberInfo, rl::PathStep, rl::SearchPoint, rl::LeftOutRow>(
      {.weight = 1,
       .n_neurons = 1,
       .activation = "",
       .weight_scale = 1,
       .random_state = 1,
       .alpha = 1,
       .loo_error = 1},
      {.neurons = 1, .training_error = 1, .loo_error = 1}, {.seconds = 1, .error = 1},
      {.actual = 1, .predicted = 1});
}

TEST(Manual, ClassesWeightsGroupsAndGrowth) {
  const rl::Dataset data = split_off_y(rl::generate_friedman(200));
  Numbers high;
  Numbers shops;
  for (Index i = 0; i < 200; ++i) {
    high.push_back(data.targets[0].number(i) > 14 ? 1 : 0);
    shops.push_back(std::floor(static_cast<double>(i) / 5));
  }
  const rl::Dataset classes{.inputs = data.inputs,
                            .targets = rl::Table({rl::Column::numbers("high", high)}),
                            .weights = rl::Table({rl::Column::numbers("", Numbers(200, 2))}),
                            .groups = rl::Table({rl::Column::numbers("shop", shops)})};
  const rl::Monitor enough = [](std::string_view /*stage*/, double done) {
    if (done > 0) throw rl::FinishEarly();
  };
  const rl::Model model =
      rl::fit(classes, {{"method", "auto"}, {"class_weight", rl::ClassWeights{{"1", 2}}}}, enough);
  EXPECT_EQ(model.info().task, rl::Task::classification);
  const rl::Matrix scores = model.predict(data.inputs);
  EXPECT_GE(model.probabilities(scores)(0, model.classify(scores)[0]), 0.5);
  const auto measures = rl::evaluate(model, {classes.inputs, classes.targets});
  EXPECT_GT(measures.at("accuracy"), 0.7);
  EXPECT_LT(measures.at("log_loss"), 0.6);

  const rl::Model small = rl::fit(data, {{"method", "em-elm"}, {"stop", "size"}, {"n_neurons", 5}});
  EXPECT_EQ(rl::grow(small, data, {{"n_neurons", 9}}, {}).info().neurons, 9);
}

TEST(Manual, ErrorsAndCancelling) {
  static_assert(std::is_base_of_v<std::runtime_error, rl::Error>);
  static_assert(std::is_base_of_v<rl::Error, rl::DataError> &&
                std::is_base_of_v<rl::Error, rl::UsageError> &&
                std::is_base_of_v<rl::Error, rl::FileError>);
  EXPECT_THROW(rl::Options().set("no_such_option", 1), rl::UsageError);
  EXPECT_THROW(rl::Model::from_bytes("no model"), rl::DataError);
  try {
    rl::read_table("/absent/houses.csv");
    FAIL();
  } catch (const rl::FileError& error) {
    EXPECT_EQ(error.code(), ENOENT);
  }
  const rl::Monitor cancel = [](std::string_view /*stage*/, double /*done*/) {
    throw std::domain_error("cancelled");
  };
  EXPECT_THROW(rl::fit(split_off_y(rl::generate_friedman(50)), {}, cancel), std::domain_error);
}

TEST(Manual, ALearnerTakesChunks) {
  const rl::test::Folder folder;
  const std::array chunks = {split_off_y(rl::generate_friedman(50)),
                             split_off_y(rl::generate_friedman(50, {.first_row = 50}))};

  randlearn::Learner learner({{"n_neurons", 500}});
  for (const randlearn::Dataset& chunk : chunks) learner.partial_fit(chunk);
  const randlearn::Model model = learner.model();
  EXPECT_EQ(model.info().report.rows, 100);

  learner.save(folder.path() / "model");
  learner = rl::Learner::load(folder.path() / "model", {{"n_jobs", 1}});
  learner.partial_fit(split_off_y(rl::generate_friedman(50, {.first_row = 100})), {});
  EXPECT_EQ(learner.rows(), 150);
}

TEST(Manual, Reservoirs) {
  const rl::Dataset data = split_off_y(rl::generate_narma10(300, 1));
  const rl::Model model = rl::fit(data, {{"method", "esn"}, {"n_neurons", 10}, {"alpha", 1e-3}});
  const rl::Run run = rl::run(model, data.inputs, rl::Start{.state = {}, .teacher = {}}, {}, {});
  Numbers states(3000);
  EXPECT_NEAR(rl::run_states(model, data.inputs, std::span(states), {}, {}, {})(0, 0),
              run.state(0, 0), 1e-6);

  rl::Stepper stepper(model, {}, rl::OnlineOptions{.forgetting = 0.99, .alpha = 1});
  EXPECT_NEAR(stepper.step(Numbers{data.inputs[0].number(0)})[0], run.outputs(0, 0), 1e-9);
  stepper.teach(Numbers{0.3});
  stepper.step(Numbers{0.1});
  stepper.learn(Numbers{0.3});
  EXPECT_EQ(stepper.learn(data.inputs, data.targets).rows(), 300);
  EXPECT_EQ(std::ssize(stepper.state()), run.state.cols());
  EXPECT_NE(stepper.model().coefficients(), model.coefficients());

  EXPECT_EQ(rl::reservoir_weights(model).at("recurrent_weights").rows(), 10);
  const rl::Diagnostics found = rl::diagnose(model, data.inputs, {}, {}, {});
  const rl::EchoConditions echo = found.conditions.value();
  EXPECT_LE(echo.spectral_radius,
            std::min({echo.spectral_norm, echo.absolute_radius, echo.scaled_norm}));
  has_fields<double, std::string, std::optional<Index>, std::optional<double>, Numbers, double,
             rl::Matrix>(echo.leaky_radius, echo.verdict, found.washout, found.memory_capacity,
                         found.variance_shares, found.effective_dimension, found.components);
  EXPECT_NE(rl::plot(found).find("<svg"), std::string::npos);

  const rl::Model liquid =
      rl::fit(data, {{"method", "lsm"}, {"n_neurons", 12}, {"step_ms", 2}, {"input_scale", 1}});
  EXPECT_EQ(rl::spike_times(liquid, data.inputs).cols(), 2);
  EXPECT_EQ(rl::generate_lorenz(5, 1).names(), (Names{"x", "y", "z"}));
  EXPECT_EQ(rl::generate_polynomial(5, 1, 2, 1).names(), (Names{"u", "y"}));
}

TEST(Manual, Trees) {
  const rl::test::Folder folder;
  std::string lines;
  for (int i = 0; i < 6; ++i) lines += "one:a(b)\ntwo:a(b c)\n";
  const rl::Dataset data = rl::read_trees(folder.write("trees.txt", lines));
  const rl::Model model = rl::fit(data, {{"method", "tree-esn"}, {"n_neurons", 10}});
  EXPECT_EQ(model.classify(model.predict(rl::parse_trees({"(a b c)", R"(["a", ["b"]])"}))),
            (std::vector<std::int32_t>{1, 0}));
}

TEST(Manual, Forecasts) {
  const rl::test::Folder folder;
  const rl::Table series = rl::generate_mackey_glass(100, 1, 17);
  rl::Forecaster::fit(series, {{"n_neurons", 5}, {"horizon", 3}, {"season", 1}}, {})
      .save(folder.path() / "model");
  const auto model =
      rl::Forecaster::from_bytes(rl::Forecaster::load(folder.path() / "model").to_bytes());
  const rl::Forecast next = model.forecast(2, 0.8);
  EXPECT_EQ(std::tie(next.times, next.level), std::tuple(Names{"101", "102"}, 0.8));
  EXPECT_TRUE(next.lower(1, 0) < next.values(1, 0) && next.values(1, 0) < next.upper(1, 0));
  EXPECT_NE(model.plot(next, series).find("<svg"), std::string::npos);

  const rl::ForecasterInfo& info = model.info();
  const rl::Backtest& test = info.backtest;
  EXPECT_EQ(std::tie(info.channels, info.rows, info.season, test.horizon),
            std::tuple(Names{"y"}, 100, 1, 3));
  has_fields<std::string, Names, Names, rl::Options, Index, Numbers, Numbers, Numbers>(
      info.time_column, info.members, info.warnings, info.options, test.origins, test.error,
      test.naive_error, test.seasonal_naive_error);
}

TEST(Manual, ProjectionsAndTheKernel) {
  const rl::test::Folder folder;
  rl::Matrix x(3, 3);
  for (Index i = 0; i < 3; ++i) x(i, i) = static_cast<double>(3 - i);
  const rl::Rows rows = rl::DenseRows<double>{.values = x.data(), .rows = 3, .cols = 3};
  rl::Projection::fit(rows, {{"n_components", 2}}, {"a", "b", "c"}, {}).save(folder.path() / "map");
  const auto map =
      rl::Projection::from_bytes(rl::Projection::load(folder.path() / "map").to_bytes());
  Numbers out(6);
  map.transform(rows, std::span(out), {}, {});
  EXPECT_EQ(map.transform(rl::rows_of(x), rl::Options(), {})(2, 1), out[5]);
  const rl::ProjectionInfo& info = map.info();
  EXPECT_EQ(std::tie(info.inputs, info.outputs, info.rows, info.distortion.pairs),
            std::tuple(3, 2, 3, 3));
  const rl::Distortion distortion = map.distortion(rows);
  EXPECT_LE(distortion.rms, distortion.largest);
  has_fields<Names, Names, rl::Options>(info.names, info.warnings, info.options);

  const rl::Svd svd = rl::randomized_svd(rows, {{"n_components", 2}}, {});
  EXPECT_NEAR(svd.left(1, 1) * svd.values[1] * svd.right(1, 1), 2, 1e-9);
  EXPECT_NEAR(rl::arcsine_kernel(x, x, {.sigma = 10, .normalize = true})(1, 1), 1, 1e-9);
}

TEST(Manual, TheSystem) {
  const rl::SystemInfo system = rl::system_info();
  EXPECT_EQ(system.devices.at(0), "cpu");
  EXPECT_GE(system.threads, 1);
  EXPECT_FALSE(rl::version().empty() || system.simd.empty() || system.blas.empty() ||
               system.blas_kernel.empty());
}

// A line has an option's name, its flag, and the values that the manual named, its default first.
constexpr const char* kOptions = R"(
method --method elm auto ensemble op-elm trop-elm em-elm eem-elm elm-svm features esn r2sp lsm tree-esn forecast gaussian achlioptas very-sparse sparse-sign fjlt srht svd
task --task auto regression classification
time_budget --time-budget none 1e-09 1000000000
max_size_mb --max-size-mb none 1e-09 1000000000
recipe --recipe none folds:1,linear:8,guide:250,box:600@20000
n_members --members 20 1 2000
n_neurons --neurons 1000 1 10000000
activation --activation tanh sigmoid relu cos rbf linear tanh:3+rbf tanh,rbf,relu,cos
weights --weights auto gaussian uniform binary ternary
biases --biases none
weight_scale --weight-scale 1 1e-06 1000000
plasticity --plasticity none fixed random loo 0.01 1
scaling --scaling auto soft standard none
alpha --alpha loo auto 0
loo_rows --loo-rows auto all 0
sample_rows --sample-rows auto 20 1000000000000000
solver --solver auto exact cg
forgetting --forgetting 1 0.001
class_weight --class-weight none balanced spam=3,ham=1
sketch --sketch none gaussian achlioptas very-sparse sparse-sign fjlt srht
sketch_size --sketch-size none auto 1
sketch_basis --sketch-basis auto sampled full
oversampling --oversampling 10 0 10000000
power_iterations --power-iterations 0 100
stop --stop auto loo bic size
target_error --target-error none 0
group_size --group-size 1 10000000
n_candidates --candidates 1 1000
C --C auto 1e-100 1e+100
epsilon --epsilon auto 0
n_components --dim auto 1 1000000000
tolerance --tolerance none 1e-300
links --links 10 1 10000000
spectral_radius --spectral-radius auto 0 1000
leak --leak auto 1e-06 1
input_scale --input-scale auto 0 1000000
bias_scale --bias-scale auto 0 1000000
feedback --feedback false true
feedback_scale --feedback-scale auto 0 1000000
output_activation --output-activation linear tanh sigmoid
noise --noise 0 1
washout --washout auto 0
horizon --horizon auto 1 1000000
season --season auto 1 1000000
topology --topology random ring orthogonal
n_layers --layers 1 1000
recurrent_weights --recurrent-weights none
input_weights --input-weights none
feedback_weights --feedback-weights none
input_layer_scale --input-layer-scale auto 0 1000000
state_layer_scale --state-layer-scale auto 0 1000000
neuron --neuron lif gate
encoding --encoding current rate step-forward spikes
step_ms --step-ms auto 0.1 10000
per --per auto step sequence
mapping --mapping auto root last mean sum mean+last
children --children auto unordered ordered
readout --readout ridge pruned
precision --precision auto float32 float64
device --device cpu cuda
cache_mb --cache-mb auto 0 1000000000
n_jobs --threads none -1024 1024
random_state --seed 0 7
)";

TEST(Manual, EachOptionKeepsItsFlagItsDefaultAndItsValues) {
  std::map<std::string, rl::OptionInfo> known;
  for (const rl::OptionInfo& info : rl::describe_options()) known[info.name] = info;
  std::istringstream lines(kOptions + 1);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string name;
    std::string flag;
    std::string value;
    words >> name >> flag >> value;
    const rl::OptionInfo& info = known.at(name);
    EXPECT_EQ(info.flag, flag);
    EXPECT_EQ(rl::to_string(info.default_value), value) << name;
    EXPECT_FALSE(info.accepts.empty() || info.help.empty()) << name;
    while (words >> value) EXPECT_TRUE(rl::Options().set(name, value).is_set(name));
  }
  // Unasked, a fit may find a better way to hold rows out.
  EXPECT_EQ(known.at("validation").flag, "--validation");
  for (const char* way : {"random", "time"})
    EXPECT_EQ(rl::Options({{"validation", way}})["validation"], rl::OptionValue(way));

  for (const auto& [method, neurons] :
       {std::pair{"lsm", 135}, {"forecast", 150}, {"op-elm", 300}, {"esn", 500}}) {
    EXPECT_EQ(rl::Options({{"method", method}})["n_neurons"], rl::OptionValue(neurons));
  }
}

}  // namespace
