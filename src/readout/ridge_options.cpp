#include "readout/ridge_options.h"

#include "core/fail.h"

namespace randlearn {

RidgeOptions::RidgeOptions(OptionReader& read, std::uint64_t seed) : seed(seed) {
  OptionSpec spec =
      choice_of("alpha", "--alpha", {"loo", "auto"},
                "The ridge penalty. loo takes the one with the lowest leave-one-out error, and 0 "
                "gives the minimum-norm pseudo-inverse. auto is the same as loo. Where a reservoir "
                "has a target at every step, either goes by held-out steps.");
  spec.range = real(0);
  alpha = read(spec).as<double>();
  precision = read_precision(read);

  spec =
      choice_of("loo_rows", "--loo-rows", {"auto", "all"},
                "How many rows leave-one-out scores exactly; 0 skips it. auto is all, but 10,000 "
                "of more rows than the sample has, and fewer in a large fit with a fixed penalty.");
  spec.range = whole(0);
  const Setting scored = read(spec);
  loo_rows = scored.as<Index>();
  scores_all = scored.text() == "all";

  spec =
      choice_of("sketch", "--sketch", {"none"},
                "Train a Compressive ELM with this sketch. A sketch size alone implies gaussian.");
  spec.words.insert(spec.words.end(), kSketches.begin(), kSketches.end());
  const Setting kind = read(spec);
  spec = choice_of("sketch_size", "--sketch-size", {"none", "auto"},
                   "The dimensions that the sketch keeps. auto, or a sketch with no size, doubles "
                   "them until the leave-one-out error stops improving.");
  spec.range = whole(1);
  const Setting size = read(spec);
  sketch_size = size.as<Index>();
  full_basis = read(choice_of("sketch_basis", "--sketch-basis", {"auto", "sampled", "full"},
                              "The rows that the randomized SVD sees: a sample, or all as in the "
                              "paper. auto is sampled."))
                   .text() == "full";
  sketch = {kind.is_none() ? SketchKind::gaussian : sketch_kind(kind.text()),
            read_oversampling(read), read_power_iterations(read), seed};
  if (kind.is_none() && size.is_none()) sketch.reset();
  if (sketch && precision == Precision::int8) {
    fail<UsageError>(
        "`precision` cannot be int8 with a `sketch`, whose features have no bounds; set it to "
        "auto");
  }
}

RidgeSettings RidgeOptions::settings(const Training& training) const {
  return {.penalty = alpha ? std::optional(std::min(*alpha / training.mean_weight(), 1e300))
                           : std::nullopt,
          .precision = precision,
          .loo_rows = scores_all ? training.rows.count : loo_rows,
          .seed = seed,
          .weighs_classes = !training.targets.code().factors.empty()};
}

void RidgeOptions::require_scoring(std::string_view option) const {
  if (loo_rows != 0) return;
  fail<UsageError>(
      "`{}` is chosen by leave-one-out, so `loo_rows` cannot be 0; give either a value", option);
}

CompressiveSettings RidgeOptions::compressive(Index features) const {
  if (sketch_size > features) {
    fail<UsageError>(
        "`sketch_size` is {}, but there are only {} neurons to compress; lower it, or raise "
        "`n_neurons`",
        *sketch_size, features);
  }
  return {.sketch = sketch.value(), .size = sketch_size};
}

}  // namespace randlearn
