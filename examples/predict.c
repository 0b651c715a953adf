/* Predicts one row with a saved model, or without a row lists the model's inputs.
 *
 *   cc predict.c $(pkg-config --cflags --libs randlearn) -o predict
 *   ./predict model.safetensors 120 north 2024-05-01
 */

#include <randlearn.h>
#include <stdio.h>
#include <stdlib.h>

static int describe(const randlearn_model* model) {
  static const char* const kinds[] = {"unused", "number", "date", "category", "text", "exposure"};
  for (size_t input = 0; input < randlearn_input_count(model); ++input) {
    printf("%s: %s", randlearn_input_name(model, input), kinds[randlearn_input_kind(model, input)]);
    for (size_t level = 0; level < randlearn_level_count(model, input); ++level)
      printf("%s%s", level == 0 ? " of " : ", ", randlearn_level_name(model, input, level));
    printf("\n");
  }
  return 0;
}

static int predict(const randlearn_model* model, size_t inputs, const char* const* row) {
  const size_t outputs = randlearn_output_count(model);
  double* predictions = malloc(outputs * sizeof(double));
  const int status = randlearn_predict(model, 1, inputs, NULL, row, outputs, predictions);
  for (size_t output = 0; status == 0 && output < outputs; ++output)
    printf("%s: %.6g\n", randlearn_output_name(model, output), predictions[output]);
  free(predictions);
  return status;
}

int main(int argc, char** argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s MODEL [VALUE...]\n", argv[0]);
    return 2;
  }
  randlearn_model* model = randlearn_load(argv[1]);
  int status = -1;
  if (model != NULL) {
    const char* const* row = (const char* const*)argv + 2;
    status = argc == 2 ? describe(model) : predict(model, (size_t)argc - 2, row);
  }
  if (status != 0) fprintf(stderr, "error: %s\n", randlearn_last_error());
  randlearn_free(model);
  return status == 0 ? 0 : 1;
}
