#include "core/option_table.h"

#include <utility>

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {
namespace {

// What the methods declare when they are made with no option given.
struct Catalogue {
  Catalogue() {
    options.push_back({{.name = "method",
                        .flag = "--method",
                        .default_value = "elm",
                        .help = "The kind of model or projection."}});
    for (MethodKind& kind : builtin_methods()) add(std::move(kind));
  }

  void add(MethodKind given) {
    if (options.front().applies_to(given.name))
      fail<UsageError>("there is a `method` {} already", given.name);
    const MethodKind& kind = kinds.emplace_back(std::move(given));
    options.front().words.push_back(kind.name);
    options.front().methods.push_back(kind.name);
    const Options none;
    OptionReader read(kind, none);
    kind.make(read);
    for (const OptionSpec& spec : read.declared()) {
      const auto found = std::ranges::find(options, spec.name, &KnownOption::name);
      KnownOption& known =
          found != options.end() ? *found : options.emplace_back(KnownOption{spec});
      if (!known.applies_to(kind.name)) known.methods.push_back(kind.name);
    }
  }

  std::deque<MethodKind> kinds;
  std::deque<KnownOption> options;
};

Catalogue& catalogue() {
  static Catalogue all;
  return all;
}

}  // namespace

Configured::Configured(OptionReader& read)
    : given(read.given()),
      seed(read(number(0, "random_state", "--seed", whole(0), "The seed of every random draw."))
               .whole()) {
  OptionSpec threads =
      number_or("none", "n_jobs", "--threads", whole(-1024, 1024),
                "Threads. By default, and with -1, every core that the process may use.");
  threads.saved = false;
  read(threads);
}

const OptionValue& MethodKind::default_of(const OptionSpec& spec) const {
  for (const auto& [option, value] : defaults) {
    if (option == spec.name) return value;
  }
  return spec.default_value;
}

void add_method(MethodKind kind) { catalogue().add(std::move(kind)); }

const std::deque<MethodKind>& method_kinds() { return catalogue().kinds; }

const std::deque<KnownOption>& option_table() { return catalogue().options; }

const MethodKind& method_kind(const Options& options) {
  const OptionValue& name =
      options.is_set("method") ? options["method"] : option_table()[0].default_value;
  return *std::ranges::find(method_kinds(), std::get<std::string>(name), &MethodKind::name);
}

Methods methods_making(Product product) {
  Methods names;
  for (const MethodKind& kind : method_kinds()) {
    if (kind.product == product) names.push_back(kind.name);
  }
  return names;
}

std::shared_ptr<const Configured> configure(const Options& options) {
  const MethodKind& kind = method_kind(options);
  for (const KnownOption& option : option_table()) {
    if (options.is_set(option.name) && !option.applies_to(kind.name) &&
        options[option.name] != kind.default_of(option))
      fail<UsageError>("`{}` applies only if `method` is {}", option.name, one_of(option.methods));
  }
  OptionReader read(kind, options);
  return kind.make(read);
}

Options changed(const Options& options, const Options& changes) {
  const std::string& method = method_kind(changes.is_set("method") ? changes : options).name;
  Options result = changes;
  for (const KnownOption& option : option_table()) {
    if (options.is_set(option.name) && !changes.is_set(option.name) && option.applies_to(method))
      result.set(option.name, options[option.name]);
  }
  return result;
}

Options with_machine(Options options, const Options& machine) {
  for (const KnownOption& option : option_table()) {
    if (!option.saved && machine.is_set(option.name))
      options.set(option.name, machine[option.name]);
  }
  return options;
}

Options saved_options(const Options& options) {
  const std::string& method = method_kind(options).name;
  Options saved;
  for (const KnownOption& option : option_table()) {
    if (option.saved && option.applies_to(method)) saved.set(option.name, options[option.name]);
  }
  return saved;
}

}  // namespace randlearn
