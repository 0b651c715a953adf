/* The C API of randlearn: it opens a fitted model of a table, and predicts.
 *
 * Build with `pkg-config --cflags --libs randlearn`. docs/deploy.md is the guide.
 *
 * A model never changes, so any number of threads may use one at once, until it is freed. A call
 * works on the thread that makes it. One that fails returns NULL, 0 for a count, or -1, and
 * `randlearn_last_error` then says why. All texts are UTF-8, and those that a model returns last as
 * long as it does.
 */
#ifndef RANDLEARN_H
#define RANDLEARN_H

/* NOLINTBEGIN(modernize-*): this is C */

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct randlearn_model randlearn_model;

/* What `randlearn_input_kind` returns. */
enum {
  RANDLEARN_UNUSED = 0,   /* The fit left the column out, and its cells are not read. */
  RANDLEARN_NUMBER = 1,   /* As a string, it may be written as in the training file: "1,200 kg". */
  RANDLEARN_DATE = 2,     /* As a number, it is the seconds since 1970. */
  RANDLEARN_CATEGORY = 3, /* As a number, 7 stands for the level "7". */
  RANDLEARN_TEXT = 4,     /* A category whose words count too. */
  RANDLEARN_EXPOSURE = 5  /* A number above 0, by which the prediction is multiplied. */
};

/* The release of the library, such as "0.1.0". */
const char* randlearn_version(void);

/* Why this thread's latest failed call failed, or "" if none has. It lasts until the next does. */
const char* randlearn_last_error(void);

/* Opens a model's file, or takes its content, of which nothing is needed afterwards. */
randlearn_model* randlearn_load(const char* path);
randlearn_model* randlearn_load_bytes(const void* bytes, size_t size);

/* NULL is allowed. */
void randlearn_free(randlearn_model* model);

/* The inputs are the columns of the fit, in its order, and then the exposure if it had one. */
size_t randlearn_input_count(const randlearn_model* model);
/* Empty if the columns had no names. */
const char* randlearn_input_name(const randlearn_model* model, size_t input);
int randlearn_input_kind(const randlearn_model* model, size_t input);
/* The unit of a number, such as "kg", or the time zone of a date, or else empty. The seconds of a
 * date are those of UTC if it has a zone, and otherwise those of the local clock. */
const char* randlearn_input_unit(const randlearn_model* model, size_t input);
/* The categories that the model tells apart. Any other is allowed too. */
size_t randlearn_level_count(const randlearn_model* model, size_t input);
const char* randlearn_level_name(const randlearn_model* model, size_t input, size_t level);

/* The outputs are a regression's targets or quantiles, or else the probability of each class, of
 * which the greatest is that of the predicted class. A class's name is its label. */
int randlearn_is_classifier(const randlearn_model* model);
size_t randlearn_output_count(const randlearn_model* model);
const char* randlearn_output_name(const randlearn_model* model, size_t output);

/* Predicts `rows` rows, and returns 0.
 *
 * `numbers` and `strings` each have rows * inputs cells, one row after another, or are NULL. A
 * cell's value is its string, or its number where the string is NULL. An empty string and NaN are
 * missing values. `predictions` gets rows * outputs values, and is left alone after a failure.
 * `inputs` and `outputs` must be the model's counts, so that another model cannot overrun the
 * arrays. */
int randlearn_predict(const randlearn_model* model, size_t rows, size_t inputs,
                      const double* numbers, const char* const* strings, size_t outputs,
                      double* predictions);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
