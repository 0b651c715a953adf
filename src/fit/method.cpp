#include "fit/method.h"

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {

void Method::read_sample_rows(OptionReader& read) {
  sample_rows = read(number_or("auto", "sample_rows", "--sample-rows", whole(20, 1e15),
                               "With more rows than this, a sample of so many sets up the model "
                               "and tunes it, and all rows are then summed. auto is about 30,000, "
                               "and more for a wide layer, a reservoir or the method auto."))
                    .as<Index>();
}

void Method::read_summing(OptionReader& read) {
  read_sample_rows(read);
  forgetting = read(number(1.0, "forgetting", "--forgetting", real(1e-3, 1),
                           "The factor by which a row's weight fades with each later row."))
                   .real();
}

void Method::read_device(OptionReader& read) {
  OptionSpec device = choice_of("device", "--device", {"cpu", "cuda"},
                                "Where the work runs. There is no fallback from cuda.");
  device.saved = false;
  on_gpu = read(device).text() == "cuda";
}

void Method::refuse_groups() const {
  if (takes_groups) return;
  fail<UsageError>("groups need a `method` of {}, not {}",
                   one_of(methods_that([](const Method& other) { return other.takes_groups; })),
                   name());
}

void Method::refuse_sequences(const Table& inputs) const {
  if (takes != Takes::rows || inputs.groups() == nullptr) return;
  fail<UsageError>(
      "{}: sequences and trees need a `method` of {}", inputs.place(),
      one_of(methods_that([](const Method& method) { return method.takes != Takes::rows; })));
}

MethodPtr method_of(const Options& options) {
  const MethodKind& kind = method_kind(options);
  if (kind.product == Product::projection) {
    fail<UsageError>("`method` {} makes a projection, not a model; a model's is {}", kind.name,
                     one_of(methods_making(Product::model)));
  }
  if (kind.product == Product::forecaster)
    fail<UsageError>("`method` {} belongs to a Forecaster", kind.name);
  return std::dynamic_pointer_cast<const Method>(configure(options));
}

Methods methods_that(const std::function<bool(const Method&)>& test) {
  Methods names = methods_making(Product::model);
  std::erase_if(names, [&](const std::string& name) {
    return !test(*method_of({{"method", name}}));
  });
  return names;
}

Methods sized_methods() {
  return methods_that([](const Method& method) {
    return method.takes == Takes::rows && saved_options(method.given).is_set("n_neurons");
  });
}

FitSession::FitSession(const Options& machine, const Monitor& monitor) : context(machine, monitor) {
  context.capacity() = capacity_of(context);
  if (const auto* megabytes = std::get_if<Index>(&machine["cache_mb"]))
    context.capacity().cache_bytes = *megabytes * 1'000'000;
  backend = make_backend<float>(context);
}

}  // namespace randlearn
