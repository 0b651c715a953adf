// Trains a Compressive ELM, saves it, and predicts a table and a single row.

#include <randlearn/randlearn.h>

#include <cstdio>
#include <exception>

namespace rl = randlearn;

int main() try {
  // For your own data: rl::read_table("houses.csv")
  const rl::Table train = rl::generate_friedman(8000, {.inputs = 5, .seed = 1});
  const rl::Table test = rl::generate_friedman(2000, {.inputs = 5, .seed = 2});

  const rl::Options options{{"n_neurons", 1000}, {"sketch", "srht"}, {"sketch_size", 300}};
  rl::fit({train.drop({"y"}), train.select({"y"})}, options).save("model.safetensors");

  const rl::Model model = rl::Model::load("model.safetensors");
  std::printf("leave-one-out MSE %.3f\n", model.info().report.loo_error.value());
  std::printf("test MSE          %.3f\n",
              rl::evaluate(model, {test, test.select({"y"})}).at("mse"));

  rl::RowPredictor predict(model);
  const std::vector<double> row = {0.5, 0.5, 0.5, 0.5, 0.5};
  std::printf("at the centre     %.3f\n", predict(row)[0]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
