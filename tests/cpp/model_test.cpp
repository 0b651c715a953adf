#include <atomic>
#include <cmath>
#include <cstdlib>
#include <new>
#include <thread>

#include "core/safetensors.h"
#include "support.h"

namespace {
std::atomic<long> allocations = 0;
}  // namespace

// The other forms of `new` that the library uses come here too, but for the aligned ones.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace randlearn::test {
namespace {

TEST(Stepper, MatchesPredictWithoutAllocating) {
  const Table series = generate_narma10(200);
  const Dataset data{series.select({"u"}), series.select({"y"})};
  for (Options options :
       {Options{{"method", "esn"}, {"feedback", "true"}}, Options{{"method", "r2sp"}},
        Options{{"method", "lsm"}, {"encoding", "rate"}}}) {
    const Model model = Model::from_bytes(fit(data, options.set("n_neurons", 30)).to_bytes());
    const Matrix expected =
        run(model, data.inputs, {.teacher = options.is_set("feedback") ? data.targets : Table()})
            .outputs;
    Stepper plain(model);
    Stepper online(model, {}, OnlineOptions{});
    const long before = allocations;
    for (Index t = 0; t < series.rows(); ++t) {
      const std::array input = {series[0].number(t)};
      const std::array truth = {series[1].number(t)};
      ASSERT_NEAR(plain.step(input)[0], expected(t, 0), 1e-6);
      plain.teach(truth);
      online.step(input);
      online.learn(truth);
    }
    EXPECT_EQ(allocations, before);
  }
}

TEST(RowPredictor, EqualsTheBatchAndAllocatesNothing) {
  const Dataset data = friedman(200);
  for (const char* precision : {"float32", "float64"}) {
    const Model model =
        fit(data, {{"n_neurons", 70}, {"activation", "tanh+rbf"}, {"precision", precision}});
    const Matrix batch = model.predict(data.inputs);
    Matrix single(200, 1);
    RowPredictor predict(model);
    std::array<double, 5> row{};
    const long before = allocations;
    for (Index i = 0; i < 200; ++i) {
      for (Index j = 0; j < 5; ++j) row[j] = data.inputs[j].number(i);
      single(i, 0) = predict(row)[0];
    }
    EXPECT_EQ(allocations, before);
    EXPECT_EQ(single, batch);
    EXPECT_TRUE(
        refuses<UsageError>([&] { predict(std::span(row).first(4)); }, {"4 values", "takes 5"}));
  }
}

TEST(Model, MatchesColumnsByName) {
  const Dataset data = friedman(100);
  const Model model = fit(data, {{"n_neurons", 20}});
  EXPECT_EQ(model.predict(data.inputs.select({"x5", "x4", "x1", "x2", "x3"})),
            model.predict(data.inputs));
  EXPECT_TRUE(refuses<DataError>(
      [&] { static_cast<void>(model.predict(data.inputs.drop({"x2"}))); }, {"\"x2\""}));
}

TEST(Fit, AMonitorCancelsOnTheCallingThread) {
  struct Stop {};
  const auto caller = std::this_thread::get_id();
  int calls = 0;
  const Monitor monitor = [&](std::string_view stage, double done) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_TRUE(!stage.empty() && done >= 0 && done <= 1);
    if (++calls == 3) throw Stop();
  };
  EXPECT_THROW(fit(friedman(2000), {{"n_neurons", 200}}, monitor), Stop);
}

TEST(ModelFile, EveryTruncationIsRefused) {
  const std::string bytes = fit(friedman(30), {{"n_neurons", 3}}).to_bytes();
  EXPECT_EQ(Model::from_bytes(bytes).to_bytes(), bytes);
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    ASSERT_TRUE(
        refuses<DataError>([&] { Model::from_bytes(bytes.substr(0, size)); }, {"truncated"}))
        << size;
  }
}

TEST(ModelFile, EveryAlteredByteIsRefused) {
  const std::string bytes = fit(friedman(30), {{"n_neurons", 3}}).to_bytes();
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string altered = bytes;
    altered[at] ^= 1;
    ASSERT_THROW(Model::from_bytes(altered), DataError) << at;
  }
}

TEST(ModelFile, PartsThatDisagreeAreRefusedDespiteAGoodChecksum) {
  const Safetensors good =
      Safetensors::from_bytes(fit(friedman(30), {{"n_neurons", 3}}).to_bytes());
  const auto load = [](Safetensors file) {
    file.metadata.erase("checksum");
    file.metadata.emplace("checksum", file.checksum());
    Model::from_bytes(file.to_bytes());
  };
  for (const auto& entry : good.tensors) {
    Safetensors file = good;
    file.tensors[entry.first] = Matrix(2, 7);
    EXPECT_TRUE(refuses<DataError>([&] { load(file); }, {"do not agree"})) << entry.first;
  }
  Safetensors newer = good;
  newer.metadata["format_version"] = "3";
  EXPECT_TRUE(refuses<DataError>([&] { load(newer); }, {"version 3", "upgrade"}));
}

}  // namespace
}  // namespace randlearn::test
